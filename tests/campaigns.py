"""Small real campaigns for tests."""

import csv
import io

from searches.export import write_table
from searches.models import Candidate
from searches.runner import run_campaign
from searches.submit import submit_search

GRID_LINE = 290_000 * 4096
# Two units, one on each side of the grid line, with a loud signal in each.
SIMULATION = {
    "start": GRID_LINE - 32,
    "duration": 64,
    "rate": 2048,
    "signals": 2,
    "signal_snr": (25, 30),
    "seed": 3,
}
NOT_RESULTS = ("id", "campaign", "code_version")


def submitted(owner, **options):
    return submit_search(owner, {"simulation": SIMULATION, **options}, trusted=True)


def searched(owner, **options):
    campaign = run_campaign(submitted(owner, **options))
    assert campaign.is_finished, campaign.error
    return campaign


def candidates_of(campaign):
    return Candidate.objects.visible_to(campaign.owner).filter(campaign=campaign).best_first()


def results_in(text):
    """The rows of a CSV table, without what differs between two runs of one search."""
    rows = csv.DictReader(io.StringIO(text))
    return [{name: value for name, value in row.items() if name not in NOT_RESULTS} for row in rows]


def results_of(campaign):
    file = io.BytesIO()
    write_table(candidates_of(campaign), file, "csv", campaigns=[campaign])
    return results_in(file.getvalue().decode())
