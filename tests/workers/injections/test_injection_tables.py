import gzip
import io
import math

import lal
import lalburst
import lalmetaio
import numpy as np
import pytest
from igwn_ligolw import ligolw, lsctables, utils

from workers.errors import InputError
from workers.injections.draw import draw_round
from workers.injections.families import FileUnits, Gaussian, Merger, SineGaussian, WhiteNoise
from workers.injections.generate import generate
from workers.injections.presets import PRESETS
from workers.injections.settings import InjectionSettings
from workers.injections.tables import injections_csv, read_injections, sim_burst_xml
from workers.injections.uploads import read_waveforms
from workers.waveforms.polarisations import Polarisations
from workers.waveforms.projection import SkyPosition, project

GPS = 1186000900.123456
HEADER = "family,frequency,q,ra,dec,psi,hrss\n"
WRITERS = {"csv": lambda injections: injections_csv(injections).encode(), "xml": sim_burst_xml}


def drawn(*waveforms, amplitude="hrss", value=1.234e-22, count=2):
    settings = InjectionSettings(waveforms=waveforms, amplitude=amplitude, values=(value,), count=count)
    return draw_round(settings, 0, [])


def foreign_table(**columns):
    document = ligolw.Document()
    table = document.appendChild(ligolw.LIGO_LW()).appendChild(lsctables.SimBurstTable.new())
    place = {
        "ra": 1.0,
        "dec": -0.4,
        "psi": 2.0,
        "time_geocent_gps": int(GPS),
        "time_geocent_gps_ns": 250_000_000,
    }
    table.appendRow(**dict.fromkeys(table.columnnames, 0) | place | columns)
    file = io.BytesIO()
    utils.write_fileobj(document, file)
    return file.getvalue()


def lal_wave(row):
    plus, cross = lalburst.GenerateSimBurst(row, 1 / 16384)
    return Polarisations(plus.data.data, cross.data.data, 16384, float(row.time_geocent_gps - plus.epoch))


def lal_rows(xml, folder):
    (folder / "table.xml").write_bytes(xml)
    rows = [lalmetaio.SimBurstTableFromLIGOLw(str(folder / "table.xml"))]
    while rows[-1].next is not None:
        rows.append(rows[-1].next)
    return rows


def strain(wave):
    return project(wave, SkyPosition(1, -0.4, 2), int(GPS) + 0.5, "H1", 4096).samples


def moments(wave):
    """Rms duration, mean frequency and rms bandwidth."""
    times = np.arange(len(wave.plus)) / wave.rate - wave.centre
    power, frequencies = abs(np.fft.rfft(wave.plus)) ** 2, np.fft.rfftfreq(len(times), 1 / wave.rate)
    mean = np.average(frequencies, weights=power)
    spread = np.average((frequencies - mean) ** 2, weights=power)
    return np.average(times**2, weights=wave.plus**2) ** 0.5, mean, spread**0.5, wave.hrss


@pytest.fixture
def file_waveform(tmp_path):
    times = np.arange(800) / 4096
    np.savetxt(tmp_path / "w.txt", np.column_stack([times, np.sin(900 * times) * np.hanning(800)]))
    return read_waveforms(tmp_path / "w.txt", FileUnits(units="cm"), name='=1+1, "<é>".txt')[0]


@pytest.mark.parametrize("form", WRITERS)
def test_every_family_comes_back_the_same(form, file_waveform):
    generic = [waveform for name in ("table2", "table3", "falling") for waveform in PRESETS[name].waveforms]
    far = (Merger(mass1=30, mass2=20, spin1=-0.3), *PRESETS["mergers"].waveforms, file_waveform)
    everything = (
        drawn(*generic) + drawn(*far, amplitude="distance", value=7) + drawn(*far, amplitude="snr", value=9)
    )
    injections = [
        one.model_copy(update={"number": 3 * index, "gps": GPS + index / 7 if index % 2 else None})
        for index, one in enumerate(everything)
    ]
    data = WRITERS[form](injections)
    assert file_waveform.path.encode() not in data
    for again, first in zip(
        read_injections(gzip.compress(data), files=[file_waveform]), injections, strict=True
    ):
        sky = {"ra", "dec", "psi"}
        assert again.model_dump(exclude=sky) == first.model_dump(exclude=sky)
        assert again.model_dump(include=sky) == pytest.approx(first.model_dump(include=sky), abs=1e-14)
    with pytest.raises(InputError, match="no waveform file was given"):
        read_injections(data)


def test_extra_columns_are_ignored_and_names_stay_text(file_waveform):
    injections = drawn(SineGaussian(frequency=100, q=9), file_waveform, count=1)
    text = injections_csv(injections, extra={"frequency": [1, 2], "snr": [3, 4], "hrss": [1, 1]})
    assert "\"'=1+1" in text
    assert list(read_injections(text.encode(), files=[file_waveform])) == injections


