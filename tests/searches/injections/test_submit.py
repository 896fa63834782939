import csv
import io
import json

import h5py
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from searches import storage
from searches.control import open_box
from searches.injections.options import parse_far, waveform_from
from searches.injections.results import Recoveries
from searches.injections.submit import injectable, preview_injections, submit_injections
from searches.models import Campaign
from searches.results import provenance
from searches.runner import run_campaign
from tests.campaigns import GRID_LINE, searched, submitted
from tests.injection_campaigns import BURST, QUIET, exported, injected, submitted_injections, waveform_text
from workers.errors import InputError
from workers.injections.families import SineGaussian

ONLY = {"waveforms": None, "amplitude": None, "values": None}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"search": None}, "either a search"),
        ({"search": 999_999}, "no campaign 999999"),
        ({"search": None, "new_search": {"simulation": QUIET, "blind": True}}, "cannot be blind"),
        ({"search": None, "new_search": {"simulation": QUIET, "slides": False}}, "time slides"),
        ({"search": None, "new_search": {"simulation": QUIET, "ifos": "H1"}}, "only H1"),
        ({"waveforms": None}, "nothing to inject"),
        ({"presets": "table9"}, "no preset table9"),
        ({"waveforms": ["chirp"]}, "no family 'chirp'"),
        ({"waveforms": ["sine-gaussian 150 9"]}, "NAME=VALUE"),
        ({"waveforms": ["sine-gaussian frequency=150 q=9 q=3"]}, "twice"),
        ({"waveforms": ["sine-gaussian frequency=150"]}, "sine_gaussian: q"),
        ({"waveforms": [{"family": "tabulated", "path": "elsewhere.txt"}]}, "no family 'tabulated'"),
        ({"amplitude": "distance"}, "has no distance"),
        ({"values": "3, nan"}, "finite"),
        ({"count": 10**7}, "count"),
        ({"far": "often"}, "not a rate"),
        ({"table": "mine.csv"}, "its own waveforms"),
        ({"files": [{"file": "mine.txt"}]}, "units"),
    ],
)
def test_bad_options_get_one_line_and_leave_nothing(member, options, cause):
    search = submitted(member)
    with pytest.raises(InputError, match=cause) as raised:
        submitted_injections(search, **options)
    assert "\n" not in str(raised.value)
    assert list(Campaign.objects.all()) == [search]


def test_waveforms_and_rates_are_read_as_people_type_them():
    for text in ("Sine-Gaussian frequency=150 Q=9", "sine_gaussian: frequency = 150, q = 9"):
        assert waveform_from(text) == SineGaussian(frequency=150, q=9)
    assert [parse_far(text) for text in ("1e-3", "1e-3 Hz", "3.6 per hour", "86.4/day")] == pytest.approx(
        [1e-3] * 4
    )


def test_a_closed_box_takes_no_injections_until_it_is_opened(member):
    blind = searched(member, blind=True)
    assert not injectable(member)
    with pytest.raises(InputError, match="is closed"):
        submitted_injections(blind)
    open_box(blind, member)
    assert list(injectable(member)) == [blind]
    assert submitted_injections(blind).is_active


def test_a_search_with_no_coincident_time_is_refused(member):
    vetoed = searched(member, vetoes=[{"ifo": "H1", "text": f"{GRID_LINE - 99} {GRID_LINE + 99}"}])
    with pytest.raises(InputError, match="0 s of coincident live time"):
        submitted_injections(vetoed)


def test_a_preview_names_the_waveforms_outside_the_band_and_keeps_nothing(member):
    options = {
        "new_search": {"simulation": QUIET},
        "waveforms": [BURST, "sine-gaussian frequency=1500 q=100"],
    }
    with preview_injections(member, options) as plan:
        (warning,) = plan.warnings
        assert "1500 Hz Q100 lies above" in warning
        assert plan.injections == 600
    assert not Campaign.objects.exists()
    assert submit_injections(member, options).problems == [warning]


