"""CPU time to read simulated strain as a search does, against LAL's noise generator in the same run.

python -m benchmarks.simulator_speed
"""

from functools import partial

from benchmarks import timing  # isort: skip
import lal
import lalsimulation
import numpy as np

from workers.strain.simulated import noise_curve, read_simulated
from workers.strain.simulated_spec import SimulatedSpec

SECONDS = 3600
CHUNK, STRIDE = 64, 56
DAY = 86400


def lal_noise(spec: SimulatedSpec) -> None:
    size = 32 * spec.rate
    power = lal.CreateREAL8FrequencySeries("psd", 0, 0, 1 / 32, lal.SecondUnit, size // 2 + 1)
    power.data.data = noise_curve(spec, "H1")(np.arange(size // 2 + 1) / 32) ** 2
    power.data.data[[0, -1]] = 0
    segment = lal.CreateREAL8TimeSeries("noise", 0, 0, 1 / spec.rate, lal.StrainUnit, size)
    rng = lal.gsl_rng("mt19937", 1)
    for step in range(SECONDS // 16):
        lalsimulation.SimNoise(segment, size // 2 if step else 0, power, rng)


def last_hour(spec: SimulatedSpec) -> None:
    for start in range(spec.end - SECONDS, spec.end - CHUNK, STRIDE):
        read_simulated(spec, "H1", start, start + CHUNK)


def main() -> None:
    cases = [
        ("LAL's SimNoise, noise only", lal_noise, SimulatedSpec()),
        ("noise only", last_hour, SimulatedSpec(duration=SECONDS, glitches_per_minute=0)),
        ("default glitches", last_hour, SimulatedSpec(duration=SECONDS)),
        ("default glitches, end of ten days", last_hour, SimulatedSpec(duration=10 * DAY)),
        ("and a signal a minute", last_hour, SimulatedSpec(duration=10 * DAY, signals=10 * DAY // 60)),
    ]
    costs = timing.cpu_seconds(*(partial(run, spec) for _, run, spec in cases), repeats=2)
    for (name, _, _), cost in zip(cases, costs, strict=True):
        print(f"{name:36} {1000 * cost / SECONDS:.2f} ms per detector-second, {cost / costs[0]:.2f} of LAL's")


if __name__ == "__main__":
    main()
