"""Mixing pictures, labelled times and simulated glitches into one training set."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from igwn_segments import segment, segmentlist

from workers.errors import InputError
from workers.networks.bundle import load_bundle
from workers.networks.events import Events, Part
from workers.networks.label_table import read_label_tables
from workers.networks.manifest import TrainedOn, TrainingSource
from workers.networks.pictures import read_pictures
from workers.networks.progress import Reporter
from workers.networks.real_noise import RealNoise
from workers.networks.recipes import RECIPES
from workers.networks.settings import TrainingSettings
from workers.networks.simulated_set import simulated_events
from workers.networks.table_set import table_events
from workers.spectrograms.settings import ViewSettings
from workers.strain.files import find_strain
from workers.waveforms.glitches.classes import GLITCH_CLASSES

MAX_PICTURE_BYTES = 16 * 2**30


def training_views(settings: TrainingSettings) -> ViewSettings:
    """Those asked for, or the recipe's; a network that is fine-tuned keeps its own."""
    if settings.start_from is None:
        return settings.views or RECIPES[settings.recipe].views
    parent = load_bundle(settings.start_from).manifest
    if parent.recipe != settings.recipe or settings.views not in (None, parent.views):
        raise InputError(
            f"to start from {settings.start_from.name}, keep its views and its {parent.recipe} recipe"
        )
    return parent.views


def gather_events(
    settings: TrainingSettings, *, checkpoints: Path, report: Reporter
) -> tuple[Events, TrainedOn]:
    """All the events of the wanted classes, and the record of where they came from.

    The user's files are read first, so that a bad one is reported before anything is simulated.
    """
    views = training_views(settings)
    sets: list[Events] = []
    sources: list[TrainingSource] = []
    spans: list[tuple[str, int, int]] = []
    offered = set(GLITCH_CLASSES if settings.simulated_events else ())

    def wanted(name: str) -> bool:
        return name not in settings.leave_out and (name in settings.classes or not settings.classes)

    def add(events: Events, source: TrainingSource) -> None:
        offered.update(events.counts())
        sets.append(events[np.isin(events.labels, list(filter(wanted, events.counts())))])
        sources.append(source.model_copy(update={"events": sets[-1].counts()}))

    if settings.start_from:
        parent = load_bundle(settings.start_from)
        described = f"{parent.manifest.name} ({parent.sha256[:12]})"
        sources.append(TrainingSource(kind="bundle", description=described))
        spans += [(ifo, *span) for ifo, each in parent.manifest.trained_on.segments.items() for span in each]
    for folder in settings.pictures:
        report("pictures", 0, "Reading pictures")
        redrawn = read_pictures(folder).redrawn(views)
        add(redrawn, TrainingSource(kind="pictures", description="/".join(folder.resolve().parts[-2:])))
    if settings.tables:
        times = read_label_tables(settings.tables, [*GLITCH_CLASSES, *offered])
        strain = find_strain(settings.strain)[0]
        drawn = table_events(times, strain, views, seed=settings.seed, checkpoints=checkpoints, report=report)
        described = ", ".join(table.name for table in settings.tables)
        add(drawn.events, TrainingSource(kind="table", description=described, missing=drawn.missing))
        spans += drawn.spans
    if strangers := sorted({*settings.classes, *settings.leave_out} - offered):
        raise InputError(f"there is no class {strangers[0]} in the training data")

    if names := [name for name in GLITCH_CLASSES if settings.simulated_events and wanted(name)]:
        if len(names) * settings.simulated_events * 2 * views.rows * views.columns > MAX_PICTURE_BYTES:
            raise InputError(f"that many simulated pictures would take over {MAX_PICTURE_BYTES >> 30} GiB")
        noise = RealNoise(settings.noise)
        made = simulated_events(names, settings, views, noise, checkpoints=checkpoints, report=report)
        add(made, TrainingSource(kind="simulator", description=f"Glitch simulator, seed {settings.seed}"))
        if settings.noise:
            described = ", ".join(path.name for path in settings.noise)
            sources.append(TrainingSource(kind="noise", description=described))
            spans += noise.spans

    events = _usable(Events.concatenate(sets)) if sets else None
    if events is None or len(events.counts()) < 2:
        raise InputError("training needs events of at least two classes")
    sizes = {part.name.lower(): int((events.parts == part).sum()) for part in Part}
    if not sizes["validation"] or sizes["train"] < 4:
        raise InputError(f"{len(events)} events are too few to keep a tenth for validation")
    return events, TrainedOn(sources=tuple(sources), segments=_coalesced(spans), events=sizes)


def _usable(events: Events) -> Events:
    """Without the classes whose every event was held out."""
    return events[np.isin(events.labels, events.labels[events.parts == Part.TRAIN])]


def _coalesced(spans: list[tuple[str, int, int]]) -> dict[str, tuple[tuple[int, int], ...]]:
    by_ifo: dict[str, segmentlist] = defaultdict(segmentlist)
    for ifo, start, end in spans:
        by_ifo[ifo].append(segment(start, end))
    return {ifo: tuple((start, end) for start, end in by_ifo[ifo].coalesce()) for ifo in sorted(by_ifo)}
