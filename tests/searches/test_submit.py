import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from searches.models import Campaign
from searches.results import time_accounting
from searches.runner import run_campaign
from searches.submit import submit_search, submit_training
from tests.campaigns import SIMULATION, candidates_of
from workers.errors import InputError

GW150914 = 1126259462.42


@pytest.fixture
def event_files(shared_data):
    return sorted((shared_data / "strain" / "gwosc").glob("*-1126259446-*"))


@pytest.fixture
def root(settings, tmp_path):
    settings.GWWEB_DATA_ROOTS = [tmp_path / "root"]
    (tmp_path / "root" / "event").mkdir(parents=True)
    return tmp_path / "root"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"simulation": None}, "nothing to search"),
        ({"paths": ["x"]}, "not both"),
        ({"ifos": "H1,X9"}, "X9"),
        ({"start": "last Tuesday week"}, "start"),
        ({"start": 1_200_000_000, "end": 1_100_000_000}, "end must be after the start"),
        ({"gram_threshold": float("nan")}, "gram threshold: should be a finite number"),
        ({"simulation": {"duration": 10**12}}, "simulation duration"),
        ({"model": "nonesuch"}, "no model nonesuch"),
        ({"blind": True, "slides": False}, "needs them"),
        ({"vetoes": [{"name": "storms.txt", "text": "thunder\nlightning"}]}, "storms.txt"),
        ({"name": "a\0b"}, "name"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_bad_options_get_one_line_and_leave_nothing(member, options, cause):
    with pytest.raises(InputError, match=cause) as raised:
        submit_search(member, {"simulation": SIMULATION, **options})
    assert "\n" not in str(raised.value)
    assert not Campaign.objects.exists()


def test_a_veto_list_that_cannot_apply_is_pointed_out(member):
    now = f"{SIMULATION['start']} {SIMULATION['start'] + 9}"
    vetoes = [
        {"name": "good", "text": now},
        {"name": "another run", "text": "1000000000 1000000009"},
        {"name": "Virgo", "ifo": "v1", "text": now},
    ]
    campaign = submit_search(member, {"simulation": SIMULATION, "vetoes": vetoes})
    assert [problem.partition(":")[0] for problem in campaign.problems] == ["another run", "Virgo"]


def test_members_reach_only_the_data_roots(member, root, event_files, settings):
    outside = event_files[0].parent
    (root / "shortcut").symlink_to(outside)
    for path in (outside, "..", "shortcut", outside / "no such file"):
        with pytest.raises(InputError, match="outside the data roots"):
            submit_search(member, {"paths": [str(path)]})
    with pytest.raises(InputError, match="outside the data roots"):
        submit_training(member, {"pictures": [str(outside)]})
    for file in event_files:
        (root / "event" / file.name).symlink_to(file)
    with pytest.raises(InputError, match="leads outside"):
        submit_search(member, {"paths": ["event"]})
    settings.GWWEB_DATA_ROOTS = []
    with pytest.raises(InputError, match="GWWEB_DATA_ROOTS"):
        submit_search(member, {"paths": [str(outside)]})


def test_a_bad_file_is_named_and_the_rest_are_searched(member, root, event_files):
    for file in event_files:
        shutil.copy(file, root / "event")
    (root / "event" / "H-H1_LOSC_4_V2-1126259500-32.hdf5").write_text("<html>Not found</html>")
    campaign = run_campaign(submit_search(member, {"paths": ["event"]}))
    assert "1126259500" in campaign.problems[0]
    assert candidates_of(campaign)[0].time == pytest.approx(GW150914, abs=0.1)
    assert time_accounting(campaign).detectors["L1"].supplied == 32


def test_uploads_are_searched_from_the_storage_wherever_it_is(member, event_files, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "here"
    uploads = [SimpleUploadedFile(file.name, file.read_bytes()) for file in event_files]
    campaign = submit_search(member, {}, uploads=uploads)
    settings.MEDIA_ROOT = settings.MEDIA_ROOT.rename(tmp_path / "there")
    assert candidates_of(run_campaign(campaign))[0].time == pytest.approx(GW150914, abs=0.1)


def test_a_refused_upload_is_not_kept(member, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    with pytest.raises(InputError, match=r"page\.hdf5") as raised:
        submit_search(member, {}, uploads=[SimpleUploadedFile("page.hdf5", b"<html></html>")])
    assert str(tmp_path) not in str(raised.value)
    settings.GWWEB_MAX_UPLOAD_BYTES = 4
    with pytest.raises(InputError, match="over the limit"):
        submit_search(member, {}, uploads=[SimpleUploadedFile("page.hdf5", b"<html></html>")])
    assert not list(tmp_path.rglob("*.hdf5"))
