"""Turning a scan's tables into candidates: one for each event, with what every detector saw."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.background import background_group, pairs_searched
from workers.coincidence.pairs import unbeaten
from workers.coincidence.ranking import RankedPairs
from workers.coincidence.slides import CELLS_PER_SECOND, light_travel_time
from workers.coincidence.triggers import skirts_by_cell
from workers.flags import Flagger
from workers.live_time import LiveTime
from workers.results import Candidate, Flag, Observation
from workers.scan_record import Scan
from workers.strain.spec import IFOS
from workers.windows import HALF_WINDOW

LOUD_SLIDES = 10  # listed for each detector pair of a unit

_CLEAR_SNR = (
    6.0  # a trigger this loud, seen whole in its own window, speaks for the grid windows that it cuts
)


class Describer:
    """Builds the candidates of one scan."""

    def __init__(self, scan: Scan, time: LiveTime, flagger: Flagger) -> None:
        self._scan, self._time, self._flagger = scan, time, flagger
        self._trials = pairs_searched(time)

    def coincident(self, ranked: RankedPairs) -> list[Candidate]:
        return [self._pair(ranked, index) for index in np.flatnonzero(ranked.pairs["shift"] == 0).tolist()]

    def loud_slides(self, ranked: RankedPairs) -> list[Candidate]:
        """The best slide of each of the best leads, so that one glitch does not fill the list."""
        slid = np.flatnonzero(ranked.pairs["shift"])
        slid = slid[np.argsort(-ranked.rank[slid], kind="stable")]
        leads = 2 * ranked.pairs["lead"][slid] + ranked.pairs["side"][slid]
        best = np.sort(np.unique(leads, return_index=True)[1])[:LOUD_SLIDES]
        return [self._pair(ranked, index) for index in slid[best]]

    def outliers(self, ifo: str, surprise: NDArray[np.float64]) -> list[Candidate]:
        """Flagged transients of one detector, ranked below zero: the rarer, the higher."""
        triggers, windows = self._scan.triggers[ifo], self._scan.windows[ifo]
        clear = triggers[triggers["peak_snr"] >= _CLEAR_SNR]
        skirts = self._time.at(skirts_by_cell(triggers, self._time.grid), windows["peak_time"])
        windows = windows[self._flagged(ifo, windows) & (windows["peak_snr"] > skirts)]
        centres = windows["time"][:, None]
        cut = (clear["start"] < centres + HALF_WINDOW) & (clear["end"] > centres - HALF_WINDOW)
        found = [self._window_outlier(ifo, window) for window in windows[~cut.any(axis=1)]]
        for index in np.flatnonzero(self._flagged(ifo, self._scan.centred[ifo])).tolist():
            seen = self._trigger_observation(ifo, index)
            found.append(self._single(seen, max(float(surprise[index]), 0), **_shape(triggers[index])))
        return [each for each in found if self._time.at(self._time.live[ifo], each.time)]

    def _flagged(self, ifo: str, windows: NDArray[np.void]) -> NDArray[np.bool_]:
        return np.any(list(self._flagger.flags(ifo, windows).values()), axis=0)

    def _window_outlier(self, ifo: str, window: np.void) -> Candidate:
        frequency, q = float(window["peak_frequency"]), float(window["q"])
        seen = self._observation(ifo, window, float(window["peak_time"]), float(window["peak_snr"]), None)
        # Without a trigger, all that is known of its extent and rarity is that of its loudest tile.
        shape = {
            "frequency": frequency,
            "bandwidth": 4 * frequency / q,
            "duration": q / (math.pi * frequency),
        }
        return self._single(seen, math.log1p(window["peak_snr"]), **shape)

    def _single(
        self, seen: Observation, surprise: float, *, frequency: float, bandwidth: float, duration: float
    ) -> Candidate:
        return Candidate(
            time=seen.time,
            ifos=(seen.ifo,),
            frequency=frequency,
            bandwidth=bandwidth,
            duration=duration,
            snr=seen.snr or 0,
            rank=-1 / (1 + surprise),
            flags=self._all_flags([seen]),
            observations=(seen, *self._bystanders([seen.ifo], seen.time)),
        )

    def _pair(self, ranked: RankedPairs, index: int) -> Candidate:
        pair, times = ranked.pairs[index], ranked.times[index].tolist()
        seen = []
        for ifo, time, trigger in zip(ranked.ifos, times, ranked.triggers[index], strict=True):
            if trigger >= 0:
                seen.append(self._trigger_observation(ifo, trigger, time))
            else:
                snr = float(pair["snr"])
                seen.append(
                    self._observation(
                        ifo, self._window_at(ifo, time), time, snr, snr * float(pair["hrss_per_snr"])
                    )
                )
        if pair["shift"]:
            # This flag compares the detectors at zero lag, which a slid pair must not give away.
            seen = [
                replace(each, flags=tuple(f for f in each.flags if f != Flag.NONE_OF_THE_ABOVE))
                for each in seen
            ]
        third = [] if pair["shift"] else self._bystanders(ranked.ifos, times[0])
        lead = self._scan.triggers[ranked.ifos[pair["side"]]][pair["lead"]]
        correlation = float(pair["correlation"])
        return Candidate(
            time=times[0],
            ifos=ranked.ifos,
            **_shape(lead),
            snr=math.hypot(*(each.snr or 0 for each in seen)),
            rank=float(ranked.rank[index]),
            flags=(Flag.COINCIDENT, *self._all_flags(seen + [each for each in third if each.snr])),
            observations=(*seen, *third),
            delay=float(pair["delay"]),
            phase=float(pair["phase"]),
            correlation=None if math.isnan(correlation) else correlation,
            shift=int(pair["shift"]) / CELLS_PER_SECOND,
            group=background_group(self._scan, ranked.ifos),
            trials=1 if pair["shift"] else int(self._trials[lead["cell"] - self._time.grid.first]),
        )

    def _all_flags(self, seen: Sequence[Observation]) -> tuple[Flag, ...]:
        return tuple(flag for flag in Flag if any(flag in each.flags for each in seen))

    def seen(self, ifo: str, time: float, *, before: float, after: float) -> Observation:
        """A detector's strongest trigger within these seconds of `time`, or else just its window there."""
        triggers = self._scan.triggers[ifo]
        then = (
            np.abs(triggers["time"] - time - (after - before) / 2)
            < (before + after) / 2 + triggers["duration"] / 4
        )
        if then.any():
            return self._trigger_observation(ifo, int(np.argmax(triggers["evidence"] * then)))
        return self._observation(ifo, self._window_at(ifo, time), time, None, None)

    def _bystanders(self, ifos: Sequence[str], time: float) -> list[Observation]:
        """What the other live detectors saw within the light travel time."""
        reaches = {ifo: light_travel_time(ifos[0], ifo) for ifo in self._scan.triggers if ifo not in ifos}
        return [
            self.seen(ifo, time, before=reach, after=reach)
            for ifo, reach in reaches.items()
            if self._time.at(self._time.live[ifo], time)
        ]

    def _window_at(self, ifo: str, time: float) -> np.void:
        windows = self._scan.windows[ifo]
        return windows[np.abs(windows["time"] - time).argmin()]

    def _trigger_observation(self, ifo: str, index: int, time: float | None = None) -> Observation:
        trigger = self._scan.triggers[ifo][index]
        when = float(trigger["time"]) if time is None else time
        return self._observation(
            ifo, self._scan.centred[ifo][index], when, float(trigger["snr"]), float(trigger["hrss"])
        )

    def _observation(
        self, ifo: str, window: np.void, time: float, snr: float | None, hrss: float | None
    ) -> Observation:
        row = np.array([window])
        flags = [flag for flag, raised in self._flagger.flags(ifo, row).items() if raised[0]]
        if self._time.at(self._time.injected[ifo], time):
            flags.append(Flag.HARDWARE_INJECTION)
        return Observation(
            ifo=ifo,
            time=time,
            snr=snr,
            hrss=hrss,
            glitch_class=str(self._flagger.classes(row)[0]),
            probabilities=dict(
                zip(self._scan.summary.classes, window["probabilities"].tolist(), strict=True)
            ),
            latent=window["latent"].astype(np.float32),
            position=(float(window["position"][0]), float(window["position"][1])),
            map_density=float(window["map_density"]),
            density=float(window["density"]),
            gram=float(window["gram"]),
            flags=tuple(flags),
        )


