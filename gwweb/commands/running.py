"""Doing a campaign in the foreground, with progress on standard error."""

import os
import signal
import subprocess
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, NoReturn, TextIO

import click

from gwweb.commands.files import write_output
from workers.errors import InputError

if TYPE_CHECKING:
    from gwweb.accounts.models import User
    from searches.models import Campaign

LOG_EVERY = 15  # s between lines of progress, where they cannot overwrite each other

processes_option = click.option(
    "--processes",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    help="Worker processes. Each uses one core and up to 2 GB.",
)


def run_and_report(campaign: "Campaign", user: "User", out: Path | None, *, processes: int = 1) -> None:
    run_to_the_end(campaign, user, processes=processes)
    report(campaign, user, out)


def report(campaign: "Campaign", user: "User", out: Path | None, *, far: float | None = None) -> None:
    from gwweb.commands.summary import summary

    if out:
        write_output(campaign, user, out)
    click.echo("\n".join(summary(campaign, user, far=far)))
    if out:
        click.echo(f"\nWrote {out}")


def run_to_the_end(campaign: "Campaign", user: "User", *, processes: int = 1) -> None:
    from gwweb.supervisor import python_command

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    command = python_command("gwweb", "share", str(campaign.pk))
    units = campaign.settings["total"] if campaign.search_id else campaign.units.count()  # or so, at most
    helpers = [subprocess.Popen(command, start_new_session=True) for _ in range(min(processes, units) - 1)]
    # A descriptor of our own, since standard error is shut off while TensorFlow loads.
    stderr = os.fdopen(os.dup(2), "w")
    # The work is in a thread so that Ctrl-C is felt here at once, not inside a library or a transaction.
    work: Future[None] = Future()
    Thread(target=_work, args=(campaign.pk, work), daemon=True).start()
    try:
        _show_progress(campaign, work, stderr)
    except KeyboardInterrupt:
        _interrupt(campaign, user, stderr)
    finally:
        stderr.close()
        for helper in helpers:
            helper.kill()
            helper.wait()
    campaign.refresh_from_db()
    if not campaign.is_finished:
        raise InputError(f"campaign {campaign.pk} stopped: {campaign.error or 'it was cancelled'}")


def _work(pk: int, work: Future[None]) -> None:
    from django.db import connection

    from searches.models import Campaign
    from searches.runner import run_campaign

    try:
        run_campaign(Campaign.objects.get(pk=pk))
        connection.close()
        work.set_result(None)
    except BaseException as error:
        work.set_exception(error)


def _show_progress(campaign: "Campaign", work: Future[None], stderr: TextIO) -> None:
    from searches.progress import progress

    terminal = stderr.isatty()
    logged = -float(LOG_EVERY)
    while not wait([work], timeout=1).done:
        campaign.refresh_from_db()
        now = progress(campaign)
        left = "" if now.seconds_left is None else f", {timedelta(seconds=round(now.seconds_left))} left"
        line = f"Campaign {campaign.pk}: {now.fraction:.0%}{left}. {now.text}"
        if terminal:
            click.echo(f"\r\x1b[K{line}", nl=False, file=stderr)
        elif time.monotonic() - logged >= LOG_EVERY:
            logged = time.monotonic()
            click.echo(line, file=stderr)
    if terminal:
        click.echo("\r\x1b[K", nl=False, file=stderr)
    work.result()


def _interrupt(campaign: "Campaign", user: "User", stderr: TextIO) -> NoReturn:
    from searches.control import cancel

    with suppress(InputError):  # it ended in the same moment
        cancel(campaign, user)
    click.echo(f"\nStopped. What is done is kept: `gwweb resume {campaign.pk}` goes on.", file=stderr)
    os._exit(130)  # the working thread may be deep in a library; helpers end at their next chunk
