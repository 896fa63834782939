"""`gwweb inject`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from gwweb.commands.files import check_table_path
from gwweb.commands.models import stored_model
from gwweb.commands.running import processes_option, run_and_report
from gwweb.commands.search import data_options, name_option, naming_file_options, search_options
from gwweb.commands.startup import member, start, user_option
from workers.errors import InputError

if TYPE_CHECKING:
    from searches.injections.checks import InjectionPlan

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
AMPLITUDES = ("hrss", "distance", "snr")
FILE_UNITS = ("units", "reference_distance", "time_unit", "time_step")
ADAPTIVE = "adaptive"


def _list_waveforms(context: click.Context, _option: click.Parameter, asked: bool) -> None:
    if not asked:
        return
    from searches.injections.options import FAMILIES
    from workers.injections.presets import PRESETS

    click.echo("Presets, for --preset:")
    for name, preset in PRESETS.items():
        click.echo(f"  {name:<9}{preset.title} ({len(preset.waveforms) + len(preset.models)})")
    click.echo("\nFamilies and their parameters, for --waveform:")
    for name, family in FAMILIES.items():
        click.echo(f"  {name}")
        for key, field in family.model_fields.items():
            if key != "family":
                default = "" if field.is_required() else f" (by default {field.default:g})"
                click.echo(f"      {key:<16}{field.description or ''}{default}".rstrip())
    context.exit()


@click.command()
@click.argument("data", metavar="[SEARCH | PATH...]", nargs=-1)
@click.option("--preset", "presets", multiple=True, metavar="NAME", help="Such as table4. May be repeated.")
@click.option(
    "--waveform",
    "waveforms",
    multiple=True,
    metavar="TEXT",
    help='Such as "sine-gaussian frequency=235 q=9". May be repeated.',
)
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_waveforms,
    help="List the presets and the families of waveforms.",
)
@click.option(
    "--waveform-file",
    "files",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Text, NPZ or HDF5, or a folder of them. May be repeated.",
)
@click.option(
    "--units", type=click.Choice(["cm", "strain"]), help="Of those files: strain times cm, or strain."
)
@click.option("--reference-distance", type=float, metavar="KPC", help="At which a file's strain is given.")
@click.option("--time-unit", type=click.Choice(["s", "ms"]), help="Of the files' times; by default s.")
@click.option("--time-step", type=float, help="Between the samples of a file without times.")
@click.option("--table", type=FILE, help="Inject the rows of this CSV or sim_burst table.")
@click.option(
    "--hrss", metavar="A,B,...", help=f"Amplitudes in 1/√Hz, or `{ADAPTIVE}`, which is the default."
)
@click.option("--distance", metavar="A,B,...", help=f"Distances in kpc, or `{ADAPTIVE}`.")
@click.option("--snr", metavar="A,B,...", help=f"Network SNRs, or `{ADAPTIVE}`.")
@click.option("--count", type=int, help="Injections of each waveform, in all; by default 300.")
@click.option("--seed", "draws", type=int, help="The injections' seed; by default 0.")
@click.option("--far", metavar="RATE", help="What counts as found: Hz, or as in 1/day; by default 1/year.")
@click.option("--dry-run", is_flag=True, help="Only print the warnings and the expected time.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the injections: .csv, .json or .hdf5 with their recovery, or .xml (sim_burst).",
)
@name_option
@processes_option
@user_option
@data_options
@click.option("--simulation-seed", "seed", type=int, help="By default 0.")
def inject(
    data: tuple[str, ...], out: Path | None, dry_run: bool, processes: int, user: str | None, **given: Any
) -> None:
    """Measure what a search can find.

    Give the number of a search, or else files, folders or --simulate to start one. The options from --ifos
    on describe that new search.
    """
    from searches.injections.options import InjectionOptions
    from searches.options import validated

    check_table_path(out, "injections")
    for path in filter(None, (*given["files"], given["table"])):
        if out and out.exists() and out.samefile(path):
            raise InputError(f"{out} is an input of this campaign; choose another name for the table")
    options = _injection_options(given)
    options |= _search_to_use(data, given, out)
    validated(InjectionOptions, options)

    start()
    from searches.injections.submit import preview_injections, submit_injections

    owner = member(user)
    if new := options.get("new_search"):
        new["model"] = stored_model(given["model"])

    def announce(plan: "InjectionPlan") -> None:
        click.echo("\n".join([*(f"Warning: {line}" for line in plan.warnings), plan.cost]), err=not dry_run)

    with naming_file_options():
        if dry_run:
            with preview_injections(owner, options, trusted=True) as plan:
                announce(plan)
            return
        campaign = submit_injections(owner, options, trusted=True, on_plan=announce)
    run_and_report(campaign, owner, out, processes=processes)


def _injection_options(given: dict[str, Any]) -> dict[str, Any]:
    """Takes those options out of `given` that are not about a new search."""
    options = {name: given.pop(name) for name in ("name", "presets", "waveforms", "count", "far")}
    table, files = given.pop("table"), given.pop("files")
    options |= {"seed": given.pop("draws"), "table": table and str(table.absolute())}
    units = {name: value for name in FILE_UNITS if (value := given.pop(name)) is not None}
    if files and "units" not in units:
        raise InputError("say what the waveform files hold: --units cm (strain times distance) or strain")
    if units and not files:
        raise InputError(f"--{next(iter(units)).replace('_', '-')} describes a --waveform-file")
    options["files"] = [{"file": str(path.absolute()), **units} for path in files]
    grids = {name: grid for name in AMPLITUDES if (grid := given.pop(name)) is not None}
    if len(grids) > 1:
        raise InputError("give only one of --hrss, --distance and --snr")
    for name, grid in grids.items():
        options |= {"amplitude": name, "values": None if grid.strip().lower() == ADAPTIVE else grid}
    return options


def _search_to_use(data: Sequence[str], given: dict[str, Any], out: Path | None) -> dict[str, Any]:
    context = click.get_current_context()
    typed = [
        option.opts[0]
        for option in context.command.params
        if option.name in given and context.get_parameter_source(option.name) != ParameterSource.DEFAULT
    ]
    if len(data) == 1 and data[0].isdecimal():
        if typed:
            raise InputError(f"{typed[0]} describes a new search, and search {data[0]} has its own settings")
        return {"search": data[0]}
    if given["simulate"] is None and "--simulation-seed" in typed:
        raise InputError("--simulation-seed describes a simulation, so it needs --simulate")
    if given["simulate"] is None and not data:
        raise InputError("give the number of a search, or strain files, a folder or --simulate SECONDS")
    paths = [Path(text) for text in data]
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{missing[0]} is neither a search's number nor a path that exists")
    return {"new_search": {**search_options(paths, dict(given), out), "model": ""}}


COMMANDS = [inject]
