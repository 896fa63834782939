import csv
import gzip
import os
import subprocess
import sys

import h5py
import numpy as np
import pytest

from tests.strain_files import gwosc_name, white_noise, write_gwosc_hdf5, write_gwosc_text
from workers.errors import InputError
from workers.strain import folders
from workers.strain.excerpts import read_strain
from workers.strain.files import find_strain
from workers.strain.names import parse_name

T = 1_200_000_000


def read_all(*paths, **hints):
    spec, problems = find_strain(paths, **hints)
    (file,) = spec.files
    assert problems == ()
    return file, read_strain(spec, file.ifo, file.start, file.end)[0]


def refusal(*paths, **hints):
    with pytest.raises(InputError) as raised:
        find_strain(paths, **hints)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def write_dataset(path, samples, name="data", **attributes):
    with h5py.File(path, "a") as file:
        file.create_dataset(name, data=samples).attrs.update(attributes)
    return path


def independent_read(path):
    from gwpy.io.gwf import get_channel_names
    from gwpy.timeseries import TimeSeries

    if path.suffix == ".gwf":
        return TimeSeries.read(
            path, next(name for name in get_channel_names(path) if "MASK" not in name)
        ).value
    if path.suffix == ".hdf5":
        return TimeSeries.read(path, format="hdf5.gwosc").value
    if path.suffix == ".gz":
        return np.array([float(line) for line in gzip.open(path) if not line.startswith(b"#")])
    with h5py.File(path) as file:
        return file["data"][()]


def test_every_public_file_equals_an_independent_read(shared_data):
    root = shared_data / "strain"
    rows = list(csv.DictReader((root / "index.csv").read_text().splitlines()))
    spec, problems = find_strain([root])
    assert problems == ()
    assert len(spec.files) == len(rows) > 100
    for row in rows:
        file, samples = read_all(root / row["file"])
        expected = (row["detector"], int(row["gps_start"]), float(row["duration"]), int(row["sample_rate"]))
        assert (file.ifo, file.start, file.end - file.start, file.rate) == expected
        assert samples.dtype == np.float64
        np.testing.assert_array_equal(samples, independent_read(root / row["file"]), err_msg=row["file"])


@pytest.mark.parametrize("rate", [1024, 2048, 4096, 8192, 16384])
def test_every_rate_in_single_precision(tmp_path, rate):
    samples = white_noise("K1", T, 8, rate).astype(np.float32)
    file, read = read_all(write_gwosc_hdf5(tmp_path, "K1", T, samples=samples, rate=rate))
    assert file.rate == rate
    np.testing.assert_array_equal(read, samples)


@pytest.mark.parametrize("name", ["a.h5", "a.txt", "a.csv"])
def test_files_written_by_gwpy(tmp_path, name):
    from gwpy.timeseries import TimeSeries

    samples = white_noise("L1", T, 8, 2048)
    TimeSeries(samples, t0=T, sample_rate=2048, name="L1:GDS-CALIB_STRAIN").write(tmp_path / name)
    file, read = read_all(tmp_path / name, ifo="l1")
    assert (file.ifo, file.start, file.end, file.rate) == ("L1", T, T + 8, 2048)
    np.testing.assert_array_equal(read, samples)


def test_one_hdf5_file_with_several_detectors_and_stretches(tmp_path):
    path = tmp_path / "noise.hdf"
    for ifo in ("H1", "L1"):
        for start in (T, T + 100):
            write_dataset(
                path, white_noise(ifo, start, 8), f"{ifo}/{start}", start_time=start, delta_t=2**-12
            )
    spec, _ = find_strain([path])
    assert [(file.ifo, file.start - T) for file in spec.files] == [
        ("H1", 0),
        ("L1", 0),
        ("H1", 100),
        ("L1", 100),
    ]
    np.testing.assert_array_equal(read_strain(spec, "L1", T + 100, T + 108)[0], white_noise("L1", T + 100, 8))


