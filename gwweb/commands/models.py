"""`gwweb train`, `gwweb evaluate` and `gwweb models`."""

from pathlib import Path
from typing import Any

import click

from gwweb.commands.files import check_model_path
from gwweb.commands.running import run_and_report
from gwweb.commands.startup import member, start, user_option
from workers.errors import InputError

EXISTING = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

model_option = click.option(
    "--model",
    default="",
    help="A model's file, or a stored model's name or hash; by default the shipped one.",
)


def stored_model(argument: str) -> str:
    """How the database knows the model that a user named. A file is stored first."""
    from searches.bundles import register_bundle

    return register_bundle(Path(argument)).sha256 if _is_file(argument) else argument


def _is_file(argument: str) -> bool:
    return Path(argument).is_file() or argument.endswith(".npz")


@click.command()
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Also write the model (.npz).")
@click.option("--name", help="What the site calls the model.")
@click.option("--recipe", type=click.Choice(["compact", "paper"]), help="By default compact.")
@click.option("--epochs", type=int, help="By default the recipe's.")
@click.option("--simulated-per-class", type=int, help="Simulated glitches of each class; 0 for none.")
@click.option("--pictures", multiple=True, type=FOLDER, help="Labelled pictures, one <class>.npz each.")
@click.option("--table", "tables", multiple=True, type=EXISTING, help="Gravity Spy times and labels.")
@click.option("--strain", multiple=True, type=EXISTING, help="The strain that holds the tables' times.")
@click.option("--noise", multiple=True, type=EXISTING, help="Real strain to put behind simulated glitches.")
@click.option("--classes", metavar="A,B", help="Learn only these classes.")
@click.option("--leave-out", metavar="A,B", help="Do not learn these classes.")
@click.option("--weights", help="The paper recipe's first weights: imagenet, random or a Keras file.")
@click.option("--start-from", metavar="MODEL", default="", help="Fine-tune this model's network.")
@click.option("--flagged-fraction", type=float, help="Of ordinary windows, by each outlier score.")
@click.option("--seed", type=int, help="By default 0.")
@click.option("--set", "others", multiple=True, metavar="NAME=JSON", help="Any other training setting.")
@user_option
def train(
    out: Path | None, start_from: str, others: tuple[str, ...], user: str | None, **options: Any
) -> None:
    """Train a model on simulated glitches, labelled pictures and labelled times."""
    import json

    from searches.options import validated
    from workers.networks.pictures import read_pictures
    from workers.networks.settings import TrainingSettings

    for name in ("classes", "leave_out"):
        options[name] = (options[name] or "").replace(",", " ").split()
    for setting in others:
        name, _, value = setting.partition("=")
        try:
            options[name] = json.loads(value)
        except ValueError:
            raise InputError(f"--set {setting}: what follows = is not JSON") from None
    options["name"] = options["name"] or (out and out.stem)
    check_model_path(out)
    validated(TrainingSettings, {**options, "start_from": start_from})
    for folder in options["pictures"]:
        read_pictures(folder)

    start()
    from searches.submit import submit_training

    owner = member(user)
    campaign = submit_training(owner, {**options, "start_from": stored_model(start_from)}, trusted=True)
    run_and_report(campaign, owner, out)


@click.command()
@click.argument("folder", type=FOLDER)
@model_option
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
def evaluate(folder: Path, model: str, as_json: bool) -> None:
    """Score a model on a folder of labelled pictures, counting each event once."""
    import json

    from workers.networks.pictures import read_pictures

    pictures = read_pictures(folder)
    start()
    from gwweb.commands.summary import aligned, headline
    from searches.bundles import find_bundle, open_bundle

    row = find_bundle(stored_model(model))
    bundle = open_bundle(row)
    click.echo(f"Scoring with model {row}", err=True)
    from workers.networks import evaluation
    from workers.networks.scorer import Scorer

    scores = evaluation.evaluate(Scorer(bundle), pictures)
    if as_json:
        click.echo(json.dumps({**scores.model_dump(), "model": row.sha256}))
        return
    rows = [
        (name, one.events, f"{one.recall:.1%}", "" if one.precision is None else f"{one.precision:.1%}")
        for name, one in scores.per_class.items()
    ]
    click.echo(
        "\n".join(
            [headline(scores).capitalize(), *aligned([("class", "events", "recall", "precision"), *rows])]
        )
    )
    for name, count in scores.unknown_classes.items():
        click.echo(f"Left out: {count} events of {name}, a class that the model does not have")
    if any(source.kind == "pictures" for source in bundle.manifest.trained_on.sources):
        click.echo("This model was trained on pictures too. If these are among them, the figures flatter it.")


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=EXISTING)
def models(files: tuple[Path, ...]) -> None:
    """List the stored models, after adding any FILE to them."""
    start()
    from gwweb.commands.summary import aligned
    from searches.bundles import available_bundles, default_bundle, register_bundle

    for file in files:
        register_bundle(file)
    shipped = default_bundle()
    rows = [
        (
            one.sha256[:12],
            one.name,
            one.manifest["recipe"],
            len(one.manifest["classes"]),
            "default" * (one == shipped),
        )
        for one in available_bundles()
    ]
    click.echo("\n".join(aligned([("hash", "name", "recipe", "classes", ""), *rows])))


COMMANDS = [train, evaluate, models]
