"""Time and peak memory of whole commands, each in an installation that has never been used.

Run ``python -m benchmarks.commands STRAIN...`` with the files of one 32 s event; add ``--long`` for the
memory of long searches. The baseline is importing Keras, which no search can avoid.
"""

import os
import subprocess
import sys
import tempfile
import time

GWWEB = ("-m", "gwweb")


def measure(*arguments: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak resident GB."""
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "GWWEB_HOME": home, "DATABASE_URL": ""}
        started = time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen([sys.executable, *arguments], env=env, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{' '.join(arguments)} failed")
        return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def main() -> None:
    event = [argument for argument in sys.argv[1:] if argument != "--long"]
    commands = {
        "import keras": ("-c", "import keras"),
        "gwweb --help": (*GWWEB, "--help"),
        "search of the event": (*GWWEB, "search", *event),
        "demo, up to the link": (*GWWEB, "demo", "--no-serve"),
    }
    if "--long" in sys.argv:
        for seconds, rate in ((4096, 4096), (5 * 4096, 4096), (4096, 16384)):
            options = f"search --simulate {seconds} --rate {rate}"
            commands[options] = (*GWWEB, *options.split())
    print(" wall s   CPU s  CPU / baseline  peak GB")
    baseline = 0.0
    for name, command in commands.items():
        wall, cpu, memory = measure(*command)
        baseline = baseline or cpu
        print(f"{wall:7.2f} {cpu:7.2f} {cpu / baseline:15.2f} {memory:8.2f}  {name}", flush=True)


if __name__ == "__main__":
    main()
