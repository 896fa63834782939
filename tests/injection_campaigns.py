"""Small real injection campaigns for tests."""

import io

import numpy as np

from searches.injections.export import write_injections
from searches.injections.submit import submit_injections
from searches.runner import run_campaign
from tests.campaigns import SIMULATION

# Two units of noise with no signal of its own.
QUIET = {**SIMULATION, "signals": 0}
BURST = "sine-gaussian frequency=150 q=9"


def submitted_injections(search, /, *, uploads=(), **options):
    usual = {"search": search.pk, "waveforms": [BURST], "amplitude": "snr", "values": [2, 30], "count": 8}
    return submit_injections(search.owner, {**usual, **options}, uploads=uploads)


def injected(search, **options):
    campaign = run_campaign(submitted_injections(search, **options))
    assert campaign.is_finished, campaign.error
    return campaign


def exported(campaign, table_format="csv"):
    file = io.BytesIO()
    write_injections(campaign.injections.all(), file, table_format, campaign=campaign)
    return file.getvalue()


def waveform_text():
    """A 200 Hz burst, as strain times distance in cm against time in s."""
    times = np.arange(-0.05, 0.05, 1e-4)
    plus = 100 * np.exp(-((times / 0.01) ** 2)) * np.sin(2 * np.pi * 200 * times)
    return "".join(f"{time:.6f} {value:.6e}\n" for time, value in zip(times, plus, strict=True)).encode()
