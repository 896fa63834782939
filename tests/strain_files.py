"""Strain files in GWOSC's layouts, with masks, gaps and hardware injections, for tests."""

import gzip
from pathlib import Path

import h5py
import numpy as np

QUALITY_FLAGS = ("DATA", "CBC_CAT1", "CBC_CAT2", "CBC_CAT3", "BURST_CAT1", "BURST_CAT2", "BURST_CAT3")
INJECTION_FLAGS = ("NO_CBC_HW_INJ", "NO_BURST_HW_INJ", "NO_DETCHAR_HW_INJ", "NO_CW_HW_INJ", "NO_STOCH_HW_INJ")


def white_noise(ifo, start, duration, rate=4096, *, seed=0):
    """Noise of rms 1e-21. A GPS second always has the same samples, so files join and overlap exactly."""
    seconds = [
        np.random.default_rng([seed, ord(ifo[0]), second]).standard_normal(rate)
        for second in range(start, start + duration)
    ]
    return 1e-21 * np.concatenate(seconds)


def gwosc_name(ifo, start, duration, rate=4096, *, release="R1", suffix="hdf5"):
    return f"{ifo[0]}-{ifo}_GWOSC_{rate // 1024}KHZ_{release}-{start}-{duration}.{suffix}"


def mask(flags, cleared, start, duration):
    """A 1 Hz mask in which every bit is set (good), except in the GPS spans of `cleared`."""
    values = np.full(duration, 2 ** len(flags) - 1, dtype=np.uint32)
    for flag, spans in cleared.items():
        for first, last in spans:
            values[max(first - start, 0) : max(last - start, 0)] &= ~np.uint32(1 << flags.index(flag))
    return values


def write_gwosc_hdf5(
    folder,
    ifo,
    start,
    duration=None,
    *,
    samples=None,
    rate=4096,
    gaps=(),
    failed=None,
    injections=None,
    quality=True,
    flags=QUALITY_FLAGS,
    release="R1",
    name=None,
    seed=0,
    compression=None,
):
    """Write one file into `folder` and return its path. All spans are (start, end) in GPS seconds.

    Give `samples`, or a `duration` of white noise. In `gaps` the strain is NaN and every bit is clear.
    `failed` is like ``{"BURST_CAT2": spans}`` and `injections` like ``{"BURST": spans}``; the latter only
    marks the time. As in real files, the CW injection is always on. ``quality=False`` leaves the masks out.
    """
    samples = white_noise(ifo, start, duration, rate, seed=seed) if samples is None else np.array(samples)
    duration = len(samples) // rate
    for first, last in gaps:
        samples[max(first - start, 0) * rate : max(last - start, 0) * rate] = np.nan
    path = Path(folder) / (name or gwosc_name(ifo, start, duration, rate, release=release))
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        chunks = (min(rate, len(samples)),) if compression else None
        strain = file.create_dataset("strain/Strain", data=samples, compression=compression, chunks=chunks)
        strain.attrs.update(
            Xstart=start, Xspacing=1 / rate, Npoints=len(samples), Xunits="second", Yunits="", Ylabel="Strain"
        )
        file.update({"meta/Detector": ifo, "meta/GPSstart": start, "meta/Duration": duration})
        if quality:
            injected = {f"NO_{kind}_HW_INJ": spans for kind, spans in (injections or {}).items()}
            injected["NO_CW_HW_INJ"] = [(start, start + duration)]
            for prefix, names, cleared in (
                ("quality/simple/DQ", flags, failed or {}),
                ("quality/injections/Inj", INJECTION_FLAGS, injected),
            ):
                cleared = {flag: [*cleared.get(flag, ()), *gaps] for flag in {*names, *cleared}}
                file[f"{prefix}mask"] = mask(names, cleared, start, duration)
                file[f"{prefix}mask"].attrs.update(Xstart=start, Xspacing=1.0, Xunits="second")
                file[f"{prefix}Shortnames"] = file[f"{prefix}Descriptions"] = np.array(names, dtype="S")
    return path


def write_gwosc_text(
    folder, ifo, start, duration=None, *, samples=None, rate=4096, compressed=True, name=None
):
    """Write one file of GWOSC's text layout into `folder` and return its path."""
    samples = white_noise(ifo, start, duration, rate) if samples is None else samples
    duration = len(samples) // rate
    text = (
        f"# Gravitational wave strain for GW000000_R1 for {ifo} (see http://losc.ligo.org)\n"
        f"# This file has {rate} samples per second\n"
        f"# starting GPS {start} duration {duration}\n"
    ) + "".join(f"{sample:.16e}\n" for sample in samples)
    path = Path(folder) / (
        name or gwosc_name(ifo, start, duration, rate, suffix="txt.gz" if compressed else "txt")
    )
    path.write_bytes(gzip.compress(text.encode(), 1) if compressed else text.encode())
    return path
