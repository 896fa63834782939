"""Starting injection campaigns. `trusted` means what it does in `searches.submit`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet

from gwweb.accounts.models import User
from searches.injections.checks import InjectionPlan, plan_injections
from searches.injections.exposure import check_injectable
from searches.injections.options import InjectionOptions
from searches.injections.stored import stored_injection, stored_settings
from searches.injections.supplied import Supplied, SuppliedFiles, read_supplied
from searches.models import Campaign, Stage, Unit, Upload, Visitor
from searches.options import validated
from searches.sources import store_upload
from searches.submit import PlannedSearch, create_campaign, planned_search, staged_files
from searches.version import code_version
from searches.waking import wake_after_commit
from workers.errors import InputError
from workers.injections.families import Tabulated

_FROM_THE_SEARCH = ("source", "bundle", "simulated", "ifos", "start", "end", "training_overlap")


@dataclass(frozen=True)
class _Checked:
    asked: InjectionOptions
    supplied: Supplied
    search: Campaign
    new_search: PlannedSearch | None
    plan: InjectionPlan


def injectable(user: Visitor) -> QuerySet[Campaign]:
    """The searches that are worth offering. Submitting still checks the one that is chosen."""
    searches = Campaign.objects.visible_to(user).filter(
        kind=Campaign.Kind.SEARCH, settings__slides=True, ifos__contains=","
    )
    return searches.exclude(state__in=Campaign.RESUMABLE).exclude(pk__in=Campaign.objects.closed())


@contextmanager
def preview_injections(
    owner: User, options: Mapping[str, Any], *, uploads: Sequence[File] = (), trusted: bool = False
) -> Iterator[InjectionPlan]:
    """Every check of `submit_injections`, keeping nothing. Uploaded waveforms last for the block."""
    with staged_files(keep=False) as staged, _checked(owner, options, uploads, staged, trusted) as checked:
        yield checked.plan


def submit_injections(
    owner: User,
    options: Mapping[str, Any],
    *,
    uploads: Sequence[File] = (),
    trusted: bool = False,
    on_plan: Callable[[InjectionPlan], None] = lambda plan: None,
) -> Campaign:
    """Queue injections, and any search that they need. `options` are the fields of `InjectionOptions`."""
    with staged_files() as staged, _checked(owner, options, uploads, staged, trusted) as checked:
        asked, settings, search = checked.asked, checked.plan.settings, checked.search
        on_plan(checked.plan)
        files = _store_files(checked.supplied, staged)
        table = checked.supplied.table and checked.supplied.table.name
        first = Unit(stage=Stage.DRAW, job={"listed": list(map(stored_injection, settings.listed))})
        with transaction.atomic():
            if checked.new_search:
                checked.new_search.create()
            campaign = Campaign(
                name=asked.name or f"{_described(checked)[:120]} into {search.name}"[:200],
                kind=Campaign.Kind.INJECTION,
                stage=Stage.DRAW,
                owner=owner,
                search=search,
                started_search=bool(checked.new_search),
                settings={**stored_settings(settings), "presets": list(asked.presets), "table": table},
                problems=checked.plan.warnings,
                code_version=code_version(),
                **{name: getattr(search, name) for name in _FROM_THE_SEARCH},
            )
            create_campaign(campaign, [first], files)
    if not trusted:
        wake_after_commit()
    return campaign


@contextmanager
def _checked(
    owner: User, options: Mapping[str, Any], uploads: Sequence[File], staged: list[str], trusted: bool
) -> Iterator[_Checked]:
    asked = validated(InjectionOptions, options)
    with TemporaryDirectory() as folder:
        files = SuppliedFiles(uploads, Path(folder), trusted=trusted)
        supplied, new = read_supplied(asked, files), None
        if asked.new_search:
            new = planned_search(owner, asked.new_search, files.unused, staged, trusted=trusted)
        elif files.unused:
            raise InputError(f"{files.unused[0].name} was sent, but as neither a waveform file nor the table")
        search = (
            new.campaign if new else Campaign.objects.visible_to(owner).filter(pk=asked.search or 0).first()
        )
        if search is None:
            raise InputError(f"there is no campaign {asked.search}")
        check_injectable(search)
        plan = plan_injections(supplied.settings, search, new.plan if new else None, supplied.notes)
        yield _Checked(asked, supplied, search, new, plan)


def _store_files(supplied: Supplied, staged: list[str]) -> list[Upload]:
    """The campaign's own copies, so that it can be resumed and shown whatever becomes of the originals."""
    waveforms = supplied.settings.injected_waveforms
    paths = {one.sha256: Path(one.path) for one in waveforms if isinstance(one, Tabulated)}
    if supplied.table:
        paths[""] = supplied.table
    rows = []
    for sha256, path in paths.items():
        with path.open("rb") as file:
            staged.append(store_upload(File(file)))
        rows.append(Upload(file=staged[-1], sha256=sha256))
    return rows


def _described(checked: _Checked) -> str:
    asked, waveforms = checked.asked, checked.plan.settings.waveforms
    if checked.supplied.table:
        return checked.supplied.table.name
    if len(waveforms) == 1:
        return waveforms[0].label
    return (
        ", ".join(asked.presets) if asked.presets and not asked.waveforms else f"{len(waveforms)} waveforms"
    )
