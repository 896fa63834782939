import signal

import lal
import lalframe
import numpy as np
import pytest

from tests.strain_files import white_noise
from workers.errors import InputError
from workers.strain import frames
from workers.strain.excerpts import read_strain
from workers.strain.files import find_strain
from workers.strain.reading import Reader

T = 1_200_000_000
KINDS = {"float64": "REAL8", "float32": "REAL4", "int32": "INT4"}


def write_frames(path, channels_by_start, duration):
    """One frame of `duration` seconds for each start."""
    file = lalframe.FrameUFrFileOpen(str(path), "w")
    for number, (start, channels) in enumerate(channels_by_start.items()):
        frame = lalframe.FrameNew(lal.LIGOTimeGPS(start), duration, "test", 0, number, 0)
        for name, samples in channels.items():
            kind = KINDS[samples.dtype.name]
            create = getattr(lal, f"Create{kind}TimeSeries")
            series = create(name, start, 0, duration / len(samples), lal.DimensionlessUnit, len(samples))
            series.data.data = samples
            getattr(lalframe, f"FrameAdd{kind}TimeSeriesProcData")(frame, series)
        lalframe.FrameUFrameHWrite(file, frame)
    return path


@pytest.fixture
def frame(tmp_path):
    return write_frames(tmp_path / "one.gwf", {T: {"H1:STRAIN": white_noise("H1", T, 8, 1024)}}, 8)


def test_several_frames_and_detectors_with_masks_and_a_hole(tmp_path):
    def channels(start):
        return {
            "H1:GWOSC-4KHZ_R1_STRAIN": white_noise("H1", start, 4),
            "H1:GWOSC-4KHZ_R1_DQMASK": np.array([127, 127, 127, 127 - 32], np.int32),
            "H1:PEM-MIC": white_noise("H1", start, 4, seed=1),
            "V1:Hrec_hoft": white_noise("V1", start, 4).astype(np.float32),
        }

    path = write_frames(tmp_path / "a.gwf", {start: channels(start) for start in (T, T + 4, T + 12)}, 4)
    spec, problems = find_strain([path.rename(tmp_path / "a name with spaces *.gwf")])
    hanford, virgo = spec.files
    assert (problems, hanford.start, hanford.end, virgo.channel) == ((), T, T + 16, "V1:Hrec_hoft")
    assert hanford.failed["BURST_CAT2"] == ((T + 3, T + 4), (T + 7, T + 8), (T + 15, T + 16))
    assert hanford.failed["BURST_CAT1"] == () and virgo.failed == {}
    np.testing.assert_array_equal(read_strain(spec, "H1", T, T + 8)[0], white_noise("H1", T, 8))
    expected = white_noise("V1", T + 12, 4).astype(np.float32)
    np.testing.assert_array_equal(read_strain(spec, "V1", T + 12, T + 16)[0], expected)
    assert read_strain(spec, "H1", T + 8, T + 9) is None


def test_masks_of_a_real_frame_match_its_hdf5_twin(shared_data):
    name = "H-H1_LOSC_4_V2-1126259446-32"
    paths = [shared_data / f"strain/other_formats/{name}.gwf", shared_data / f"strain/gwosc/{name}.hdf5"]
    one, other = find_strain(paths)[0].files
    assert one.failed == other.failed and len(one.failed) == 12


def test_a_truncated_frame_gives_one_line_and_no_other_output(frame, capfd):
    frame.write_bytes(frame.read_bytes()[:30_000])
    with pytest.raises(InputError, match=r"one\.gwf: it is a truncated or damaged frame file"):
        find_strain([frame])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("death", "error", "cause"),
    [(signal.SIGSEGV, InputError, "damaged frame file"), (signal.SIGKILL, OSError, "was killed")],
)
def test_a_crash_of_the_library_costs_one_file(frame, tmp_path, death, error, cause):
    samples = white_noise("H1", T, 256)
    blocks = frames._child.ask(
        "read", write_frames(tmp_path / "long.gwf", {T: {"H1:X": samples}}, 256), "H1:X"
    )
    next(blocks)
    frames._child._process.send_signal(death)
    with pytest.raises(error, match=cause):
        list(blocks)
    assert find_strain([frame])[0].files[0].end == T + 8


def test_the_name_of_a_long_frame_never_gives_samples_a_wrong_rate(tmp_path):
    samples = white_noise("H1", T, 130, 16384)
    path = write_frames(tmp_path / "H1_16KHZ.gwf", {T: {"H1:X": samples}}, 130)
    spec, _ = find_strain([path])
    np.testing.assert_array_equal(read_strain(spec, "H1", T + 129, T + 130)[0], samples[-16384:])
    assert find_strain([path.rename(tmp_path / "H1_4KHZ.gwf")])[0].files[0].rate == 16384
    # Twice the rate in single precision has the very size that the name suggests.
    write_frames(path, {T: {"H1:X": np.tile(samples, 2).astype(np.float32)}}, 130)
    with Reader.of_file(find_strain([path])[0].files[0]) as reader:
        assert "not at the rate that its name gives" in reader.read(T, T + 1).unreadable[T]


def test_a_frame_is_decoded_once(frame, monkeypatch):
    spec, _ = find_strain([frame])
    monkeypatch.setattr(frames, "_child", None)
    np.testing.assert_array_equal(read_strain(spec, "H1", T + 2, T + 3)[0], white_noise("H1", T + 2, 1, 1024))
