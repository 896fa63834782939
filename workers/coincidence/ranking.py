"""The ranking statistic: roughly, minus the log of how often noise alone makes such a pair.

    rank = how rare the lead is in its detector
         + how unlikely the partner is to fit it by chance, through Gaussian noise or through a glitch
         + how natural the two amplitudes are for one wave

Zero lag and slides are one table here, so they cannot be treated differently.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workers.coincidence.noise_model import NoiseModel
from workers.coincidence.pairs import unbeaten
from workers.coincidence.rarity import rarity, storminess
from workers.coincidence.slides import CELLS_PER_SECOND, light_travel_time
from workers.live_time import LiveTime
from workers.scan_record import Scan

MIN_RANK = 3.0  # noise passes this about twice a minute; nothing below is listed or counted

_SHAPES = 30.0  # distinguishable shapes among which a signal could be any
_ALIGNED = {"H1", "L1"}  # their arms are nearly parallel, so they see much the same polarisation


@dataclass(frozen=True)
class RankedPairs:
    """The pairs of two detectors that survive vetoes and clustering."""

    ifos: tuple[str, str]
    pairs: NDArray[np.void]
    rank: NDArray[np.float64]
    times: NDArray[np.float64]  # (pairs, 2): GPS in each detector
    triggers: NDArray[np.int32]  # (pairs, 2): the trigger in each detector, or -1


class Ranker:
    """Ranks one scan's pairs. `network=False` leaves the network's scores out, to measure what they add."""

    def __init__(self, scan: Scan, noise: NoiseModel, time: LiveTime, *, network: bool = True) -> None:
        self._scan, self._time = scan, time
        ifos = list(scan.summary.detectors)
        self._rarity = {(a, b): rarity(scan, a, b, noise, network=network) for a in ifos for b in ifos}
        self._log_glitch_rate = {}
        for ifo, triggers in scan.triggers.items():
            counted = time.quiet(ifo)[triggers["cell"] - time.grid.first]
            usual = self._rarity[ifo, ifo].log_rate(np.arange(triggers.size), triggers["snr"])
            self._log_glitch_rate[ifo] = usual + storminess(scan, ifo, noise, counted)

    def surprise(self, ifo: str) -> NDArray[np.float64]:
        """Minus the log of the rate (Hz) of triggers as remarkable as each of this detector's."""
        gaussian = -self._scan.triggers[ifo]["evidence"]
        return -np.logaddexp(gaussian, self._log_glitch_rate[ifo] + np.log(_SHAPES))

    def rank(self, name: str, *, slides: bool = True) -> RankedPairs:
        first, second = name.split(",")
        pairs = self._scan.pairs[name]
        pairs = self._live(first, second, pairs if slides else pairs[pairs["shift"] == 0])
        leads = self._leads(first, second, pairs)
        # Times in the first detector's frame, so that pairs led by either detector can be compared.
        moved = np.where(pairs["side"], pairs["shift"] / CELLS_PER_SECOND, 0)
        survives = unbeaten(pairs["shift"], leads["start"] - moved, leads["end"] - moved, pairs["snr"])
        pairs, leads = pairs[survives], leads[survives]

        rank = np.empty(pairs.size)
        for side, ifos in enumerate([(first, second), (second, first)]):
            led = pairs["side"] == side
            rank[led] = self._statistic(*ifos, pairs[led], leads[led])
        pairs, leads, rank = (values[rank >= MIN_RANK] for values in (pairs, leads, rank))

        second_leads = pairs["side"].astype(bool)
        apart = pairs["shift"] / CELLS_PER_SECOND + pairs["delay"].astype(np.float64)
        times = (leads["time"] - apart * second_leads)[:, None] + apart[:, None] * [0, 1]
        triggers = np.column_stack([pairs["lead"], pairs["partner"]])
        return RankedPairs(
            (first, second), pairs, rank, times, np.where(second_leads[:, None], triggers[:, ::-1], triggers)
        )

    def _leads(self, first: str, second: str, pairs: NDArray[np.void]) -> NDArray[np.void]:
        tables = self._scan.triggers[first], self._scan.triggers[second]
        return np.concatenate(tables)[pairs["lead"] + pairs["side"].astype(int) * tables[0].size]

    def _live(self, first: str, second: str, pairs: NDArray[np.void]) -> NDArray[np.void]:
        """Zero lag needs both detectors live; a slide also stays clear of hardware injections."""
        time = self._time
        lead = self._leads(first, second, pairs)["cell"] - time.grid.first
        partner = lead + np.where(pairs["side"], -pairs["shift"], pairs["shift"])
        live, quiet = time.live[first] & time.live[second], time.quiet(first) & time.quiet(second)
        return pairs[np.where(pairs["shift"] == 0, live[lead], quiet[lead] & quiet[partner])]

    def _statistic(
        self, lead_ifo: str, partner_ifo: str, pairs: NDArray[np.void], leads: NDArray[np.void]
    ) -> NDArray[np.float64]:
        snr = pairs["snr"].astype(np.float64)
        aligned = {lead_ifo, partner_ifo} == _ALIGNED
        window = 2 * light_travel_time(lead_ifo, partner_ifo)
        purity = np.minimum(
            leads["snr"] ** 2 / leads["energy"], 1
        )  # the share of the template that is not noise

        by_gaussian_noise = -(snr**2) / 2 + np.log1p(window * leads["bandwidth"] * snr / 3)
        log_rate = self._rarity[lead_ifo, partner_ifo].log_rate(pairs["lead"], snr)
        both = pairs["partner"] >= 0
        partners = self._scan.triggers[partner_ifo][pairs["partner"][both]]
        log_rate[both] = self._log_glitch_rate[partner_ifo][pairs["partner"][both]]
        by_glitch = log_rate + np.log(window + leads["duration"] / 2)
        by_glitch[both] += _mismatch(snr[both], purity[both], partners, aligned)

        expected = leads["snr"] * np.sqrt(purity) * pairs["sensitivity"]
        surprise = self.surprise(lead_ifo)[pairs["lead"]]
        return (
            surprise - np.logaddexp(by_gaussian_noise, by_glitch) + _amplitude_prior(snr, expected, aligned)
        )


def _mismatch(
    snr: NDArray[np.float64], purity: NDArray[np.float32], partners: NDArray[np.void], aligned: bool
) -> NDArray[np.float64]:
    """Log odds that unrelated glitches, rather than one wave, leave this much of the partner unexplained."""
    energy = np.maximum(partners["energy"], snr**2)
    unexplained = 1 - snr**2 / energy
    # One wave also leaves some: noise in both reconstructions, and a polarisation that the lead did not see.
    expected = 1 - purity * partners["snr"] ** 2 / energy * (0.95 if aligned else 0.7)
    excess = np.maximum(unexplained - expected, 0) / np.sqrt(0.05**2 + 2 / energy)
    return 2 * np.log(np.maximum(unexplained, expected) + 0.02) + 3 * np.log1p(excess**2 / 3)


def _amplitude_prior(
    snr: NDArray[np.float64], expected: NDArray[np.float64], aligned: bool
) -> NDArray[np.float64]:
    """Log density of the amplitude ratio for waves from all over the sky, relative to its peak."""
    log_ratio = np.abs(np.log(snr / expected))
    variance = (0.25 if aligned else 0.7) ** 2 + 1 / snr**2
    # The tail is from sources near a null of one detector's antenna pattern.
    return np.logaddexp(-(log_ratio**2) / (2 * variance), np.log(0.3) - 2 * log_ratio)