def one_per_event(candidates: Sequence[Candidate]) -> NDArray[np.bool_]:
    """Which candidates are the best account of their event.

    Pairs compete by rank, whichever detectors they join. An outlier gives way to a louder outlier of its
    detector, or to a listed pair that holds as loud a transient there.
    """
    times = np.array([each.time for each in candidates])
    reach = np.array([each.duration / 2 for each in candidates])
    is_pair = np.array([len(each.ifos) > 1 for each in candidates], dtype=bool)

    def best(among: NDArray[np.bool_], strength: NDArray[np.float64]) -> NDArray[np.bool_]:
        winners = among.copy()
        extent = (times - reach)[among], (times + reach)[among]
        winners[among] = unbeaten(np.zeros(among.sum(), dtype=int), *extent, strength[among])
        return winners

    kept = best(is_pair, np.array([each.rank for each in candidates]))
    for ifo in IFOS:
        loudness = np.array([_loudness(each, ifo) for each in candidates])
        # The same transient can come out a little louder as a tile, or across a unit boundary.
        kept |= (
            best((loudness >= 0) & (kept | ~is_pair), np.where(is_pair, 1.1 * loudness + 2, loudness))
            & ~is_pair
        )
    return kept


def _loudness(candidate: Candidate, ifo: str) -> float:
    """The SNR that a candidate accounts for in a detector; negative if none."""
    covered = candidate.observations if len(candidate.ifos) > 1 else candidate.observations[:1]
    return next((each.snr for each in covered if each.ifo == ifo and each.snr is not None), -1)


def _shape(trigger: np.void) -> dict:
    return {name: float(trigger[name]) for name in ("frequency", "bandwidth", "duration")}
