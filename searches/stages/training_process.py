"""The process that `train` starts. It reports as lines of JSON, and knows nothing of Django."""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from workers.errors import InputError
from workers.networks.runtime import use_threads
from workers.networks.settings import TrainingSettings


def main(folder: Path) -> None:
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever libraries print stays out of the reports
    threading.Thread(target=_end_with_parent, daemon=True).start()

    def report(values: dict[str, Any]) -> None:
        print(json.dumps(values), file=reports)

    try:
        settings = TrainingSettings.model_validate_json((folder / "settings.json").read_text())
        use_threads(None)
        from workers.networks.training import train

        train(
            settings,
            folder / "model.npz",
            checkpoints=folder / "checkpoints",
            on_progress=lambda progress: report(json.loads(progress.model_dump_json())),
        )
    except InputError as error:
        report({"bad_input": str(error)})
    except Exception as error:
        report({"fault": f"{type(error).__name__}: {error}"})
        raise


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
