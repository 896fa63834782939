"""Blips, low-frequency blips and tomtes that neither the simulator nor the network has been fitted to.

    with held_out_glitches(data_folder):
        ...  # read simulated strain, in this process

Each is one odd-numbered row of Bondarescu, Lundgren and Macas's (2023) fits to real O3 glitches, at the SNR
that Gravity Spy measured for it. The simulator's own shapes come from the even-numbered rows. How common each
class is does not change, so these three remain half of the glitches above SNR 7.5.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from workers.strain import simulated
from workers.strain.noise import Array
from workers.waveforms.glitches.canvas import Canvas
from workers.waveforms.glitches.classes import SHAPES, THRESHOLD_SNR

CLASSES = ("Blip", "Blip_Low_Frequency", "Tomte")
FAINTEST_ROWS = 100  # lend their shapes to the glitches below Gravity Spy's threshold


def held_out_rows(data: Path) -> dict[str, pd.DataFrame]:
    """By class, faintest first. `data` is the folder that holds `glitches/`."""
    table = pd.read_csv(data / "glitches" / "antiglitch_o3_fits.csv.gz")
    table = table[(table.num % 2 == 1) & (table.gspy_snr >= THRESHOLD_SNR)]
    return {name: table[table.ml_label == name].sort_values("gspy_snr", kind="stable") for name in CLASSES}


@contextmanager
def held_out_glitches(data: Path) -> Iterator[None]:
    """Processes that are not forked from this one must each enter it too."""
    kinds = {
        name: replace(SHAPES[name], shape=partial(_shape, rows), draw_snr=partial(_measured_snr, rows))
        for name, rows in held_out_rows(data).items()
    }
    _forget_glitches()
    try:
        with patch.dict(SHAPES, kinds):
            yield
    finally:
        _forget_glitches()


def _forget_glitches() -> None:
    simulated._glitches_in_cell.cache_clear()
    simulated._glitch_strain.cache_clear()


def _measured_snr(rows: pd.DataFrame, rng: np.random.Generator) -> float:
    return float(rng.choice(rows.gspy_snr.to_numpy()))


def _shape(rows: pd.DataFrame, canvas: Canvas) -> Array:
    """The SNR was drawn first, and tells which row this is."""
    same = np.flatnonzero(rows.gspy_snr.to_numpy() == canvas.snr)
    row = rows.iloc[canvas.rng.choice(same if len(same) else min(FAINTEST_ROWS, len(rows)))]
    spectrum = canvas.band(row.f0, row.gbw**-0.5) * canvas.sensitivity
    return canvas.pulses(spectrum, [0], [np.exp(1j * row.phase)])
