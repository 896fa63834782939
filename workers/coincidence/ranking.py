"""The ranking statistic: roughly, minus the log of how often noise alone makes such a pair.

    rank = how rare the lead is in its detector
         + how unlikely the partner is to fit it by chance, through Gaussian noise or through a glitch
         + how natural the two amplitudes and phases are for one wave

Zero lag and slides are one table here, so they cannot be treated differently.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import i0e

from workers.coincidence.noise_model import NoiseModel
from workers.coincidence.pairs import unbeaten
from workers.coincidence.rarity import rarity, storminess
from workers.coincidence.slides import CELLS_PER_SECOND, light_travel_time
from workers.coincidence.triggers import skirts_by_cell
from workers.live_time import LiveTime
from workers.scan_record import Scan

MIN_RANK = 4.0  # noise passes this about twice a minute; nothing below is listed or counted

_ALIGNED = {"H1", "L1"}  # their arms are nearly parallel, so they see much the same polarisation

# Fitted to simulated signals against slides of simulated glitchy noise; docs/method.md says which.
_SHAPES = 30.0  # weighs glitches of one shape against Gaussian noise of every shape
_TYPICAL_LOG_RATE = -10.0
_RATE_TRUST = 0.75  # glitch rates rest on few examples, so they are drawn towards the typical one
_UNTRIGGERED = 5.0  # log odds added for a glitch, where the partner has no trigger to examine
_RATIO_SPREAD = {True: 0.33, False: 0.7}  # of the log amplitude ratio, for aligned detectors and others
_RATIO_TAIL = 0.2
_PHASE_SPREAD = 0.25  # rad
_OPPOSITE_SHARE = 0.9

_SMALLEST_AREA = 4 / np.pi  # duration times bandwidth of a single wavelet


@dataclass(frozen=True)
class RankedPairs:
    """The pairs of two detectors that survive vetoes and clustering."""

    ifos: tuple[str, str]
    pairs: NDArray[np.void]
    rank: NDArray[np.float64]
    times: NDArray[np.float64]  # (pairs, 2): GPS in each detector
    triggers: NDArray[np.int32]  # (pairs, 2): the trigger in each detector, or -1


class Ranker:
    """Ranks one scan's pairs.

    Parameters
    ----------
    uninjected
        For a scan with injections, the same data without them: they must not count as a storm of glitches.
    network
        False leaves the network's scores out, to measure what they add.
    """

    def __init__(
        self,
        scan: Scan,
        noise: NoiseModel,
        time: LiveTime,
        *,
        uninjected: Scan | None = None,
        network: bool = True,
    ) -> None:
        self._scan, self._time = scan, time
        ifos = list(scan.summary.detectors)
        self._rarity = {(a, b): rarity(scan, a, b, noise, network=network) for a in ifos for b in ifos}
        self._log_glitch_rate = {}
        for ifo, triggers in scan.triggers.items():
            around = (uninjected or scan).triggers[ifo]
            around = around[time.usual[ifo][around["cell"] - time.grid.first]]
            usual = self._rarity[ifo, ifo].log_rate(np.arange(triggers.size), triggers["snr"])
            self._log_glitch_rate[ifo] = usual + storminess(triggers["time"], around, ifo, noise)

    def surprise(self, ifo: str) -> NDArray[np.float64]:
        """Minus the log of the rate (Hz) of triggers as remarkable as each of this detector's."""
        gaussian = -self._scan.triggers[ifo]["evidence"]
        return -np.logaddexp(gaussian, _trusted(self._log_glitch_rate[ifo]) + np.log(_SHAPES))

    def rank(self, name: str, *, slides: bool = True) -> RankedPairs:
        first, second = name.split(",")
        pairs = self._scan.pairs[name]
        pairs = self._usable(first, second, pairs if slides else pairs[pairs["shift"] == 0])
        leads = self._leads(first, second, pairs)
        # Times in the first detector's frame, so that pairs led by either detector can be compared.
        moved = np.where(pairs["side"], pairs["shift"] / CELLS_PER_SECOND, 0)
        survives = unbeaten(pairs["shift"], leads["start"] - moved, leads["end"] - moved, pairs["snr"])
        pairs, leads = pairs[survives], leads[survives]

        rank = np.empty(pairs.size)
        for side, ifos in enumerate([(first, second), (second, first)]):
            led = pairs["side"] == side
            rank[led] = self._statistic(*ifos, pairs[led], leads[led])
        listed = rank >= MIN_RANK
        pairs, leads, rank = pairs[listed], leads[listed], rank[listed]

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

    def _usable(self, first: str, second: str, pairs: NDArray[np.void]) -> NDArray[np.void]:
        """Zero lag needs both detectors live, and a slide also stays clear of hardware injections.

        Neither half may be the mere skirt of a far louder glitch.
        """
        time, leads, second_leads = self._time, self._leads(first, second, pairs), pairs["side"] == 1
        in_first = leads["cell"] - time.grid.first - pairs["shift"] * second_leads
        in_second = in_first + pairs["shift"]
        live, quiet = time.live[first] & time.live[second], time.quiet(first) & time.quiet(second)
        usable = np.where(pairs["shift"] == 0, live[in_first], quiet[in_first] & quiet[in_second])
        for ifo, cells, is_lead in ((first, in_first, ~second_leads), (second, in_second, second_leads)):
            skirts = skirts_by_cell(self._scan.triggers[ifo], time.grid)[cells]
            usable &= np.where(is_lead, leads["peak_snr"], pairs["snr"]) > skirts
        return pairs[usable]

    def _statistic(
        self, lead_ifo: str, partner_ifo: str, pairs: NDArray[np.void], leads: NDArray[np.void]
    ) -> NDArray[np.float64]:
        snr = pairs["snr"].astype(np.float64)
        aligned = {lead_ifo, partner_ifo} == _ALIGNED
        window = 2 * light_travel_time(lead_ifo, partner_ifo)
        purity = np.minimum(leads["snr"] ** 2 / leads["energy"], 1)  # the template's share that is not noise

        by_gaussian_noise = -(snr**2) / 2 + np.log1p(window * leads["bandwidth"] * snr / 3)
        log_rate = self._rarity[lead_ifo, partner_ifo].log_rate(pairs["lead"], snr)
        both = pairs["partner"] >= 0
        partners = self._scan.triggers[partner_ifo][pairs["partner"][both]]
        log_rate[both] = self._log_glitch_rate[partner_ifo][pairs["partner"][both]]
        misfit = np.full(snr.size, _UNTRIGGERED)
        complexity = np.log(np.maximum(leads["duration"] * leads["bandwidth"] / _SMALLEST_AREA, 1))
        misfit[both] = _misfit(snr[both], purity[both], complexity[both], partners)
        by_glitch = _trusted(log_rate) + np.log(window) + _chance_to_fit(snr, leads, complexity) + misfit

        expected = leads["snr"] * purity**2 * pairs["sensitivity"]
        natural = _amplitude_prior(snr, expected, aligned) + aligned * _phase_prior(pairs, leads)
        return self.surprise(lead_ifo)[pairs["lead"]] - np.logaddexp(by_gaussian_noise, by_glitch) + natural


