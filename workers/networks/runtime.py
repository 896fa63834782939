"""How many cores the networks may use. Imports nothing heavy."""

import os


def use_threads(count: int | None) -> None:
    """Limit this process's networks to `count` threads, or give them every core (the default).

    TensorFlow sizes its pools when it first computes, so only a call before then has any effect.
    """
    for name in ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
        os.environ[name] = str(count or 0)
