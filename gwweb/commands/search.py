"""`gwweb search` and `gwweb rerank`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from gwweb.commands.files import check_output, check_table_path, read_vetoes, table_option, veto_option
from gwweb.commands.models import model_option, stored_model
from gwweb.commands.running import processes_option, run_and_report
from gwweb.commands.startup import campaign_argument, find_campaign, member, start, user_option
from workers.errors import InputError

SIMULATION = ("rate", "seed", "curve", "glitches_per_minute", "signals")

name_option = click.option("--name", default="", help="What the site calls the campaign.")


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Which data is searched, and how. `search_options` reads these."""
    for option in reversed(_DATA_OPTIONS):
        command = option(command)
    return command


_DATA_OPTIONS = (
    click.option("--ifos", "--ifo", multiple=True, metavar="H1,L1", help="Detectors; by default all found."),
    click.option(
        "--include-single", is_flag=True, help="Also search the time that only one detector covers."
    ),
    click.option("--start", metavar="TIME", help="Leave out earlier data. GPS or UTC."),
    click.option("--end", metavar="TIME", help="Leave out data from this time on."),
    veto_option,
    click.option(
        "--require", metavar="FLAGS", help="Masks that define the time; by default DATA,BURST_CAT1."
    ),
    click.option("--veto-flags", metavar="FLAGS", help="Masks that veto, or `none`; by default BURST_CAT2."),
    model_option,
    click.option("--density-threshold", type=float, help="Flag windows below this; by default the model's."),
    click.option("--gram-threshold", type=float, help="Flag windows above this; by default the model's."),
    click.option("--file-ifo", metavar="IFO", help="The detector of a file that does not say."),
    click.option("--file-start", metavar="TIME", help="The start of a file that does not say."),
    click.option("--file-rate", type=int, metavar="HZ", help="The sample rate of a file that does not say."),
    click.option("--channel", help="The channel or dataset, in files that hold several."),
    click.option(
        "--simulate", type=int, metavar="SECONDS", help="Search this much simulated data, not files."
    ),
    click.option("--signals", type=int, help="Signals hidden in the simulation; by default none."),
    click.option("--glitches-per-minute", type=float, help="In each simulated detector, above SNR 7.5."),
    click.option("--curve", metavar="RUN", help="The simulated noise: O1, O2 (the default), O3 or O4."),
    click.option("--rate", type=int, metavar="HZ", help="The simulation's sample rate; by default 4096."),
)


def search_options(paths: Sequence[Path], options: dict[str, Any], out: Path | None) -> dict[str, Any]:
    """The fields of `SearchOptions`, checked apart from the model."""
    from searches.options import SearchOptions, validated
    from workers.strain.gps import parse_time

    simulate = options.pop("simulate")
    simulation = {name: value for name in SIMULATION if (value := options.pop(name)) is not None}
    if simulate is not None:
        options["simulation"] = {**simulation, "duration": simulate}
        if options["start"]:
            options["simulation"]["start"] = int(parse_time(options["start"]))
    elif simulation:
        option = f"--{next(iter(simulation)).replace('_', '-')}"
        hint = "; for a file give --file-rate" if option == "--rate" else ""
        raise InputError(f"{option} describes a simulation, so it needs --simulate{hint}")
    elif not paths:
        raise InputError("there is nothing to search: give strain files, a folder or --simulate SECONDS")
    options["paths"] = [str(path.absolute()) for path in paths]
    options["vetoes"] = read_vetoes(options["vetoes"], out)
    validated(SearchOptions, {**options, "model": ""})
    return options


@contextmanager
def naming_file_options() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if "does not say" in str(error):
            raise InputError(f"{error} (options: --file-ifo, --file-start, --file-rate)") from error
        raise


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@table_option
@name_option
@click.option("--slides/--no-slides", default=True, help="Without time slides there is no false-alarm rate.")
@click.option("--blind", is_flag=True, help="Show only the background until `gwweb open-box`.")
@data_options
@click.option("--seed", type=int, help="The simulation's seed; by default 0.")
@processes_option
@user_option
def search(
    paths: tuple[Path, ...], out: Path | None, processes: int, user: str | None, **options: Any
) -> None:
    """Search strain files, folders of them, or simulated data."""
    if out and options["blind"]:
        raise InputError(
            "a blind search has no table until its box is opened: give --out to `gwweb open-box`"
        )
    check_table_path(out)
    options = search_options(paths, options, out)

    start()
    from searches.submit import submit_search

    owner = member(user)
    with naming_file_options():
        campaign = submit_search(owner, {**options, "model": stored_model(options["model"])}, trusted=True)
    run_and_report(campaign, owner, out, processes=processes)


@click.command()
@campaign_argument
@veto_option
@table_option
@name_option
@processes_option
@user_option
def rerank(
    number: int, vetoes: tuple[str, ...], out: Path | None, name: str, processes: int, user: str | None
) -> None:
    """Rank a finished search again with more vetoes, reading no strain."""
    lists = read_vetoes(vetoes, out)
    start()
    from searches.submit import rank_again

    owner, parent = member(user), find_campaign(number)
    check_output(parent, out)
    campaign = rank_again(parent, owner, vetoes=lists, name=name, trusted=True)
    run_and_report(campaign, owner, out, processes=processes)


COMMANDS = [search, rerank]
