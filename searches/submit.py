"""Starting campaigns. Forms, the API and the commands all come through here.

`trusted` is for the command line, whose user may read any file that the process can. Such a caller runs
the campaign itself, so no worker is woken.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import transaction

from gwweb.accounts.models import User
from searches import storage
from searches.bundles import find_bundle, open_bundle
from searches.data_roots import allowed_path
from searches.models import Campaign, ModelBundle, Span, Stage, Unit, Upload, VetoList
from searches.options import RankingOptions, SearchOptions, VetoText, validated
from searches.schedule import advance
from searches.segments import as_pairs, joined
from searches.sources import describe_files, find_files, store_upload, stored_job
from searches.version import code_version
from searches.waking import wake_after_commit
from workers.errors import InputError
from workers.networks.settings import TrainingSettings
from workers.strain.spec import FileSpec, Plan
from workers.strain.vetoes import read_segment_list

LISTED_PROBLEMS = 200


@dataclass(frozen=True)
class PlannedSearch:
    """A search that has passed its checks, and is not yet in the database."""

    campaign: Campaign
    plan: Plan
    tables: tuple[Sequence[Any], ...]

    def create(self) -> Campaign:
        create_campaign(self.campaign, *self.tables)
        return self.campaign


def submit_search(
    owner: User, options: Mapping[str, Any], *, uploads: Sequence[File] = (), trusted: bool = False
) -> Campaign:
    """Check and plan a search, and queue its units. `options` are the fields of `SearchOptions`."""
    asked = validated(SearchOptions, options)
    with staged_files() as staged:
        campaign = planned_search(owner, asked, uploads, staged, trusted=trusted).create()
    if not trusted:
        wake_after_commit()
    return campaign


@contextmanager
def staged_files(*, keep: bool = True) -> Iterator[list[str]]:
    """A list for the names of the files stored for a new campaign. They are deleted if it is refused."""
    staged: list[str] = []
    try:
        yield staged
        if keep:
            staged = []
    except storage.StorageError as error:
        raise InputError(str(error)) from error
    finally:
        for name in staged:
            storage.delete(name)


def planned_search(
    owner: User, asked: SearchOptions, sent: Sequence[File], staged: list[str], *, trusted: bool
) -> PlannedSearch:
    from workers.strain.plan import plan_search

    if asked.simulation and (asked.paths or sent):
        raise InputError("search either files or simulated data, not both")
    if not (asked.simulation or asked.paths or sent):
        raise InputError("there is nothing to search: give strain files, a folder or a simulation")
    already = len(staged)
    staged.extend(store_upload(upload) for upload in sent)
    uploads = staged[already:]
    settings = asked.search_settings()
    veto_lists = _read_vetoes(asked.vetoes)
    bundle = find_bundle(asked.model)
    source, problems = (
        (asked.simulation, []) if asked.simulation else find_files(asked, uploads, trusted=trusted)
    )
    try:
        plan = plan_search(source, settings.selection)
    except InputError as error:
        # A file that could not be read is the likeliest reason that too little is left.
        raise InputError(f"{error} (left out: {problems[0]})" if problems else str(error)) from error
    problems += plan.problems
    if len(problems) > LISTED_PROBLEMS:
        problems[LISTED_PROBLEMS:] = [f"and {len(problems) - LISTED_PROBLEMS} more"]
    if isinstance(source, FileSpec):
        described = describe_files(source, asked, uploads)
        name = ", ".join(Path(path).name or path for path in described["paths"][:2])
    else:
        described = source.model_dump(mode="json")
        name = f"Simulated {source.curve} noise, seed {source.seed}"
    campaign = Campaign(
        name=asked.name or name[:200],
        owner=owner,
        source=described,
        settings=settings.model_dump(mode="json"),
        bundle=bundle,
        code_version=code_version(),
        simulated=plan.simulated,
        ifos=",".join(plan.ifos),
        start=min(job.start for job in plan.jobs),
        end=max(job.end for job in plan.jobs),
        problems=problems,
        training_overlap=_training_overlap(plan, bundle),
        blind=asked.blind,
    )
    units = [
        Unit(
            stage=Stage.SCAN,
            index=index,
            start=job.start,
            end=job.end,
            job=stored_job(job, uploads),
            weight=job.seconds,
        )
        for index, job in enumerate(sorted(plan.jobs, key=lambda job: job.start))
    ]
    campaign.problems += _idle_vetoes(campaign, veto_lists)
    skipped = [Span.of_skip(skip, Span.Status.SKIPPED) for skip in plan.skips]
    return PlannedSearch(campaign, plan, (units, skipped, veto_lists, [Upload(file=one) for one in uploads]))


def rank_again(
    campaign: Campaign,
    user: User,
    *,
    vetoes: Sequence[Mapping[str, str]] = (),
    name: str = "",
    trusted: bool = False,
) -> Campaign:
    """A new campaign that ranks a finished search's scans with its vetoes and these. No strain is read."""
    asked = validated(RankingOptions, {"name": name, "vetoes": vetoes})
    campaign.refresh_from_db()
    if campaign.kind != Campaign.Kind.SEARCH or not campaign.is_finished:
        raise InputError("only a finished search can be ranked again")
    if campaign.box_is_closed and user.pk != campaign.owner_id:
        raise PermissionDenied("only its owner can rank a closed box again, since the copy could be opened")
    if not asked.vetoes:
        raise InputError("give a veto list: without a new one the ranking would be the same")
    same = "source settings bundle_id simulated ifos start end training_overlap"
    child = Campaign(
        name=asked.name or f"{campaign.name[:180]}, ranked again",
        owner=user,
        parent=campaign,
        code_version=code_version(),
        blind=campaign.box_is_closed,
        **{field: getattr(campaign, field) for field in same.split()},
    )
    veto_lists = _read_vetoes(asked.vetoes)
    child.problems = campaign.problems + _idle_vetoes(campaign, veto_lists)
    create_campaign(
        child,
        list(campaign.units.filter(stage=Stage.SCAN)),
        list(campaign.spans.filter(status__in=[Span.Status.ANALYSED, Span.Status.SKIPPED])),
        [*campaign.veto_lists.all(), *veto_lists],
        list(campaign.uploads.all()),
    )
    if not trusted:
        wake_after_commit()
    return child