def test_the_channel_is_asked_for_only_when_it_is_ambiguous(tmp_path):
    path = tmp_path / "many.h5"
    for seed, name in enumerate(["H1:CAL_STRAIN", "H1:PEM_MIC"]):
        write_dataset(path, white_noise("H1", T, 8, seed=seed), name, x0=T, dx=2**-12)
    assert read_all(path)[0].channel == "H1:CAL_STRAIN"
    write_dataset(path, white_noise("H1", T, 8), "H1:CAL_STRAIN_CLEAN", x0=T, dx=2**-12)
    assert "(H1:CAL_STRAIN, H1:CAL_STRAIN_CLEAN); give the channel" in refusal(path)
    assert read_all(path, channel="cal_strain_clean")[0].channel == "H1:CAL_STRAIN_CLEAN"


def test_content_comes_before_the_name_and_the_name_before_hints(tmp_path):
    hints = {"ifo": "K1", "start": T + 500, "rate": 2048}
    stated = write_gwosc_hdf5(tmp_path, "H1", T, 8, name=gwosc_name("L1", T + 100, 8, 1024))
    named, bare = tmp_path / gwosc_name("L1", T + 100, 8, 1024, suffix="txt"), tmp_path / "strain.txt"
    for path in (named, bare):
        np.savetxt(path, white_noise("H1", T, 8, 1024))
    found = [read_all(path, **hints)[0] for path in (stated, named, bare)]
    assert [(file.ifo, file.start - T, file.rate) for file in found] == [
        ("H1", 0, 4096),
        ("L1", 100, 1024),
        ("K1", 500, 2048),
    ]
    assert refusal(bare) == "strain.txt: it does not say its detector or GPS start or sample rate; give them"
    assert refusal(bare, ifo="H1", rate=1024) == "strain.txt: it does not say its GPS start; give it"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("H-H1_LOSC_4_V1-1126259446-32.hdf5", ("H1", 1126259446, 32, 4096, "LOSC V1")),
        ("V-V1_LOSC_CLN_16_V1-1187007040-2048.gwf", ("V1", 1187007040, 2048, 16384, "LOSC CLN V1")),
        ("L-L1_GWOSC_O3a_16KHZ_R1-1238163456-4096 (1).hdf5", ("L1", 1238163456, 4096, 16384, "GWOSC R1")),
        ("h1_strain_V1.txt", ("H1", None, None, None, "")),
        ("strain_v1.txt", (None, None, None, None, "")),
        ("GW170814_V1_2048Hz.txt", ("V1", None, None, 2048, "")),
        ("H1_L1_strain.h5", (None, None, None, None, "")),
    ],
)
def test_what_a_name_says(name, expected):
    assert tuple(vars(parse_name(name)).values()) == expected


def test_a_start_between_seconds_is_trimmed_without_moving_a_sample(tmp_path):
    samples = white_noise("H1", T, 10)
    file, read = read_all(write_dataset(tmp_path / "H1.h5", samples[1001:-7], x0=T + 1001 / 4096, dx=2**-12))
    assert (file.start, file.end) == (T + 1, T + 9)
    np.testing.assert_array_equal(read, samples[4096:-4096])


@pytest.mark.parametrize("offset", [0.3, 0.00001, 0.99999])
def test_samples_that_miss_the_whole_seconds_are_interpolated(tmp_path, offset):
    def tones(t):
        return sum(np.sin(2 * np.pi * frequency * t) for frequency in (11.3, 235.7, 1700.1))

    times = (T + offset - T) + np.arange(10 * 4096) / 4096
    file, read = read_all(write_dataset(tmp_path / "H1.h5", tones(times), x0=T + offset, dx=2**-12))
    np.testing.assert_allclose(read, tones(file.start - T + np.arange(len(read)) / 4096), atol=3e-5)
    assert file.end - file.start >= 8


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Strain for the talk\n\n" + text + "\n\n",
        lambda text: text.upper().rstrip(),
        lambda text: text.replace("\n", ",\n"),
    ],
)
def test_text_as_people_save_it(tmp_path, edit):
    text = write_gwosc_text(tmp_path, "V1", T, 8, rate=1024, compressed=False).read_text()
    (tmp_path / "edited.txt").write_text(edit(text))
    file, read = read_all(tmp_path / "edited.txt")
    assert (file.ifo, file.start) == ("V1", T)
    np.testing.assert_array_equal(read, white_noise("V1", T, 8, 1024))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda lines: lines[:-100], "truncated: 8,092 samples where its header promises 8,192"),
        (lambda lines: lines[:50] + lines[51:], "truncated"),
        (lambda lines: [*lines, "1e-21"], "more than the 8,192 samples"),
        (lambda lines: [*lines[:50], "oops", *lines[51:]], "line 51 is not a sample: 'oops'"),
        (lambda lines: [line.replace(".", ",") for line in lines], "two columns"),
        (lambda lines: lines[:3], "no samples"),
    ],
)
def test_damaged_text(tmp_path, edit, cause):
    path = write_gwosc_text(tmp_path, "H1", T, 8, rate=1024, compressed=False)
    path.write_text("\n".join(edit(path.read_text().splitlines())))
    assert cause in refusal(path)