def test_a_typed_table_needs_few_columns():
    text = "My injections\n\nWaveform;f0 (Hz);Q;RA;Dec;Psi;SNR;UTC\n"
    text += "Sine-Gaussian;235;8,9;1;0,5;0;12;2017-08-14 10:30:43\n"
    [one] = read_injections(text.encode())
    assert (one.waveform, one.dec) == (SineGaussian(frequency=235, q=8.9), 0.5)
    assert (one.amplitude, one.value, one.gps) == ("snr", 12, 1186741861)


@pytest.mark.parametrize(
    "columns",
    [
        {"waveform": "Gaussian", "duration": 0.002},
        {
            "waveform": "SineGaussian",
            "frequency": 153,
            "q": 8.9,
            "pol_ellipse_e": 0.6,
            "pol_ellipse_angle": 0.3,
        },
        {"waveform": "SineGaussian", "frequency": 70, "q": 3, "pol_ellipse_e": 1, "pol_ellipse_angle": 4},
    ],
)
def test_another_tools_rows_give_lals_strain(columns, tmp_path):
    xml = foreign_table(hrss=2e-22, **columns)
    [one] = read_injections(xml)
    expected = strain(lal_wave(lal_rows(xml, tmp_path)[0]))
    assert (one.gps, one.ra, one.dec, one.psi) == (int(GPS) + 0.25, 1, -0.4, 2)
    assert np.linalg.norm(strain(generate(one).polarisations) - expected) < 1e-3 * np.linalg.norm(expected)


def test_lals_white_noise_keeps_its_duration_band_and_hrss(tmp_path):
    shape = {
        "waveform": "BTLWNB",
        "frequency": 400,
        "bandwidth": 200,
        "duration": 0.2,
        "egw_over_rsquared": 1e-16,
    }
    tables = [foreign_table(waveform_number=seed + 1, **shape) for seed in range(25)]
    theirs = np.mean([moments(lal_wave(lal_rows(xml, tmp_path)[0])) for xml in tables], axis=0)
    ours = np.mean([moments(generate(read_injections(xml)[0]).polarisations) for xml in tables], axis=0)
    np.testing.assert_allclose(ours, theirs, rtol=0.05)


def test_lal_reads_what_we_write(tmp_path):
    waveforms = (
        Gaussian(tau=0.0025),
        SineGaussian(frequency=235, q=3),
        WhiteNoise(f_low=250, bandwidth=400, tau=0.3),
    )
    injections = [one.model_copy(update={"gps": GPS}) for one in drawn(*waveforms, count=1)]
    rows = lal_rows(sim_burst_xml(injections), tmp_path)
    assert rows[0].time_geocent_gps == lal.LIGOTimeGPS(GPS)
    for one, row in zip(injections[:2], rows, strict=False):
        mirrored = strain(generate(one.model_copy(update={"alpha": -one.alpha})).polarisations)
        assert np.linalg.norm(strain(lal_wave(row)) - mirrored) < 1e-3 * np.linalg.norm(mirrored)
    np.testing.assert_allclose(
        moments(lal_wave(rows[2])), moments(generate(injections[2]).polarisations), rtol=0.15
    )


def test_an_edited_row_is_read_as_edited():
    xml = sim_burst_xml(drawn(Gaussian(tau=0.002), count=1, value=3e-22))
    [one] = read_injections(xml.replace(b",3e-22,", b",5e-22,", 1))
    assert one.value == 5e-22
    assert math.isclose(one.waveform.tau, 0.002)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no family column"),
        (HEADER, "no injections"),
        (HEADER + "chirp,1,1,0,0,0,1e-22", "line 2: the family, 'chirp'"),
        (HEADER + "sine_gaussian,100,,0,0,0,1e-22", "line 2: q: Field required"),
        (HEADER + 'sine_gaussian,100,"1,000",0,0,0,1e-22', "the q, 1,000, is ambiguous"),
        (HEADER + "sine_gaussian,100,9,0,45,0,1e-22", "line 2: dec"),
        (HEADER + "sine_gaussian,100,9,0,0,0,5", "line 2: the hrss .* not 5"),
        (HEADER + "sine_gaussian,100,9,0,0,0,", "exactly one of"),
        (HEADER.replace("dec", "dec (deg)") + "sine_gaussian,100,9,0,1,0,1e-22", "give radians"),
        (
            "number," + HEADER + 2 * "1,sine_gaussian,100,9,0,0,0,1e-22\n",
            "line 3: the number 1 is used twice",
        ),
        (gzip.compress(HEADER.encode())[:-9], "cut short"),
        (b"<html><body>Not found</body></html>", "not a readable LIGO_LW"),
        (b"<LIGO_LW></LIGO_LW>", "0 sim_burst tables"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><LIGO_LW/>', "entities"),
        (foreign_table(waveform="StringCusp"), "row 1: 'StringCusp' is not"),
        (foreign_table(waveform="Gaussian", duration=None), "row 1 lacks a value"),
        (foreign_table(waveform="Gaussian")[:-40], "not a readable LIGO_LW"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_tables_are_explained(data, message):
    with pytest.raises(InputError, match=message):
        read_injections(data if isinstance(data, bytes) else data.encode())
