"""CPU timing shared by the benchmarks. Import this first: it holds every library to one thread."""

import os
import time
from collections.abc import Callable

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from workers.networks.runtime import use_threads

use_threads(1)


def cpu_seconds(*tasks: Callable[[], object], repeats: int = 5) -> list[float]:
    """The least CPU time of each task. They take turns, so that all meet the same machine load."""
    best = [float("inf")] * len(tasks)
    for _ in range(repeats):
        for index, task in enumerate(tasks):
            started = time.process_time()
            task()
            best[index] = min(best[index], time.process_time() - started)
    return best
