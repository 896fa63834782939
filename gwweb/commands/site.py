"""`gwweb serve`, `gwweb worker` and `gwweb demo`."""

import ipaddress
import socket
import sys
from typing import TYPE_CHECKING

import click

from gwweb.commands.accounts import DEFAULT_PORT, sign_in_link
from gwweb.commands.running import processes_option, run_and_report
from gwweb.commands.startup import member, start
from workers.errors import InputError

if TYPE_CHECKING:
    from gwweb.accounts.models import User
    from searches.models import Campaign

LOOPBACK = "127.0.0.1"
DEMO = {"duration": 768, "signals": 6, "glitches_per_minute": 2, "seed": 1}
DEMO_INJECTIONS = {
    "waveforms": ["sine-gaussian frequency=235 q=9", "falling-sweep frequency=70 q=9"],
    "count": 90,
    "seed": 1,
    "far": "1/month",
}
DEMO_TOLERANCE = 0.5  # s

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), help=f"By default {DEFAULT_PORT}; 0 for any that is free."
)


@click.command()
@port_option
@click.option("--host", default=LOOPBACK, show_default=True, help="Any other needs GWWEB_URL.")
@click.option("--no-worker", is_flag=True, help="Leave the work to `gwweb worker`.")
@processes_option
def serve(port: int | None, host: str, no_worker: bool, processes: int) -> None:
    """Run the site and a worker."""
    start()
    from django.conf import settings

    from gwweb.supervisor import supervise

    listener = _listen(host, DEFAULT_PORT if port is None else port, public=bool(settings.GWWEB_URL))
    host, port = listener.getsockname()[:2]
    click.echo(f"gwweb is at {settings.GWWEB_URL or f'http://{host}:{port}'}/")
    if sys.stdout.isatty():  # a link must not end up in a log
        click.echo(f"Sign in: {sign_in_link(member(None), port)}")
    else:
        click.echo(f"`gwweb link --port {port}` prints a link that signs you in.")
    supervise(listener, workers=0 if no_worker else processes)


@click.command()
@processes_option
def worker(processes: int) -> None:
    """Do the work of the site's campaigns."""
    start()
    from gwweb.supervisor import supervise

    click.echo("Waiting for work. Ctrl-C stops; nothing is lost.")
    supervise(None, workers=processes)


@click.command()
@port_option
@click.option("--no-serve", is_flag=True, help="Stop after the search and the injections.")
def demo(port: int | None, no_serve: bool) -> None:
    """Search simulated data with hidden signals, inject into it, then run the site."""
    start()
    from gwweb.supervisor import supervise

    listener = None if no_serve else _demo_listener(port)
    user = member(None)
    search = _demo_search(user)
    run_and_report(search, user, None)
    _list_hidden_signals(search, user)
    click.echo()
    run_and_report(_demo_injections(search, user), user, None)
    if listener:
        click.echo(f"\nSign in: {sign_in_link(user, listener.getsockname()[1])}")
        click.echo("The link works once. Ctrl-C stops the site.")
        supervise(listener, workers=1)


def _listen(host: str, port: int, *, public: bool = False) -> socket.socket:
    """Bound here so that a port in use is a clear error, and requests wait while the site restarts."""
    try:
        if not public and not ipaddress.ip_address(socket.gethostbyname(host)).is_loopback:
            raise InputError(f"to serve on {host}, set GWWEB_URL to the address that members will use")
        return socket.create_server((host, port), backlog=1024)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise InputError(f"cannot listen on {host}:{port}: {reason}") from error


def _demo_listener(port: int | None) -> socket.socket:
    try:
        return _listen(LOOPBACK, DEFAULT_PORT if port is None else port)
    except InputError:
        if port is not None:
            raise
    return _listen(LOOPBACK, 0)


def _demo_search(user: "User") -> "Campaign":
    """The one made last time, if this code and model made it."""
    from searches.bundles import default_bundle
    from searches.models import Campaign
    from searches.submit import submit_search
    from searches.version import code_version

    name = "Demo with hidden signals"
    made = user.campaigns.filter(
        name=name, state=Campaign.State.FINISHED, bundle=default_bundle(), code_version=code_version()
    )
    return made.filter(simulated=True, blind=False).first() or submit_search(
        user, {"name": name, "simulation": DEMO}, trusted=True
    )


def _demo_injections(search: "Campaign", user: "User") -> "Campaign":
    from searches.injections.submit import submit_injections

    name = "Demo injections"
    made = search.injection_campaigns.filter(name=name, state=search.State.FINISHED).first()
    return made or submit_injections(
        user, {"name": name, "search": search.pk, **DEMO_INJECTIONS}, trusted=True
    )


def _list_hidden_signals(campaign: "Campaign", user: "User") -> None:
    from gwweb.commands.summary import aligned
    from searches.models import Candidate
    from searches.wording import ifar_text
    from workers.strain.simulated import hidden_signals
    from workers.strain.simulated_spec import SimulatedSpec

    pairs = Candidate.objects.visible_to(user).filter(campaign=campaign, kind=Candidate.Kind.COINCIDENT)
    rows = [("GPS", "signal", "SNR", "result")]
    for signal in hidden_signals(SimulatedSpec.model_validate(campaign.source)):
        near = pairs.filter(time__range=(signal.gps - DEMO_TOLERANCE, signal.gps + DEMO_TOLERANCE))
        result = "missed"
        if best := near.best_first().first():
            place = pairs.filter(rank__gt=best.rank).count() + 1
            result = f"candidate {place}, IFAR {ifar_text(best.far, bool(best.far_is_upper_limit))}"
        rows.append((f"{signal.gps:.3f}", signal.description, f"{signal.network_snr:.1f}", result))
    click.echo("\n".join(["\nThe hidden signals", *aligned(rows)]))


COMMANDS = [demo, serve, worker]
