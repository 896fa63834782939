import pytest

from searches import storage
from searches.bundles import default_bundle, find_bundle, register_bundle
from searches.control import resume
from searches.runner import run_campaign
from searches.submit import submit_search
from tests.campaigns import results_of, searched, submitted
from workers.errors import InputError
from workers.networks import bundle as bundle_files
from workers.networks.bundle import load_bundle, save_bundle


def changed_bundle(path, **changes):
    shipped = load_bundle()
    return save_bundle(path, shipped.manifest.model_copy(update=changes), shipped.arrays).path


def test_a_new_shipped_model_does_not_change_a_campaign_under_way(member, monkeypatch, tmp_path):
    expected = results_of(searched(member))
    campaign = submitted(member)
    thresholds = load_bundle().manifest.thresholds.model_copy(update={"gram": -1})
    monkeypatch.setattr(
        bundle_files, "DEFAULT_BUNDLE", changed_bundle(tmp_path / "new.npz", thresholds=thresholds)
    )
    assert default_bundle() != campaign.bundle
    assert results_of(run_campaign(campaign)) == expected
    with pytest.raises(InputError, match="choose one by its hash"):
        find_bundle(campaign.bundle.name)
    assert find_bundle(campaign.bundle.sha256[:12]) == campaign.bundle


def test_a_damaged_copy_stops_a_campaign_until_it_is_restored(member, tmp_path):
    path = changed_bundle(tmp_path / "mine.npz", name="mine")
    row = register_bundle(path)
    campaign = submitted(member, model="mine")
    storage.local_path(row.file).write_bytes(b"damaged")
    assert "lost or damaged" in run_campaign(campaign).error
    assert register_bundle(path) == row
    assert run_campaign(resume(campaign, member)).is_finished


def test_overlap_with_the_models_training_times_is_measured(member, shared_data, tmp_path):
    segments = {"H1": ((1126259450, 1126259460), (1126259455, 1126259462)), "V1": ((1126259446, 1126259478),)}
    trained_on = load_bundle().manifest.trained_on.model_copy(update={"segments": segments})
    register_bundle(changed_bundle(tmp_path / "seen.npz", name="seen", trained_on=trained_on))
    options = {"paths": [str(shared_data / "strain" / "gwosc")], "model": "seen"}
    assert submit_search(member, options, trusted=True).training_overlap == 12
    assert submit_search(member, {**options, "start": 1126260000}, trusted=True).training_overlap == 0