def test_a_hole_in_the_time_column_is_not_closed_up(tmp_path):
    rows = np.c_[T + np.arange(8192) / 1024, white_noise("H1", T, 8, 1024)]
    np.savetxt(tmp_path / "H1.txt", np.delete(rows, 5000, axis=0))
    assert "not evenly spaced" in refusal(tmp_path / "H1.txt")


@pytest.mark.parametrize("write", [write_gwosc_hdf5, write_gwosc_text])
@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda content: content[: len(content) // 2], "truncated"),
        (lambda content: b"<!DOCTYPE html>\n<html><body>404</body></html>", "web page"),
        (lambda content: b"", "empty"),
        (lambda content: np.random.default_rng(0).bytes(5000), "not an HDF5, frame or text file"),
    ],
)
def test_truncated_and_foreign_files(tmp_path, write, edit, cause):
    path = write(tmp_path, "H1", T, 8, rate=1024)
    path.write_bytes(edit(path.read_bytes()))
    for message in (refusal(path), refusal(tmp_path)):
        assert message.startswith(path.name) and cause in message
        assert str(tmp_path) not in message


@pytest.mark.parametrize(("value", "cause"), [(0.0, "all zeros"), (1e-21, "constant"), (np.nan, "NaN")])
def test_dead_strain(tmp_path, value, cause):
    assert cause in refusal(write_gwosc_hdf5(tmp_path, "H1", T, samples=np.full(40 * 4096, value)))


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"x0": T, "dx": 1 / 5000}, "5000 Hz; resample"),
        ({"x0": T, "dx": 1e-12}, "1e+12 Hz"),
        ({"x0": T, "dx": 0.0}, "inf Hz"),
        ({"x0": T, "dx": np.nan}, "nan Hz"),
        ({"x0": 1e18, "dx": 2**-12}, "not a GPS time"),
        ({"x0": np.nan, "dx": 2**-12}, "not a GPS time"),
        ({"x0": T + 0.5, "dx": 2**-14}, "too short"),
        ({"x0": 0.0, "dx": 0.25, "xunit": "Hz"}, "no strain series"),
        ({"x0": T, "dx": 2**-12, "channel": "G1:DER_DATA_H"}, "its detector is G1"),
    ],
)
def test_absurd_metadata(tmp_path, attributes, cause):
    assert cause in refusal(write_dataset(tmp_path / "H1.h5", white_noise("H1", T, 4), **attributes))


def test_compression_bombs(tmp_path):
    with h5py.File(tmp_path / "H1.h5", "w") as file:
        file.create_dataset("data", (10**12,), float, chunks=(4096,)).attrs.update(x0=T, dx=2**-12)
    assert "times more data than its size" in refusal(tmp_path / "H1.h5")
    (tmp_path / "H1.txt.gz").write_bytes(gzip.compress(b"1\n" * 20 + (b"#" * 999 + b"\n") * 50_000))
    assert "unpacks to over" in refusal(tmp_path / "H1.txt.gz", start=T, rate=4096)
    (tmp_path / "L1.txt.gz").write_bytes(gzip.compress(b"1" * 10**7))
    assert "not an HDF5" in refusal(tmp_path / "L1.txt.gz", start=T, rate=4096)


def test_a_mask_that_never_settles(tmp_path):
    path = write_gwosc_hdf5(tmp_path, "H1", T, samples=np.ones(100_000), rate=1)
    with h5py.File(path, "a") as file:
        file["quality/simple/DQmask"][:] = np.arange(100_000) % 2 * 127
    assert "flags change over 200,000 times" in refusal(path)


