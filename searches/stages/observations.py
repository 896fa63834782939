"""One detector's view of a candidate or an injection, as the database keeps it."""

from typing import Any

from workers.coincidence.noise_model import NoiseModel
from workers.results import Observation

LEAST_PROBABILITY = 1e-4


def view_fields(seen: Observation, noise: NoiseModel) -> dict[str, Any]:
    """The fields of `searches.models.candidates.DetectorView`."""
    return {
        "ifo": seen.ifo,
        "time": seen.time,
        "snr": seen.snr,
        "hrss": seen.hrss,
        "glitch_class": seen.glitch_class,
        "probabilities": {
            name: round(float(value), 5)
            for name, value in seen.probabilities.items()
            if value >= LEAST_PROBABILITY
        },
        "latent": seen.latent.astype("<f4").tobytes(),
        "map_x": seen.position[0],
        "map_y": seen.position[1],
        "map_density": seen.map_density,
        "density": seen.density,
        "gram": seen.gram,
        "density_percentile": float(noise.percentile(seen.ifo, "density", seen.density)),
        "gram_percentile": float(noise.percentile(seen.ifo, "gram", seen.gram)),
        "flags": ",".join(seen.flags),
    }
