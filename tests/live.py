"""A private installation of gwweb, used as people use it: through its command, its site and its database.

It is on PostgreSQL and Redis where `DATABASE_URL` and `CELERY_BROKER_URL` say so.
"""

import os
import re
import secrets
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

import psutil
import psycopg

COMMAND = [sys.executable, "-m", "gwweb"]
FREE_REDIS_DATABASES = list(range(1, 16))


def wait_for(condition, *, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value


class Installation:
    def __init__(self, folder, *, data_roots=()):
        self.folder = folder
        self.home = folder / "home"
        self.url = None
        self.env = {
            **os.environ,
            "GWWEB_HOME": str(self.home),
            "GWWEB_DATA_ROOTS": ":".join(map(str, data_roots)),
        }
        self._processes = []
        self._server = os.environ.get("DATABASE_URL", "")
        if self._server.startswith("postgres"):
            self._database = f"test_gwweb_{secrets.token_hex(4)}"
            self._administer(f"CREATE DATABASE {self._database}")
            self.env["DATABASE_URL"] = urlsplit(self._server)._replace(path=f"/{self._database}").geturl()
        else:
            self._database = None
            self.env.pop("DATABASE_URL", None)
        self._redis_database = FREE_REDIS_DATABASES.pop()
        if (broker := os.environ.get("CELERY_BROKER_URL", "")).startswith("redis"):
            # On a shared queue, another installation's worker would swallow this one's messages.
            self.env["CELERY_BROKER_URL"] = (
                urlsplit(broker)._replace(path=f"/{self._redis_database}").geturl()
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            self.stop(process)
        FREE_REDIS_DATABASES.append(self._redis_database)
        if self._database:
            self._administer(f"DROP DATABASE {self._database} WITH (FORCE)")

    def gwweb(self, *arguments, check=True, **options):
        """Run a command to its end."""
        result = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=600,
            **options,
        )
        assert not (check and result.returncode), result.stderr
        return result

    def start(self, *arguments):
        """Start a command. Its output goes to the file `process.log`."""
        log = self.folder / f"{arguments[0]}-{len(self._processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*COMMAND, *map(str, arguments)],
                env=self.env,
                cwd=self.folder,
                stdout=file,
                stderr=file,
                # A test run in the background would pass on its deafness to Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        process.log = log
        self._processes.append(process)
        return process

    def serve(self, *options):
        process = self.start("serve", "--port", 0, *options)
        self.url = self.wait_for_output(process, r"http://127.0.0.1:\d+")
        return process

    def wait_for_output(self, process, pattern):
        def seen():
            ended = process.poll() is not None
            match = re.search(pattern, process.log.read_text())
            assert match or not ended, process.log.read_text()
            return match

        return wait_for(seen)[0]

    def stop(self, process):
        if process.poll() is not None:
            return
        children = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.kill()
        process.wait()

    def sign_in_link(self, *member):
        return self.gwweb("link", *member, "--port", urlsplit(self.url).port).stdout.strip()

    def query(self, sql):
        connection = (
            psycopg.connect(self.env["DATABASE_URL"])
            if self._database
            else sqlite3.connect(self.home / "gwweb.sqlite3", timeout=30)
        )
        with closing(connection):
            return connection.execute(sql).fetchall()

    def _administer(self, sql):
        with psycopg.connect(self._server, autocommit=True) as connection:
            connection.execute(sql)