def test_a_waveform_file_stays_with_its_campaign_and_its_name_stays_text(search, settings, tmp_path):
    settings.GWWEB_DATA_ROOTS = [tmp_path]
    (tmp_path / "=model.txt").write_bytes(waveform_text())
    options = {**ONLY, "files": [{"file": "=model.txt", "units": "cm"}]}
    campaign = submitted_injections(search, **{**options, "amplitude": "distance", "values": "5", "count": 3})
    (tmp_path / "=model.txt").unlink()
    assert run_campaign(campaign).is_finished
    assert storage.read(campaign.uploads.get().file) == waveform_text()
    table = exported(campaign)
    rows = list(csv.DictReader(io.StringIO(table.decode())))
    assert {(row["name"], float(row["distance"])) for row in rows} == {("'=model", 5)}
    # 100 cm at 5 kpc, times the root of the integral of the squared envelope and carrier.
    hrss = 100 / (5 * 3.0857e21) * (0.01 * (3.14159 / 2) ** 0.5 / 2) ** 0.5
    assert float(rows[0]["hrss"]) == pytest.approx(hrss, rel=0.02, abs=0)
    assert str(tmp_path) not in json.dumps(provenance(campaign)) + exported(campaign, "xml").decode()

    uploads = [SimpleUploadedFile("=model.txt", waveform_text()), SimpleUploadedFile("again.csv", table)]
    again = injected(search, **options, table="again.csv", uploads=uploads)
    assert Recoveries(again).snr == pytest.approx(Recoveries(campaign).snr)


def test_members_reach_only_the_data_roots_and_refused_uploads_are_not_kept(member, settings, tmp_path):
    settings.GWWEB_DATA_ROOTS, settings.MEDIA_ROOT = [tmp_path / "root"], tmp_path / "media"
    (tmp_path / "root" / "models").mkdir(parents=True)
    (tmp_path / "private.txt").write_bytes(waveform_text())
    (tmp_path / "root" / "models" / "link.txt").symlink_to(tmp_path / "private.txt")
    search = submitted(member)
    for name in ("../private.txt", "models", "models/link.txt"):
        with pytest.raises(InputError, match="outside the data roots"):
            submitted_injections(search, files=[{"file": name, "units": "cm"}])
    with pytest.raises(InputError, match="outside the data roots"):
        submitted_injections(search, **ONLY, table=str(tmp_path / "private.txt"))
    page = SimpleUploadedFile("page.txt", b"<html></html>")
    with pytest.raises(InputError, match=r"^page\.txt: "):
        submitted_injections(search, files=[{"file": "page.txt", "units": "cm"}], uploads=[page])
    with pytest.raises(InputError, match="neither a waveform file nor the table"):
        submitted_injections(search, uploads=[page])
    assert not list(settings.MEDIA_ROOT.rglob("*.txt"))


def test_every_format_holds_the_injections_and_sim_burst_loads_again(search):
    campaign = injected(search)
    first = Recoveries(campaign)
    table = json.loads(exported(campaign, "json"))
    assert table["provenance"][0]["injected_into"]["campaign"] == search.pk
    assert [row["far"] for row in table["injections"]] == [one.far for one in first.measured]
    with h5py.File(io.BytesIO(exported(campaign, "hdf5"))) as file:
        assert list(file["injections"]["hrss"]) == list(first.hrss)
    upload = SimpleUploadedFile("bursts.xml", exported(campaign, "xml"))
    again = Recoveries(injected(search, **ONLY, table="bursts.xml", uploads=[upload]))
    assert again.hrss == pytest.approx(first.hrss, rel=1e-4, abs=0)
    assert list(again.found(1e-4)) == list(first.found(1e-4))


def test_a_table_of_many_waveforms_is_counted_by_family_and_its_stray_times_are_reported(search):
    def table(times):
        rows = "".join(f"sine-gaussian,{100 + n},9,1,0,0,20,{gps}\n" for n, gps in enumerate(times))
        upload = SimpleUploadedFile("mine.csv", f"family,frequency,q,ra,dec,psi,snr,gps\n{rows}".encode())
        return {**ONLY, "table": "mine.csv", "uploads": [upload]}

    with pytest.raises(InputError, match="none of the injections lies in"):
        submitted_injections(search, **table([GRID_LINE + 500]))
    campaign = injected(search, **table([GRID_LINE + 4.5 * n + 2 for n in range(30)]))
    assert sum("23 of 30 injections are left out" in line for line in campaign.problems) == 1
    assert Recoveries(campaign).labels == list(set(Recoveries(campaign).waveform)) == ["any sine gaussian"]