def _trusted(log_rate: NDArray[np.float64]) -> NDArray[np.float64]:
    return _TYPICAL_LOG_RATE + _RATE_TRUST * (log_rate - _TYPICAL_LOG_RATE)


def _chance_to_fit(
    snr: NDArray[np.float64], leads: NDArray[np.void], complexity: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Log chance that a glitch of the lead's kind fits its waveform: less if narrow, intricate or loud."""
    narrowness = np.log(leads["bandwidth"] / leads["frequency"] + 0.002)
    return narrowness - complexity - np.maximum(4 - 0.75 * complexity, 1) * np.log(snr / 6)


def _misfit(
    snr: NDArray[np.float64],
    purity: NDArray[np.float32],
    complexity: NDArray[np.float64],
    partners: NDArray[np.void],
) -> NDArray[np.float64]:
    """Log odds that unrelated glitches, rather than one wave, leave this much of the partner unexplained."""
    energy = np.maximum(partners["energy"], snr**2)
    # One wave also leaves some: noise in both reconstructions, and a polarisation that the lead did not see.
    shortfall = np.maximum(purity * partners["snr"] ** 2 - snr**2, 0) / energy
    excess = shortfall / np.sqrt(0.05**2 + 2 / energy)
    return 6 * np.exp(-0.22 * complexity) * np.log1p(excess**2 / 3)


def _amplitude_prior(
    snr: NDArray[np.float64], expected: NDArray[np.float64], aligned: bool
) -> NDArray[np.float64]:
    """Log density of the amplitude ratio for waves from all over the sky, relative to its peak."""
    log_ratio = np.abs(np.log(snr / expected))
    variance = _RATIO_SPREAD[aligned] ** 2 + 1 / snr**2
    # The tail is from sources near a null of one detector's antenna pattern.
    return np.logaddexp(-(log_ratio**2) / (2 * variance), np.log(_RATIO_TAIL) - 2 * log_ratio)


def _phase_prior(pairs: NDArray[np.void], leads: NDArray[np.void]) -> NDArray[np.float64]:
    """Aligned detectors mostly see a wave with opposite signs. Log density, over that of a random phase."""
    # In a narrow band a small error in the delay turns the phase, which then says little.
    error = 4 * leads["frequency"] / leads["bandwidth"] / pairs["snr"]
    concentration = 1 / (_PHASE_SPREAD**2 + 1.5 * error**2)
    opposite = np.exp(-concentration * (np.cos(pairs["phase"].astype(np.float64)) + 1)) / i0e(concentration)
    return np.log(_OPPOSITE_SHARE * opposite + 1 - _OPPOSITE_SHARE)
