"""Keeps the web server and the workers running, and sweeps for work that no message announced."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Event

from django.core.management import call_command
from django.db import DatabaseError, InterfaceError, connection

from searches.leases import reclaim_abandoned, release_units_of, worker_name
from searches.storage import delete_orphans
from searches.waking import QUEUE, wake_workers

logger = logging.getLogger(__name__)
SWEEP_SECONDS = 2
TIDY_SECONDS = 3600
STOP_SECONDS = 5


def python_command(module: str, *arguments: str) -> list[str]:
    # -P keeps a folder named `workers` or `searches` in the current directory from being imported.
    return [sys.executable, "-P", "-m", module, *arguments]


class Child:
    """A process that is started again whenever it is found dead."""

    def __init__(self, name: str, command: list[str], sockets: Sequence[int] = ()) -> None:
        self.name = name
        self._command = command
        self._sockets = sockets
        self.process = self._start()

    def revive(self) -> None:
        if (status := self.process.poll()) is not None:
            logger.warning("The %s ended with status %d; starting another", self.name, status)
            self.process = self._start()

    def stop(self, how: signal.Signals) -> None:
        self.process.send_signal(how)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        self.process.kill()
        self.process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, so that Ctrl-C reaches only the supervisor.
        return subprocess.Popen(
            self._command,
            env={"GWWEB_LOG_LEVEL": "INFO", "C_FORCE_ROOT": "1", **os.environ},
            stdin=subprocess.DEVNULL,
            pass_fds=self._sockets,
            start_new_session=True,
        )


def supervise(listener: socket.socket | None, *, workers: int) -> None:
    """Run until told to stop: the site on `listener`, if any, and this many workers."""
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: stopping.set())
    servers = [_web_server(listener)] if listener else []
    pool = [_worker(number) for number in range(workers)]
    tidied = -float(TIDY_SECONDS)
    try:
        while not stopping.is_set():
            for child in (*servers, *pool):
                child.revive()
            try:
                reclaim_abandoned()
                wake_workers()
                if time.monotonic() - tidied >= TIDY_SECONDS:
                    tidied = time.monotonic()
                    delete_orphans()
                    call_command("clearsessions")
            except (DatabaseError, InterfaceError, OSError) as error:
                logger.warning("The sweep failed and will be tried again: %s", error)
                connection.close()
            stopping.wait(SWEEP_SECONDS)
    finally:
        for child in servers:
            child.stop(signal.SIGTERM)
        for child in pool:
            child.stop(signal.SIGKILL)  # a unit may take minutes, and starts again without loss
        for child in pool:
            release_units_of(worker_name(child.process.pid))


def _web_server(listener: socket.socket) -> Child:
    options = (
        f"--bind fd://{listener.fileno()} --threads 8 --timeout 120 --graceful-timeout 2 "
        "--log-level warning --no-control-socket"
    )
    command = python_command("gunicorn", *options.split(), "gwweb.wsgi")
    return Child("web server", command, [listener.fileno()])


def _worker(number: int) -> Child:
    options = (
        f"--quiet --app gwweb.celery worker --pool solo --queues {QUEUE} "
        f"--hostname {os.getpid()}-{number}@%h --without-gossip --without-mingle --without-heartbeat"
    )
    return Child("worker", python_command("celery", *options.split()))
