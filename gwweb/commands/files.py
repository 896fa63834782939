"""The files that commands read and write."""

import os
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from searches.formats import Rows, format_of
from searches.text_files import text_of
from workers.errors import InputError

if TYPE_CHECKING:
    from gwweb.accounts.models import User
    from searches.models import Campaign

table_option = click.option(
    "--out", type=click.Path(path_type=Path), metavar="FILE", help="Write the table: .csv, .json or .hdf5."
)
veto_option = click.option(
    "--veto",
    "vetoes",
    multiple=True,
    metavar="[IFO:]FILE",
    help="A list of GPS segments to leave out, for one detector or all. May be repeated.",
)


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return text_of(file, str(path))


def read_vetoes(arguments: Sequence[str], out: Path | None) -> list[dict[str, str]]:
    vetoes = []
    for argument in arguments:
        named = argument[2:3] == ":" and not Path(argument).exists()
        ifo, path = (argument[:2], Path(argument[3:]).expanduser()) if named else ("", Path(argument))
        vetoes.append({"name": path.name[:200], "ifo": ifo, "text": read_text(path)})
        if out and out.exists() and out.samefile(path):
            raise InputError(f"{out} is a veto list of this search; choose another name for the table")
    return vetoes


def check_table_path(out: Path | None, rows: Rows = "candidates") -> None:
    """Refuse a path that cannot be written, and one that would replace strain."""
    if out is None:
        return
    _check_writable(out)
    if format_of(out, rows) == "hdf5" and out.exists() and out.stat().st_size:
        import h5py

        if h5py.is_hdf5(out):
            with h5py.File(out) as existing:
                if list(existing) == [rows]:
                    return
        raise InputError(f"{out} exists and is not a table of {rows}; choose another name")


def check_model_path(out: Path | None) -> None:
    """Refuse a path that cannot be written, and one that would replace pictures."""
    from workers.networks.bundle import MANIFEST_NAME

    if out is None:
        return
    _check_writable(out)
    if out.suffix != ".npz":
        raise InputError(f"end the name of a model in .npz, unlike {out}")
    if out.exists() and not (zipfile.is_zipfile(out) and zipfile.Path(out, MANIFEST_NAME).exists()):
        raise InputError(f"{out} exists and is not a model; choose another name")


def check_output(campaign: "Campaign", out: Path | None) -> None:
    if campaign.kind == campaign.Kind.TRAINING:
        check_model_path(out)
    elif campaign.kind == campaign.Kind.INJECTION:
        check_table_path(out, "injections")
    elif out and campaign.box_is_closed:
        raise InputError(f"the box is closed; `gwweb open-box {campaign.pk} --out {out}` opens it for good")
    else:
        check_table_path(out)


def write_output(campaign: "Campaign", user: "User", out: Path) -> None:
    """A table of candidates or injections, or a training's model."""
    from searches.bundles import open_bundle
    from searches.export import write_table
    from searches.models import Candidate

    with _replacing(out) as file:
        if campaign.kind == campaign.Kind.TRAINING:
            assert campaign.bundle
            with open_bundle(campaign.bundle).path.open("rb") as model:
                shutil.copyfileobj(model, file)
        elif campaign.kind == campaign.Kind.INJECTION:
            from searches.injections.export import write_injections

            write_injections(campaign.injections.all(), file, format_of(out, "injections"), campaign=campaign)
        else:
            candidates = Candidate.objects.visible_to(user).filter(campaign=campaign).zero_lag().best_first()
            write_table(candidates, file, format_of(out), campaigns=[campaign])


def _check_writable(out: Path) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder; name a file to write")
    if not out.parent.is_dir():
        raise InputError(f"cannot write {out}: there is no folder {out.parent}")
    if out.exists() and not os.access(out, os.W_OK):
        raise InputError(f"cannot write {out}: it is read-only")
    try:
        _draft(out).touch()
        _draft(out).unlink()
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from error


@contextmanager
def _replacing(out: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all."""
    try:
        with _draft(out).open("w+b") as file:
            yield file
        _draft(out).replace(out.resolve())
    finally:
        _draft(out).unlink(missing_ok=True)


def _draft(out: Path) -> Path:
    return out.resolve().with_name(f".gwweb-{os.getpid()}.partial")
