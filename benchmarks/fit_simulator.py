"""Fit the simulator's noise curves and blip shapes to the public data, and write them into the package.

python -m benchmarks.fit_simulator ../shared/data
"""

import argparse
import json
from pathlib import Path

import lal
import lalsimulation
import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture

from workers.strain.noise import Array, NoiseCurve

WORKERS = Path(__file__).resolve().parents[1] / "workers"
WALL = 10.0


def rounded(values: object, digits: int) -> list:
    return (
        np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values).tolist() if np.size(values) else []
    )


def fit_curve(frequencies: Array, asd: Array) -> dict:
    """Fit the measured band, and continue it from 1 to 8192 Hz."""
    measured = (frequencies >= WALL) & (frequencies <= min(5000, 0.97 * frequencies[-1]))
    curve = NoiseCurve.fit(frequencies[measured], asd[measured])
    knots, levels = list(curve.knots), list(curve.levels)
    at_wall = levels[0] * (knots[0] / WALL) ** 6
    if knots[0] > WALL + 1:
        knots, levels = [WALL, *knots], [at_wall, *levels]
    # Released strain is high-passed below the seismic wall, and shot noise rises in proportion to frequency.
    knots = [1, 4, 8, *knots, 8192]
    levels = [at_wall / 1000, at_wall / 30, 2 * at_wall, *levels, levels[-1] * 8192 / curve.knots[-1]]
    lines = [[round(f, 2), *rounded([peak, width], 2)] for f, peak, width in curve.lines]
    return {"knots": rounded(knots, 4), "levels": rounded(levels, 3), "lines": lines}


def fit_curves(data: Path) -> dict:
    curves = {path.stem: fit_curve(*np.loadtxt(path).T) for path in sorted((data / "asd").glob("*.txt"))}
    power = lal.CreateREAL8FrequencySeries("K1", 0, 0, 0.125, lal.DimensionlessUnit, 40000)
    lalsimulation.SimNoisePSDKAGRA25MpcT1800545(power, 5)
    curves["K1"] = fit_curve(np.arange(power.data.length) * power.deltaF, np.sqrt(power.data.data))
    return curves


def fit_blips(data: Path) -> dict:
    """A Gaussian mixture in (ln f0, ln gbw, ln(SNR - 7)) by class. Odd rows stay free for testing."""
    table = pd.read_csv(data / "glitches" / "antiglitch_o3_fits.csv.gz")
    table = table[(table.num % 2 == 0) & (table.ml_label != "Koi_Fish")]
    fits = {}
    for name, rows in table.groupby("ml_label"):
        points = np.log(np.column_stack([rows.f0, rows.gbw, rows.gspy_snr - 7]))
        mixture = GaussianMixture(4, n_init=5, random_state=0).fit(points)
        turns, _ = np.histogram(rows.phase, 12, (-np.pi, np.pi))
        fits[name] = {
            "weights": rounded(mixture.weights_, 3),
            "means": rounded(mixture.means_, 3),
            "covariances": rounded(mixture.covariances_, 3),
            "phases": turns.tolist(),
        }
    return fits


def write(path: Path, table: dict) -> None:
    rows = (f"{json.dumps(name)}: {json.dumps(fit)}" for name, fit in table.items())
    path.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    write(WORKERS / "strain" / "noise_curves.json", fit_curves(data))
    write(WORKERS / "waveforms" / "glitches" / "blip_fits.json", fit_blips(data))
