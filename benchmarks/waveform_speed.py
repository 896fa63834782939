"""CPU time to make an injection and project it onto two detectors at 4096 Hz, against LAL in the same run.

python -m benchmarks.waveform_speed
"""

from functools import partial

from benchmarks import timing  # isort: skip
import lal
import lalsimulation

from workers.injections.draw import draw_round
from workers.injections.generate import generate
from workers.injections.presets import PRESETS
from workers.injections.settings import Injection, InjectionSettings
from workers.waveforms.projection import SkyPosition, project

COUNT = 20
GPS = 1186000900.3
IFOS = ("H1", "L1")


def ours(injections: list[Injection]) -> None:
    for one in injections:
        wave = generate(one).polarisations
        for ifo in IFOS:
            project(wave, SkyPosition(one.ra, one.dec, one.psi), GPS, ifo, 4096)


def lal_sine_gaussians() -> None:
    for _ in range(COUNT):
        plus, cross = lalsimulation.SimBurstSineGaussian(100, 235, 1e-22, 0.5, 0, 1 / 4096)
        plus.epoch = cross.epoch = plus.epoch + GPS
        for ifo in IFOS:
            detector = lal.cached_detector_by_prefix[ifo]
            lalsimulation.SimDetectorStrainREAL8TimeSeries(plus, cross, 1, 0.3, 0.7, detector)


def main() -> None:
    waveforms = dict.fromkeys(w for name in ("table2", "table4", "mergers") for w in PRESETS[name].waveforms)
    drawn = [
        draw_round(InjectionSettings(waveforms=(w,), values=(1e-22,), count=COUNT), 0, []) for w in waveforms
    ]
    baseline, *seconds = timing.cpu_seconds(
        lal_sine_gaussians, *(partial(ours, one) for one in drawn), repeats=3
    )
    labels = ["LAL's sine-Gaussian 235 Hz Q100", *(waveform.label for waveform in waveforms)]
    for label, spent in zip(labels, [baseline, *seconds], strict=True):
        print(f"{label:50} {1000 * spent / COUNT:5.1f} ms  {spent / baseline:5.2f} x")


if __name__ == "__main__":
    main()
