"""From the options and files that a member supplied to the settings of an injection campaign."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.core.files import File

from searches.data_roots import allowed_path
from searches.injections.options import InjectionOptions, WaveformFile
from searches.options import validated
from searches.text_files import MAX_TEXT_BYTES
from workers.errors import InputError
from workers.injections.families import Tabulated, Waveform
from workers.injections.presets import PRESETS
from workers.injections.settings import Injection, InjectionSettings

LISTED_NOTES = 20
MAX_DISTINCT_WAVEFORMS = 20_000  # in a table; each is generated once before it is placed


class SuppliedFiles:
    """Finds a file by the name of an upload, which is copied to `folder`, or else by its path."""

    def __init__(self, uploads: Sequence[File], folder: Path, *, trusted: bool) -> None:
        self._uploads, self._folder, self._trusted = uploads, folder, trusted
        self._copies: dict[str, Path] = {}

    def path(self, name: str) -> Path:
        sent = [upload for upload in self._uploads if upload.name == name]
        if len(sent) > 1:
            raise InputError(f"two uploads are named {name}")
        if sent:
            return self._copies.get(name) or self._copy(name, sent[0])
        if self._trusted:
            return Path(name).expanduser().absolute()
        path = allowed_path(name)
        for inside in path.iterdir() if path.is_dir() else ():
            allowed_path(inside)  # it may be a link
        return path

    @property
    def unused(self) -> list[File]:
        return [upload for upload in self._uploads if upload.name not in self._copies]

    def _copy(self, name: str, upload: File) -> Path:
        if upload.size > MAX_TEXT_BYTES:
            raise InputError(f"{name} is over the limit of {MAX_TEXT_BYTES // 2**20} MB")
        copy = self._copies[name] = self._folder / str(len(self._copies)) / Path(name).name[-60:]
        copy.parent.mkdir()
        upload.seek(0)
        with copy.open("wb") as file:
            shutil.copyfileobj(upload, file)
        return copy


@dataclass(frozen=True)
class Supplied:
    settings: InjectionSettings
    table: Path | None
    notes: list[str]  # on what was left out


def read_supplied(asked: InjectionOptions, files: SuppliedFiles) -> Supplied:
    notes: list[str] = []
    tabulated = [waveform for file in asked.files for waveform in _read_file(file, files, notes)]
    values = asked.model_dump(include={"amplitude", "values", "count", "seed", "far"})
    table = files.path(asked.table) if asked.table else None
    if table:
        # A table may know a file's waveform by the name that a preset gives it.
        for preset in PRESETS.values():
            with suppress(InputError):
                tabulated += [
                    one for one in preset.with_files(tabulated)[0].waveforms if isinstance(one, Tabulated)
                ]
        values["listed"] = _read_table(table, tabulated)
    else:
        values["waveforms"] = _waveforms(asked, tabulated, notes)
        usual = {PRESETS[name].amplitude for name in asked.presets}
        if not asked.amplitude and len(usual) == 1 and not asked.waveforms:
            values["amplitude"] = usual.pop()
    if len(notes) > LISTED_NOTES:
        notes[LISTED_NOTES:] = [f"and {len(notes) - LISTED_NOTES} more files were left out"]
    return Supplied(validated(InjectionSettings, values), table, notes)


def _waveforms(asked: InjectionOptions, tabulated: list[Tabulated], notes: list[str]) -> tuple[Waveform, ...]:
    """Each once. A preset that consists of files takes its own from among them, and the rest are not used."""
    waveforms: list[Waveform] = []
    for name in asked.presets:
        preset, missing = PRESETS[name].with_files(tabulated)
        waveforms += preset.waveforms
        if missing:
            notes.insert(0, f"{name} goes without {', '.join(missing)}: no file is named after them")
    waveforms += asked.waveforms
    if not any(PRESETS[name].models for name in asked.presets):
        waveforms += tabulated
    return tuple(dict.fromkeys(waveforms))


def _read_file(file: WaveformFile, files: SuppliedFiles, notes: list[str]) -> list[Tabulated]:
    from workers.injections.uploads import read_waveform_folder, read_waveforms

    path = files.path(file.file)
    if not path.is_dir():
        return read_waveforms(path, file, name=Path(file.file).name)
    found, problems = read_waveform_folder(path, file)
    if not found:
        raise InputError(f"{file.file} holds no waveform{f' ({problems[0]})' if problems else ''}")
    notes += problems
    return found


def _read_table(path: Path, tabulated: list[Tabulated]) -> tuple[Injection, ...]:
    from workers.injections.tables import MAX_BYTES, read_injections

    if not path.is_file():
        raise InputError(f"{path.name} is not a file")
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        listed = read_injections(data, files=tabulated)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    if len({one.waveform for one in listed}) > MAX_DISTINCT_WAVEFORMS:
        raise InputError(f"{path.name} has over {MAX_DISTINCT_WAVEFORMS:,} different waveforms; split it")
    return listed