def test_a_folder_keeps_its_good_files_and_passes_over_the_rest(tmp_path):
    good = write_gwosc_hdf5(tmp_path / "deep" / "er", "H1", T, 8)
    (tmp_path / gwosc_name("H1", T + 8, 8)).write_bytes(good.read_bytes()[:5000])
    (tmp_path / "README.txt").write_text("Strain for the talk\n2017\nmore words\n")
    (tmp_path / "index.csv").write_text("file,start\na.hdf5,1\n")
    (tmp_path / "segments.txt").write_text(f"{T} {T + 8}\n{T + 100} {T + 108}\n")
    (tmp_path / "._H-H1.hdf5").write_text("a resource fork")
    (tmp_path / "plot.png").write_bytes(b"\x89PNG")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.hdf5")
    spec, problems = find_strain([tmp_path, good, tmp_path / "missing.hdf5"])
    assert [file.path for file in spec.files] == [str(good)]
    assert len(problems) == 2
    assert "truncated" in problems[0] and problems[1] == "missing.hdf5: no such file or folder"
    assert [(skip.ifo, skip.start, skip.end) for skip in spec.left_out] == [("H1", T + 8, T + 16)]


def test_empty_and_oversized_folders(tmp_path, monkeypatch):
    assert "no strain files" in refusal(tmp_path)
    monkeypatch.setattr(folders, "MAX_ENTRIES", 3)
    for name in "abcd":
        (tmp_path / name).touch()
    assert "over 3 files" in refusal(tmp_path)


def test_links_do_not_lead_out_of_the_roots(tmp_path):
    root, private = tmp_path / "root", write_gwosc_hdf5(tmp_path / "private", "L1", T, 8)
    inside = write_gwosc_hdf5(root / "store", "H1", T, 8)
    (root / "run").mkdir()
    for name, target in [("in.hdf5", inside), ("out.hdf5", private), ("up", private.parent)]:
        (root / "run" / name).symlink_to(target)
    spec, problems = find_strain([root / "run"], roots=[root])
    assert [file.ifo for file in spec.files] == ["H1"]
    assert [problem.partition(":")[0] for problem in problems] == ["out.hdf5", "up"]
    assert "outside the allowed" in refusal(root / ".." / "private", roots=[root])
    assert [file.ifo for file in find_strain([root / "run"])[0].files] == ["H1", "L1"]


@pytest.mark.parametrize("way", ["link", "group link", "soft link", "virtual", "storage"])
def test_hdf5_does_not_lead_into_other_files(tmp_path, way):
    private, count = write_gwosc_hdf5(tmp_path / "private", "H1", T, 8), 8 * 4096
    with h5py.File(tmp_path / "H1.hdf5", "w") as file:
        if way == "link":
            file["strain/Strain"] = h5py.ExternalLink(private, "strain/Strain")
        elif way == "group link":
            file["strain"] = h5py.ExternalLink(private, "strain")
        elif way == "soft link":
            file.update({"away": h5py.ExternalLink(private, "strain"), "strain": h5py.SoftLink("/away")})
        elif way == "virtual":
            layout = h5py.VirtualLayout((count,), float)
            layout[:] = h5py.VirtualSource(private, "strain/Strain", (count,))
            file.create_virtual_dataset("data", layout)
        else:
            file.create_dataset("data", (count,), float, external=[(private, 0, 8 * count)])
    message = refusal(tmp_path / "H1.hdf5", start=T, rate=4096)
    assert "links are not followed" in message or "keeps its data in other files" in message


def test_finding_planning_and_reading_load_no_heavy_library(tmp_path):
    write_gwosc_hdf5(tmp_path, "H1", T, 8)
    write_gwosc_text(tmp_path, "L1", T, 8, rate=1024)
    script = (
        "import sys; from workers.strain import catalog, excerpts, files, gps, quality, vetoes;"
        "assert excerpts.chunk_at(files.find_strain(sys.argv[1:])[0], 'L1', 1_200_000_004);"
        "print(sorted({'gwpy', 'scipy', 'astropy', 'lal', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip() == "[]"
