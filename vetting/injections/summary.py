"""What the results page and its endpoint show of an injection campaign."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from searches.injections.exposure import exposure, zero_lag_count
from searches.injections.results import CRITERIA, Recoveries
from searches.models import Campaign
from vetting.figures import efficiency as figures
from vetting.injections.threshold import AXES, Reading
from workers.injections.presets import PAPER_FIGURES

if TYPE_CHECKING:
    from workers.injections.efficiency import Curve

OURS = "far"
PAPER_CRITERIA = {"gram": "Gram", "density": "Density", "none_of_the_above": "None of the Above"}
PLOTTED_WAVEFORMS = 48


# Every click on the page asks for most of its curves again. Rows are only ever added, so a campaign's
# `version` (when it was made, and its count of rows) tells whether what is remembered still holds.
@lru_cache(maxsize=2)
def _recoveries(campaign: Campaign, _version: Hashable) -> Recoveries:
    return Recoveries(campaign)


@lru_cache(maxsize=4096)
def _curve(campaign: Campaign, version: Hashable, label: str, **choice: Any) -> "Curve | None":
    return _recoveries(campaign, version).efficiency(label, **choice)


class Sensitivity:
    """One campaign at one false-alarm rate."""

    def __init__(self, campaign: Campaign, far: float) -> None:
        self.campaign, self.far = campaign, far
        self._version = campaign.created_at, campaign.injections.count()
        self.recoveries = _recoveries(campaign, self._version)
        self.labels: list[str] = [one for one in self.recoveries.labels if one in self.recoveries.by_label]
        self.exposure = exposure(campaign)
        self.candidates = zero_lag_count(campaign, far)

    def curve(self, label: str, axis: str, criterion: str = OURS) -> "Curve | None":
        """None where this campaign cannot tell the waveform's efficiency against that amplitude."""
        if label not in self.labels:
            return None
        far = self.far if criterion == OURS else 1  # the paper's criteria are the same at any
        return _curve(self.campaign, self._version, label, axis=axis, criterion=criterion, far=far)

    def axes(self, label: str) -> list[str]:
        return list(self.recoveries.axes(label))

    def rate_limits(self, label: str) -> list[tuple[float, float]]:
        from workers.injections.efficiency import rate_limits  # loads SciPy

        curve = self.curve(label, "hrss")
        return (
            rate_limits(curve, live_time=self.exposure.live_time, candidates=self.candidates) if curve else []
        )


@dataclass(frozen=True)
class Row:
    """One waveform in the table, against the chosen amplitude."""

    label: str
    found: "Curve"  # against SNR, which every waveform has
    ours: "Curve | None"
    compared: "Curve | None"
    criteria: "list[Curve | None]"
    published: float | None

    @property
    def ratio(self) -> tuple[float, float] | None:
        """This campaign's 50% point over the compared one's, and its error if the two are independent."""
        if not (self.ours and self.ours.half and self.compared and self.compared.half):
            return None
        halves = self.ours.half, self.compared.half
        ratio = halves[0].value / halves[1].value
        return ratio, ratio * sum(((each.high - each.low) / 2 / each.value) ** 2 for each in halves) ** 0.5


def published(label: str, axis: str) -> float | None:
    return getattr(PAPER_FIGURES.get(label), axis, None)


def page_summary(reading: Reading) -> dict[str, Any]:
    own, *others = (Sensitivity(campaign, reading.threshold) for campaign in reading.campaigns)
    other = others[0] if others else None
    asked, labels = reading.cleaned_data, own.labels
    label = next(
        one for one in (asked.get("waveform", ""), *(other or own).labels, labels[0]) if one in labels
    )
    axes = own.axes(label)
    axis = next(
        one for one in (asked.get("axis"), own.campaign.settings["amplitude"], axes[0]) if one in axes
    )
    rows = [
        Row(
            each,
            found,
            own.curve(each, axis),
            other.curve(each, axis) if other else None,
            [own.curve(each, axis, criterion) for criterion in PAPER_CRITERIA],
            published(each, axis),
        )
        for each in labels
        if (found := own.curve(each, "snr"))
    ]
    simulated = any(campaign.simulated for campaign in reading.campaigns)
    curves = {row.label: row.ours for row in rows[:PLOTTED_WAVEFORMS] if row.ours}
    sides = {OURS: ("This search" if not other else f"Campaign {own.campaign.pk}", own)}
    if other:
        sides["compared"] = (f"Campaign {other.campaign.pk}", other)
    limits = {key: (name, side.rate_limits(label)) for key, (name, side) in sides.items()}
    return {
        **{"own": own, "other": other, "rows": rows, "label": label, "axis": axis},
        "axes": {one: AXES[one] for one in axes},
        "axis_title": figures.AXIS_TITLES[axis],
        "criteria": PAPER_CRITERIA.values(),
        "total": sum(row.found.total for row in rows),
        "found": sum(row.found.found for row in rows),
        "has_published": any(row.published for row in rows),
        "shares_waveforms": any(row.compared for row in rows),
        "overview_figure": len(curves) > 1 and figures.waveforms_figure(curves, axis, simulated=simulated),
        "curve_figures": [(AXES[one], _criteria_figure(sides, label, one, simulated)) for one in axes],
        "limits_figure": "hrss" in axes and figures.limits_figure(limits, simulated=simulated),
    }


def _criteria_figure(
    sides: dict[str, tuple[str, Sensitivity]], label: str, axis: str, simulated: bool
) -> Any:
    named = {key: (name, side.curve(label, axis)) for key, (name, side) in sides.items()}
    named |= {key: (name, sides[OURS][1].curve(label, axis, key)) for key, name in PAPER_CRITERIA.items()}
    curves = {key: (name, curve) for key, (name, curve) in named.items() if curve}
    return figures.criteria_figure(curves, axis, published=published(label, axis), simulated=simulated)


def api_summary(own: Sensitivity, labels: list[str]) -> dict[str, Any]:
    return {
        **{"campaign": own.campaign.pk, "search": own.campaign.search_id, "far": own.far},
        **{"simulated": own.campaign.simulated, "provisional": not own.campaign.is_finished},
        **vars(own.exposure),
        "candidates": own.candidates,
        "waveforms": [
            {
                "waveform": label,
                "published": PAPER_FIGURES.get(label),
                "curves": {
                    criterion: {axis: own.curve(label, axis, criterion) for axis in own.axes(label)}
                    for criterion in CRITERIA
                },
                "rate_limits": [{"hrss": hrss, "per_year": rate} for hrss, rate in own.rate_limits(label)],
            }
            for label in labels
        ],
    }
