"""CPU time to find, plan and read strain, against GWpy, NumPy and Astropy in the same run.

python -m benchmarks.strain_reading
"""

from benchmarks.timing import cpu_seconds  # isort: skip

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from astropy.time import Time
from gwpy.timeseries import TimeSeries

from tests.strain_files import gwosc_name, white_noise, write_gwosc_hdf5, write_gwosc_text
from workers.strain import frames
from workers.strain.chunks import iter_chunks
from workers.strain.files import find_strain
from workers.strain.gps import utc_text
from workers.strain.plan import plan_search
from workers.strain.spec import UNIT_SECONDS, DataSelection, FileSpec, StrainFile

START = 300_000 * UNIT_SECONDS
REPEATS = 3
SECONDS = 1024
CHANNEL = "H1:GWOSC-4KHZ_R1_STRAIN"


def chunks_of(path: Path) -> None:
    path.touch()  # so that it is decoded afresh
    for job in plan_search(find_strain([path])[0], DataSelection()).jobs:
        for _ in iter_chunks(job, "H1"):
            pass
    frames.stop_child()


def campaign(count: int) -> FileSpec:
    """Bulk files of two detectors, each with a gap."""
    files = []
    for start in range(START, START + count // 2 * UNIT_SECONDS, UNIT_SECONDS):
        for ifo, gap in (("H1", start + 100), ("L1", start + 2000)):
            failed = {"DATA": ((gap, gap + 50),)}
            span = {"start": start, "end": start + UNIT_SECONDS}
            files.append(
                StrainFile(path=f"{ifo}{start}", format="hdf5", ifo=ifo, rate=4096, failed=failed, **span)
            )
    return FileSpec(files=tuple(files))


def report(task: str, ours: Callable[[], object], baseline: str, theirs: Callable[[], object]) -> None:
    before = os.times()
    own, other = cpu_seconds(ours, theirs, repeats=REPEATS)
    after = os.times()
    own += (sum(after[2:4]) - sum(before[2:4])) / REPEATS  # the child process that decodes frames
    print(f"{task:42} {own:6.3f} s, {own / other:5.2f} times {baseline} ({other:.3f} s)")


def main() -> None:
    samples = white_noise("H1", START, SECONDS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        hdf5 = write_gwosc_hdf5(folder, "H1", START, samples=samples, compression="gzip")
        text = write_gwosc_text(folder, "H1", START, samples=samples)
        frame = folder / gwosc_name("H1", START, SECONDS, suffix="gwf")
        TimeSeries(samples, t0=START, sample_rate=4096, name=CHANNEL, channel=CHANNEL).write(frame)
        for kind, path, baseline, read in (
            ("HDF5", hdf5, "GWpy", partial(TimeSeries.read, hdf5, format="hdf5.gwosc")),
            ("frame", frame, "GWpy", partial(TimeSeries.read, frame, CHANNEL)),
            ("text", text, "numpy.loadtxt", partial(np.loadtxt, text)),
        ):
            report(f"{SECONDS} s of {kind}, from path to chunks", partial(chunks_of, path), baseline, read)

        few = [write_gwosc_hdf5(folder / "many", "H1", START + 2 * n, 2, rate=1024) for n in range(200)]

        def each() -> None:
            for path in few:
                TimeSeries.read(path, format="hdf5.gwosc")

        report("finding 200 small HDF5 files", partial(find_strain, [folder / "many"]), "GWpy", each)

    large, small = (partial(plan_search, campaign(count), DataSelection()) for count in (10_000, 1_000))
    report("planning 10,000 bulk files", large, "1,000 files", small)
    times = (START + np.random.default_rng(0).uniform(0, 1e8, 200_000)).tolist()
    report(
        "200,000 times as UTC text",
        lambda: [utc_text(gps) for gps in times],
        "Astropy",
        lambda: Time(times, format="gps").utc.isot,
    )


if __name__ == "__main__":
    main()
