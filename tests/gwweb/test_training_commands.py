import json
import shutil
import signal

from tests.live import wait_for
from workers.networks.bundle import load_bundle

EPOCHS = 12


def stored_history(installation):
    rows = installation.query("SELECT CAST(summary AS text) FROM searches_unit")
    return json.loads(rows[0][0]).get("history", []) if rows else []


def test_an_interrupted_training_resumes_into_a_model_that_can_be_evaluated(
    installation, shared_data, tmp_path
):
    installation.gwweb("campaigns")
    options = f"--name tiny --classes Blip,No_Glitch --simulated-per-class 10 --epochs {EPOCHS}"
    training = installation.start("train", *options.split())
    before = wait_for(lambda: stored_history(installation))
    training.send_signal(signal.SIGINT)
    assert training.wait(10) == 130

    assert "simulated test events" in installation.gwweb("resume", 1, "--out", "tiny.npz").stdout
    after = stored_history(installation)
    assert after[: len(before)] == before
    assert len(after) == EPOCHS
    assert not list((installation.home / "training").iterdir())

    (tmp_path / "pictures").mkdir()
    for name in ("Blip", "Whistle"):
        shutil.copy(shared_data / "gravityspy" / "images" / f"{name}.npz", tmp_path / "pictures")
    scores = json.loads(installation.gwweb("evaluate", "pictures", "--model", "tiny", "--json").stdout)
    assert scores["model"] == load_bundle(tmp_path / "tiny.npz").sha256
    assert scores["accuracy"] == scores["macro_accuracy"] == scores["per_class"]["Blip"]["recall"]
    assert (scores["events"], scores["unknown_classes"]) == (52, {"Whistle": 44})
