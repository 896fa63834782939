"""Trains a model in a process of its own, which can use every core and gives its memory back."""

import json
import select
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from searches.bundles import find_bundle, open_bundle, register_bundle
from searches.leases import Lease, Outcome
from searches.models import Campaign
from workers.errors import InputError


def run(lease: Lease) -> Outcome:
    asked = dict(lease.campaign.settings)
    if asked["start_from"]:
        asked["start_from"] = str(open_bundle(find_bundle(asked["start_from"])).path)
    # The time of submission keeps apart campaigns of the same number in different databases.
    folder = (
        settings.GWWEB_HOME / "training" / f"{lease.campaign.pk}-{lease.campaign.created_at:%Y%m%d%H%M%S%f}"
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "settings.json").write_text(json.dumps(asked))
    _follow_training(lease, folder)
    bundle = register_bundle(folder / "model.npz")

    def write_rows(campaign: Campaign) -> None:
        campaign.bundle = bundle
        campaign.save(update_fields=["bundle"])
        transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))

    return Outcome(summary={"history": bundle.manifest["history"]}, write_rows=write_rows)


def _follow_training(lease: Lease, folder: Path) -> None:
    command = [sys.executable, "-P", "-m", "searches.stages.training_process", str(folder)]
    latest: dict[str, Any] = {**lease.unit.summary, "fraction": 0}
    # Its own session keeps Ctrl-C from reaching it; it ends by itself when its input closes.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True
    ) as process:
        assert process.stdout
        try:
            while True:
                if select.select([process.stdout], [], [], 1)[0]:
                    if not (line := process.stdout.readline()):
                        break
                    latest |= json.loads(line)
                lease.renew(latest["fraction"], summary=latest)
            process.wait()
        finally:
            process.kill()
    if "bad_input" in latest:
        raise InputError(latest["bad_input"])
    if process.returncode:
        raise RuntimeError(latest.get("fault") or f"the training ended with status {process.returncode}")
