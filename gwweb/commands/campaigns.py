"""Commands on campaigns that already exist."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gwweb.commands.files import check_output, check_table_path, read_text, table_option
from gwweb.commands.running import processes_option, report, run_and_report
from gwweb.commands.startup import campaign_argument, find_campaign, member, start, user_option
from workers.errors import InputError

if TYPE_CHECKING:
    from searches.models import Campaign

output_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the table (.csv, .json or .hdf5; for injections also .xml) or a training's model (.npz).",
)


@click.command()
def campaigns() -> None:
    """List the campaigns, newest first."""
    start()
    from gwweb.commands.summary import aligned
    from searches.models import Campaign

    rows = [
        (
            one.pk,
            one.kind,
            one.state,
            one.owner,
            f"{one.created_at:%Y-%m-%d %H:%M}",
            one.name + " (simulated)" * one.simulated,
        )
        for one in Campaign.objects.select_related("owner")
    ]
    click.echo("\n".join(aligned([("campaign", "kind", "state", "owner", "submitted (UTC)", "name"), *rows])))


@click.command()
@campaign_argument
@output_option
@click.option("--far", metavar="RATE", help="Judge injections at this false-alarm rate: Hz, or as in 1/day.")
@user_option
def show(number: int, out: Path | None, far: str | None, user: str | None) -> None:
    """Print a campaign's summary, and write its results."""
    start()
    campaign = find_campaign(number)
    if out and not campaign.is_finished:
        raise InputError(f"campaign {number} is {campaign.state}, so it has no final results to write")
    check_output(campaign, out)
    report(campaign, member(user), out, far=None if far is None else _supported_far(campaign, far))


def _supported_far(campaign: "Campaign", text: str) -> float:
    from searches.injections.exposure import check_far
    from searches.injections.options import parse_far

    if campaign.kind != campaign.Kind.INJECTION:
        raise InputError(f"--far is for injection campaigns, and campaign {campaign.pk} is a {campaign.kind}")
    check_far(campaign, far := parse_far(text))
    return far


@click.command()
@campaign_argument
@user_option
def cancel(number: int, user: str | None) -> None:
    """Stop a campaign, keeping what is done."""
    start()
    from searches import control

    control.cancel(find_campaign(number), member(user))
    click.echo(f"Campaign {number} is cancelled; `gwweb resume {number}` goes on.")


@click.command()
@campaign_argument
@output_option
@processes_option
@user_option
def resume(number: int, out: Path | None, processes: int, user: str | None) -> None:
    """Finish a campaign that was cancelled, interrupted or failed."""
    start()
    from searches import control

    campaign, actor = find_campaign(number), member(user)
    check_output(campaign, out)
    if not campaign.is_finished:
        control.resume(campaign, actor, wake=False)
    run_and_report(campaign, actor, out, processes=processes)


@click.command(hidden=True)
@campaign_argument
def share(number: int) -> None:
    """Do one campaign's units until it ends. `--processes` starts these."""
    start()
    from searches.runner import run_campaign

    run_campaign(find_campaign(number))


@click.command("open-box")
@campaign_argument
@table_option
@user_option
def open_box(number: int, out: Path | None, user: str | None) -> None:
    """Reveal the candidates of your blind campaign. This is recorded."""
    check_table_path(out)
    start()
    from searches import control

    owner = member(user)
    report(control.open_box(find_campaign(number), owner), owner, out)


@click.command()
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def events(table: Path) -> None:
    """Load or refresh the known events that candidates are named after."""
    text = read_text(table)
    start()
    from searches.known_events import load_known_events

    click.echo(f"Loaded {load_known_events(text)} events, and labelled every campaign's candidates.")


COMMANDS = [campaigns, show, cancel, resume, share, open_box, events]
