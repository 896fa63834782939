"""Turning the stages of a training run into one stream of reports."""

import time
from collections.abc import Callable

from workers.networks.settings import Epoch, Stage, TrainingProgress

_SPANS: dict[Stage, tuple[float, float]] = {
    "pictures": (0, 0.25),
    "network": (0.25, 0.88),
    "outliers": (0.88, 0.98),
    "scores": (0.98, 1),
}
_SECONDS_BETWEEN_REPORTS = 1.0


class Reporter:
    """Passes on every new stage and epoch, and otherwise about one report a second."""

    def __init__(self, on_progress: Callable[[TrainingProgress], None]) -> None:
        self.history: tuple[Epoch, ...] = ()
        self._on_progress = on_progress
        self._last: tuple[Stage, int] | None = None
        self._due = 0.0

    def __call__(self, stage: Stage, done: float, message: str) -> None:
        """`done` is the finished share of the stage."""
        if self._last == (stage, len(self.history)) and done < 1 and time.monotonic() < self._due:
            return
        self._last, self._due = (stage, len(self.history)), time.monotonic() + _SECONDS_BETWEEN_REPORTS
        start, end = _SPANS[stage]
        fraction = start + done * (end - start)
        self._on_progress(
            TrainingProgress(stage=stage, fraction=fraction, message=message, history=self.history)
        )
