"""An injection campaign's efficiencies, as text."""

import math
from collections.abc import Iterator

from gwweb.commands.summary import aligned
from searches.injections.results import CRITERIA, Recoveries, default_far, exposure
from searches.models import Campaign
from searches.progress import progress
from searches.wording import NOTHING, far_text, span
from workers.injections.efficiency import Curve, Estimate
from workers.injections.presets import PAPER_FIGURES
from workers.injections.settings import Amplitude

# The heading of each amplitude, and the unit that it is printed in.
AXES: dict[Amplitude, tuple[str, float]] = {
    "hrss": ("hrss in 1e-22/√Hz", 1e-22),
    "distance": ("distance in kpc", 1),
    "snr": ("network SNR", 1),
}


def sensitivity(campaign: Campaign, far: float | None) -> Iterator[str]:
    for title, lines in (("Warnings", campaign.problems), ("Failed", progress(campaign).failures)):
        if lines:
            yield f"\n{title}"
            yield from (f"  {''.join(filter(str.isprintable, line))}" for line in lines)
    recoveries = Recoveries(campaign)
    if not recoveries.measured:
        return
    far, offered = far or default_far(campaign), exposure(campaign)
    yield (
        f"\n{len(recoveries.measured):,} injections into search {campaign.search_id}: "
        f"{offered.live_time:.10g} s of coincident live time, {span(offered.slid_time)} of time slides"
    )
    yield f"{recoveries.found(far).sum():,} found at a FAR of {far_text(far)}, or one in {span(1 / far)}"
    if campaign.training_overlap:
        yield f"The model was trained on {campaign.training_overlap:.0f} s of this data."
    for axis, (heading, _) in AXES.items():
        rows = [row for label in recoveries.labels if (row := _row(recoveries, label, far, axis))]
        if rows:
            head = ["waveform", "found", "50%", "90%", *(f"{name} 50%" for name in [*CRITERIA.values()][1:])]
            published = any(row[-1] for row in rows)
            yield f"\nAgainst {heading}"
            yield from aligned([[*head, "in the paper" * published], *rows])
    yield (
        "\nErrors are 68% intervals. The last columns are the paper's criteria, each met in both detectors,"
        "\nwhich have no FAR. Where the injections do not bracket a point, the share found is in brackets."
    )


def _row(recoveries: Recoveries, label: str, far: float, axis: Amplitude) -> list[str]:
    ours, *theirs = (recoveries.efficiency(label, far=far, axis=axis, criterion=name) for name in CRITERIA)
    if not (ours and ours.total):
        return []
    unit, figure = AXES[axis][1], PAPER_FIGURES.get(label)
    published = getattr(figure, axis, None)
    return [
        label,
        f"{ours.found}/{ours.total}{', fewer when loud' * ours.falls}",
        *(_estimate(point, unit) if point else NOTHING for point in (ours.half, ours.ninety)),
        *(_half(curve, unit) for curve in theirs if curve),
        f"{published / unit:g} ({CRITERIA[figure.flag]})" if figure and published else "",
    ]


def _half(curve: Curve, unit: float) -> str:
    return _estimate(curve.half, unit) if curve.half else f"({curve.found}/{curve.total})"


def _estimate(point: Estimate, unit: float) -> str:
    value, up, down = (one / unit for one in (point.value, point.high - point.value, point.value - point.low))
    places = max(0, 1 - math.floor(math.log10(max(up, down, value / 1000))))
    return f"{value:.{places}f} +{up:.{places}f} -{down:.{places}f}"
