"""Filling an injection campaign with many rows quickly, whose efficiency is known."""

import math
import random

from searches.injections.exposure import exposure
from searches.injections.stored import settings_of, stored_injection
from searches.models import Campaign, Injection, InjectionObservation, Stage
from tests.injection_campaigns import submitted_injections
from workers.injections.settings import Injection as Drawn

SNR_PER_HRSS = 1e23
SCORES = ("map_x", "map_y", "map_density", "density", "gram", "density_percentile", "gram_percentile")


def filled_injections(search, total, *, half=2e-22, seed=0, **options):
    """Half are found at an hrss of `half`, and 90% at 1.32 times that. Nothing is searched.

    At a FAR of 0.1 Hz both points are half as high, and the Gram criterion needs four times `half`.
    """
    campaign = submitted_injections(search, **{"amplitude": "hrss", "values": [half], **options})
    Campaign.objects.filter(pk=campaign.pk).update(state=Campaign.State.FINISHED)
    campaign.refresh_from_db()
    rng, waveforms = random.Random(seed), settings_of(campaign).waveforms
    scan, lowest = search.units.filter(stage=Stage.SCAN).first(), exposure(search).lowest_far
    rows = []
    for number in range(total):
        hrss = half * 10 ** rng.uniform(-1, 1)
        place = {"ra": rng.uniform(0, 6), "dec": rng.uniform(-1, 1), "psi": 0}
        gps, waveform = rng.uniform(scan.start + 4, scan.end - 4), waveforms[number % len(waveforms)]
        drawn = Drawn(number=number, waveform=waveform, gps=gps, amplitude="hrss", value=hrss, **place)
        loudness = hrss / half * (1 / rng.random() - 1) ** 0.125  # logistic scatter in log amplitude
        snr = hrss * SNR_PER_HRSS
        rows.append(
            Injection(
                **{"campaign": campaign, "number": number, "scan": scan, "waveform": waveform.label},
                **{"drawn": stored_injection(drawn), "time": gps, "hrss": hrss, "snr": snr, **place},
                snrs=dict.fromkeys(("H1", "L1"), snr / math.sqrt(2)),
                arrivals={"H1": gps, "L1": gps + 0.005},
                flagged_in_both="gram" if loudness > 4 else "",
                **(_pair(gps, snr, lowest if loudness > 1 else 0.1) if loudness > 0.5 else {}),
            )
        )
    Injection.objects.bulk_create(rows, batch_size=500)
    seen = {"glitch_class": "Blip", "probabilities": {"Blip": 1}, "latent": bytes(400), "hrss": half}
    InjectionObservation.objects.bulk_create(
        (
            InjectionObservation(injection=row, ifo=ifo, time=row.time, **seen, **dict.fromkeys(SCORES, 1))
            for row in rows
            for ifo in row.snrs
        ),
        batch_size=500,
    )
    return campaign


def _pair(gps, snr, far):
    measured = {"time": gps, "snr": snr, "frequency": 150, "bandwidth": 30, "duration": 0.03}
    return {
        **{f"recovered_{name}": value for name, value in measured.items()},
        **{"rank": snr, "far": far, "far_is_upper_limit": False},
        "pair": {"ifos": "H1,L1", "flags": "coincident", "delay": 0.005, "phase": 0, "correlation": 0.9},
    }
