"""What an injection campaign has measured so far."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from searches.injections.exposure import check_far, default_far, exposure, zero_lag_count
from searches.injections.stored import label_of, settings_of
from searches.models import Campaign
from workers.injections.results import Measured
from workers.injections.settings import Amplitude, InjectionSettings
from workers.results import Flag

if TYPE_CHECKING:
    from workers.injections.efficiency import Curve

__all__ = ["CRITERIA", "Recoveries", "check_far", "default_far", "exposure", "settings_of", "zero_lag_count"]

# Ours, and the first paper's, each of which two detectors have to meet.
CRITERIA = {
    "far": "False-alarm rate",
    Flag.GRAM.value: "Gram",
    Flag.DENSITY.value: "Density",
    Flag.NONE_OF_THE_ABOVE.value: "None of the Above",
}


class Recoveries:
    """A campaign's injections, by number. In the arrays NaN stands for no distance, or no pair."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        rows = campaign.injections.order_by("number").values_list(
            "number", "waveform", "hrss", "distance", "snr", "far", "flagged_in_both"
        )
        self.number = np.array([row[0] for row in rows], int)
        flags = {text: tuple(map(Flag, filter(None, text.split(",")))) for text in {row[-1] for row in rows}}
        self.measured = [Measured(*row[1:-1], flags[row[-1]]) for row in rows]
        self.waveform = np.array([one.waveform for one in self.measured], str)
        self.hrss, self.distance, self.snr, self.far = (
            np.array([getattr(one, name) for one in self.measured], float)
            for name in ("hrss", "distance", "snr", "far")
        )
        self.by_label: dict[str, list[Measured]] = defaultdict(list)
        for one in self.measured:
            self.by_label[one.waveform].append(one)

    @cached_property
    def settings(self) -> InjectionSettings:
        return settings_of(self._campaign)

    @cached_property
    def labels(self) -> list[str]:
        """In the order that they were asked for, with those that have no results yet."""
        return list(dict.fromkeys(label_of(one, self._campaign) for one in self.settings.injected_waveforms))

    @cached_property
    def scaled_by(self) -> Amplitude:
        return self.settings.scaled_by

    def found(self, far: float, criterion: str = "far") -> NDArray[np.bool_]:
        if criterion == "far":
            return self.far <= far
        return np.array([criterion in one.flagged_in_both for one in self.measured], bool)

    def axes(self, label: str) -> tuple[Amplitude, ...]:
        """Those against which this waveform's efficiency means something."""
        from workers.injections.efficiency import axes

        return axes(self.by_label[label], scaled_by=self.scaled_by)

    def efficiency(
        self, label: str, *, far: float, axis: Amplitude = "hrss", criterion: str = "far"
    ) -> "Curve | None":
        """None unless `axis` is one of the waveform's `axes`."""
        from workers.injections.efficiency import efficiency

        if axis not in self.axes(label):
            return None
        return efficiency(self.by_label[label], far if criterion == "far" else Flag(criterion), axis)
