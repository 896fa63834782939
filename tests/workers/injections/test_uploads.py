import h5py
import numpy as np
import pytest

from workers.errors import InputError
from workers.injections import uploads
from workers.injections.families import FileUnits
from workers.injections.generate import example, generate
from workers.injections.presets import PRESETS
from workers.injections.uploads import CM_PER_KPC, load, read_waveform_folder, read_waveforms

CM = FileUnits(units="cm")
TIMES = np.arange(1024) / 4096


def shapes(times, frequency=300):
    angle = 2 * np.pi * frequency * times
    return np.array([30 * np.sin(angle), 10 * np.cos(angle)]) * np.exp(-(((times - 0.125) / 0.02) ** 2))


PLUS, CROSS = shapes(TIMES)


def text(*columns, header="", separator=" "):
    return header + "".join(
        separator.join(f"{value:.9e}" for value in row) + "\n" for row in zip(*columns, strict=True)
    )


def read(folder, content, units=CM):
    path = folder / "wave.dat"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_waveforms(path, units)


def error_in(waveform, *, cross=1, frequency=300):
    """Against the formula, at 10 kpc."""
    injection = example(waveform).model_copy(update={"amplitude": "distance", "value": 10})
    wave = generate(injection).polarisations
    expected = shapes(np.arange(len(wave.plus)) / wave.rate, frequency) * [[1], [cross]] / (10 * CM_PER_KPC)
    return np.linalg.norm([wave.plus, wave.cross] - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(
    "content",
    [
        text(TIMES, PLUS, CROSS),
        text(TIMES - 0.1, PLUS, CROSS, header="# Model s15\n# 3 4 5\n\n").replace("e", "D"),
        text(TIMES, CROSS, PLUS, header="My run\nTime,hx,h+\n", separator=",").replace("\n", "\r\n\r\n"),
        text(TIMES, CROSS, PLUS, header="# t (s)  D*h_cross [cm]  D*h_plus [cm]\n"),
        text(TIMES, CROSS, TIMES, PLUS, header="# 1:time 2:Ax 3:mass 4:A+\n", separator="\t"),
        text(TIMES, PLUS, CROSS, header="\ufefft;hp;hc\n", separator=";").replace(".", ","),
        "t,hp,hc,note\ns,cm,cm,\n" + text(TIMES, PLUS, CROSS, separator=",").replace("\n", ",checked\n"),
        text(*(np.insert(column, 500, column[500]) for column in (TIMES, PLUS, CROSS))),
    ],
    ids=["bare", "fortran", "csv", "units", "more columns", "decimal commas", "notes", "restart"],
)
def test_text_as_people_write_it(content, tmp_path):
    [waveform] = read(tmp_path, content)
    assert waveform.label == "wave"
    assert error_in(waveform) < 1e-3


def test_stated_units(tmp_path):
    at_5_kpc = FileUnits(units="strain", reference_distance=5, time_unit="ms")
    assert error_in(read(tmp_path, text(1000 * TIMES, PLUS / 5 / CM_PER_KPC), at_5_kpc)[0], cross=0) < 1e-3
    stepped = FileUnits(units="cm", time_step=1 / 4096)
    assert error_in(read(tmp_path, text(PLUS), stepped)[0], cross=0) < 1e-3
    assert error_in(read(tmp_path, text(PLUS, CROSS), stepped)[0]) < 1e-3
    assert load(read(tmp_path, text(TIMES, PLUS), FileUnits(units="strain"))[0])[1] is None


def test_resampling_keeps_the_band_and_does_not_alias(tmp_path):
    assert error_in(read(tmp_path, text(TIMES, *shapes(TIMES, 1700)))[0], frequency=1700) < 3e-3
    uneven = np.append(0, np.cumsum(np.random.default_rng(0).uniform(2e-6, 1e-5, 41000)))
    aliasing = shapes(uneven) + shapes(uneven, 16384 - 200)
    assert error_in(read(tmp_path, text(uneven, *aliasing))[0]) < 1e-3


def test_memory_is_filtered_out_and_the_ends_are_tapered(tmp_path):
    [waveform] = read(tmp_path, text(TIMES, PLUS + 100 * TIMES + 40, CROSS))
    assert error_in(waveform) < 0.03
    assert load(waveform)[0].plus[[0, -1]].tolist() == [0, 0]


def test_arrays_in_npz_and_hdf5(tmp_path):
    np.savez(tmp_path / "named.npz", t=TIMES, hplus_cm=PLUS, hcross_cm=CROSS, note="hello")
    np.savez(tmp_path / "table.npz", np.column_stack([TIMES, PLUS, CROSS]))
    with h5py.File(tmp_path / "two.h5", "w") as file:
        for model in ("a", "b"):
            file.create_group(model).update({"time": TIMES, "h_plus": PLUS, "h_cross": CROSS})
    (tmp_path / "README").write_text("Some waveforms")
    found, problems = read_waveform_folder(tmp_path, CM)
    assert [waveform.label for waveform in found] == ["named", "table", "two a", "two b"]
    assert max(map(error_in, found)) < 1e-3
    assert problems == ["README: it has no rows of numbers"]


def test_table_5_has_the_papers_amplitudes(shared_data):
    found, _ = read_waveform_folder(shared_data / "supernovae", FileUnits(units="cm", time_step=1e-5))
    assert len(found) == 35 + 92
    preset, missing = PRESETS["table5"].with_files(found)
    assert missing == ["Radice s19"]
    for waveform in preset.waveforms:
        hrss = generate(example(waveform).model_copy(update={"amplitude": "distance", "value": 0.2})).hrss
        tolerance = 0.012 if "Abdikamalov" in waveform.label else 0.2
        assert hrss / preset.paper[waveform.label].hrss == pytest.approx(1, abs=tolerance)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of numbers"),
        (text(TIMES, PLUS).encode("utf-16"), "not plain text"),
        (text(TIMES[500:505], PLUS[500:505]), "5 samples"),
        (text(PLUS), "no times"),
        (text(TIMES, PLUS, PLUS, PLUS), "4 columns"),
        (text(TIMES, PLUS, PLUS, header="t hplus luminosity\n"), "'luminosity' is not"),
        (text(TIMES, PLUS) + "0.3 nan\n", "line 1025: 'nan' is not a number"),
        (text(TIMES, PLUS) + "0.3\n", "line 1025 has 1 cells"),
        ("t h\nn/a 1.5\n" + text(TIMES, PLUS), "line 2: 'n/a' is not a number"),
        (text(TIMES, CROSS, header="t hx h+\n"), "3 headings over 2 columns"),
        (text(TIMES, PLUS) + "0.1 0\n", "time goes back"),
        (text(TIMES, PLUS) + "0.5 0\n", "no sample from"),
        (text(1000 * TIMES, PLUS), "check the unit of time"),
        (text(TIMES, PLUS, header="time_ms h\n"), "gives time in ms"),
        (text(TIMES, PLUS * 1e-22), "looks like plain strain"),
        (text(TIMES, 0 * PLUS), "constant"),
        (
            text(TIMES, np.exp((TIMES - 0.25) / 0.004) * np.sin(4096 * np.pi / 3 * (TIMES - TIMES[-1]))),
            "pad it with zeros",
        ),
        (b"PK\x03\x04 cut short", "damaged NPZ"),
        (b"\x89HDF\r\n\x1a\n cut short", "damaged HDF5|truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_bad_files_are_explained(content, message, tmp_path):
    with pytest.raises(InputError, match=f"^wave.dat: .*({message})"):
        read(tmp_path, content)


def test_limits_and_changed_files(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("hplus", (2**33,), "f4", chunks=(1024,))
    with pytest.raises(InputError, match="arrays take over"):
        read_waveforms(tmp_path / "huge.h5", CM)
    [waveform] = read(tmp_path, text(TIMES, PLUS))
    read(tmp_path, text(TIMES, CROSS))
    with pytest.raises(InputError, match="has changed"):
        load(waveform)
    monkeypatch.setattr(uploads, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path, text(TIMES, PLUS))