def submit_training(owner: User, options: Mapping[str, Any], *, trusted: bool = False) -> Campaign:
    """Queue a training. `options` are the fields of `TrainingSettings`; `start_from` names a stored model."""
    parent = find_bundle(str(options["start_from"])) if options.get("start_from") else None
    settings = validated(TrainingSettings, {**options, "start_from": parent and open_bundle(parent).path})
    locate = _existing if trusted else allowed_path
    located: dict[str, Any] = {
        field: tuple(map(locate, getattr(settings, field)))
        for field in ("pictures", "tables", "strain", "noise")
    }
    if isinstance(settings.weights, Path):
        located["weights"] = locate(settings.weights)
    stored = settings.model_copy(update=located).model_dump(mode="json")
    campaign = Campaign(
        name=settings.name,
        kind=Campaign.Kind.TRAINING,
        stage=Stage.TRAIN,
        owner=owner,
        settings={**stored, "start_from": parent and parent.sha256},
        code_version=code_version(),
    )
    create_campaign(campaign, [Unit(stage=Stage.TRAIN)])
    if not trusted:
        wake_after_commit()
    return campaign


@transaction.atomic
def create_campaign(campaign: Campaign, *tables: Sequence[Any]) -> None:
    """Save a new campaign with these rows as its own. Rows of another campaign are copied."""
    campaign.save()
    for rows in filter(None, tables):
        for row in rows:
            row.pk, row.campaign = None, campaign
        type(rows[0]).objects.bulk_create(rows, batch_size=500)
    advance(campaign)


def _read_vetoes(vetoes: Iterable[VetoText]) -> list[VetoList]:
    lists = []
    for veto in vetoes:
        try:
            segments = as_pairs(joined(read_segment_list(veto.text)))
        except InputError as error:
            raise InputError(f"{veto.name}: {error}") from error
        lists.append(VetoList(name=veto.name, ifo=veto.ifo, segments=segments))
    return lists


def _idle_vetoes(campaign: Campaign, lists: Iterable[VetoList]) -> list[str]:
    """A list for the wrong run or detector would otherwise pass for one that was applied."""
    return [
        f"{veto.name}: none of its segments meets this search's detectors and times"
        for veto in lists
        if veto.ifo not in campaign.ifos
        or not any(start < campaign.end and end > campaign.start for start, end in veto.segments)
    ]


def _training_overlap(plan: Plan, bundle: ModelBundle) -> float:
    if plan.simulated:
        return 0
    return sum(
        abs(joined(trained) & joined(span for job in plan.jobs for span in job.spans.get(ifo, ())))
        for ifo, trained in bundle.manifest["trained_on"]["segments"].items()
    )


def _existing(path: str | Path) -> Path:
    if not Path(path).expanduser().exists():
        raise InputError(f"{path} does not exist")
    return Path(path).expanduser().resolve()
