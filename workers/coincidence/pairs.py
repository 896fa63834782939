"""Pairs: a trigger in one detector with what the other holds at that time, at zero lag and in slides."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.coherence import Partner, WhitenedChunk
from workers.coincidence.slides import (
    CELLS_PER_SECOND,
    TIMING_SLACK,
    Grid,
    Thinning,
    cells_per_slide,
    is_slide,
    light_travel_time,
    split_into_blocks,
)
from workers.coincidence.templates import Template
from workers.coincidence.triggers import Triggers, overlap

MIN_PARTNER_SNR = 2.0
CLUSTER_GAP = 0.5  # s; pairs of one slide that come closer than this are one event

_NOTABLE_SNR = 5.0  # below this, a slid pair is not worth measuring the correlation of
_LOUDER_PARTNER = 1.4  # a partner more than this many times louder than its lead would lead itself

PAIR = np.dtype(
    [
        ("side", "u1"),  # which of the two detectors has the leading trigger
        ("lead", "i4"),
        ("partner", "i4"),  # the other detector's trigger at that time and frequency, or -1
        ("shift", "i4"),  # cells from the first detector's time to the second's
        ("level", "u1"),  # the pair stands for 2 ** level like it; see `Thinning`
        ("snr", "f4"),  # of the lead's template in the partner's data
        ("delay", "f4"),  # s; second detector minus first
        ("phase", "f2"),
        ("correlation", "f2"),  # measured at zero lag and in a lead's best notable slide, else NaN
        ("sensitivity", "f4"),  # the partner's over the lead's, for this waveform
        ("hrss_per_snr", "f4"),  # in the partner
    ]
)


def find_pairs(
    ifos: tuple[str, str],
    triggers: Mapping[str, Triggers],
    chunks: Mapping[str, Sequence[WhitenedChunk]],
    grid: Grid,
    live: NDArray[np.bool_],
    *,
    slides: bool,
    heartbeat: Callable[[], None],
) -> NDArray[np.void]:
    """Follow every trigger in `live` through the other detector's data."""
    step = cells_per_slide(*ifos)
    max_delay = light_travel_time(*ifos) + TIMING_SLACK
    found = [np.empty(0, PAIR)]
    for block in split_into_blocks(live, step):
        cells = block + grid.first
        for side, (lead_ifo, partner_ifo) in enumerate([ifos, ifos[::-1]]):
            leads = triggers[lead_ifo]
            follower = _Follower(Partner(chunks[partner_ifo], cells, max_delay=max_delay), step, slides)
            for index in np.flatnonzero(np.isin(leads.table["cell"], cells)):
                pairs = follower.follow(
                    leads.table[index], leads.templates[index], triggers[partner_ifo].table
                )
                pairs["side"], pairs["lead"] = side, index
                for signed in ("shift", "delay", "phase"):
                    pairs[signed] *= -1 if side else 1
                found.append(pairs)
                heartbeat()
    return np.concatenate(found)


class _Follower:
    """Measures one block's pairs for each trigger of one detector. Signs are partner minus lead."""

    def __init__(self, partner: Partner, step: int, slides: bool) -> None:
        self._partner, self._slides, cells = partner, slides, partner.cells
        self._thinning = Thinning.for_slides(cells.size // step)
        self._span = cells[-1] - cells[0]
        shifts = np.arange(-self._span, self._span + 1)
        # Mirror-image shifts are thinned alike, since a slide holds pairs led by either detector.
        lowest = np.maximum(self._thinning.lowest_power(np.abs(shifts) // step), MIN_PARTNER_SNR**2)
        self._lowest_power = np.where(is_slide(shifts, step), lowest, np.float32(np.inf))
        self._lowest_power[self._span] = MIN_PARTNER_SNR**2

    def follow(self, lead: np.void, template: Template, others: NDArray[np.void]) -> NDArray[np.void]:
        partner = self._partner if self._slides else self._partner.only(lead["cell"])
        expected = partner.expect(template)
        if expected is None:
            return np.empty(0, PAIR)
        shifts = partner.cells - lead["cell"]
        peaks = partner.fits(expected, self._lowest_power[shifts + self._span])

        pairs = np.zeros(peaks.size, PAIR)
        pairs["shift"] = shifts[peaks["cell"]]
        pairs["level"] = self._thinning.level(peaks["power"]) * (pairs["shift"] != 0)
        pairs["snr"], pairs["delay"], pairs["phase"] = np.sqrt(peaks["power"]), peaks["delay"], peaks["phase"]
        pairs["sensitivity"], pairs["hrss_per_snr"] = expected.sensitivity, expected.hrss_per_snr
        pairs["partner"] = _partner_triggers(lead, pairs["shift"], others)
        pairs["correlation"] = np.nan

        # The stronger trigger leads, so that each coincidence is measured once and with the better template.
        partner_evidence = np.append(others["evidence"], -np.inf)[pairs["partner"]]
        leads = (partner_evidence <= lead["evidence"]) & (
            pairs["snr"] < _LOUDER_PARTNER * np.sqrt(lead["energy"])
        )
        pairs, chosen = pairs[leads], peaks["cell"][leads]
        slid = pairs["shift"] != 0
        best_slide = slid & (pairs["snr"] == pairs["snr"].max(initial=_NOTABLE_SNR, where=slid))
        for index in np.flatnonzero(best_slide | ~slid):
            pairs["correlation"][index] = partner.correlation(expected, chosen[index], pairs["delay"][index])
        return pairs


def _partner_triggers(lead: np.void, shifts: NDArray[np.int32], others: NDArray[np.void]) -> NDArray[np.intp]:
    """For each shift, the strongest of the other detector's triggers that the shifted lead overlaps."""
    slack = 1 / CELLS_PER_SECOND
    everywhere = lead.copy()
    everywhere["start"], everywhere["end"] = -np.inf, np.inf
    same_band = np.flatnonzero(overlap(others, everywhere))
    same_band = same_band[np.argsort(-others["evidence"][same_band], kind="stable")]
    moved = shifts[:, None] / CELLS_PER_SECOND
    touches = (moved >= others["start"][same_band] - lead["end"] - slack) & (
        moved <= others["end"][same_band] - lead["start"] + slack
    )
    return np.append(same_band, -1)[
        np.column_stack([touches, np.ones(shifts.size, dtype=bool)]).argmax(axis=1)
    ]


def unbeaten(
    slide: NDArray[np.integer], start: NDArray[np.float64], end: NDArray[np.float64], strength: NDArray
) -> NDArray[np.bool_]:
    """Clustering: which events have no stronger one within `CLUSTER_GAP` in their own slide."""
    order = np.lexsort((end, start, slide))
    slide, start, end, strength = slide[order], start[order], end[order], strength[order]
    survives = np.ones(order.size, dtype=bool)
    earlier = np.arange(order.size)
    for distance in range(1, order.size):
        earlier = earlier[earlier + distance < order.size]
        later = earlier + distance
        near = (slide[later] == slide[earlier]) & (start[later] < end[earlier] + CLUSTER_GAP)
        earlier, later = earlier[near], later[near]
        if not earlier.size:
            break
        survives[np.where(strength[later] > strength[earlier], earlier, later)] = False
    return survives[np.argsort(order)]
