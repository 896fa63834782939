"""Divide the supplied strain into scan jobs, and give a reason for every second that is in none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, pairwise

from igwn_segments import segmentlist

from workers.errors import InputError
from workers.strain.overlaps import Conflict, cropped, mixed_releases, touching, without_overlaps
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spans import as_tuples, clip, union
from workers.strain.spec import (
    CHUNK_SECONDS,
    EDGE_SECONDS,
    IFOS,
    MAX_GPS,
    MIN_STRETCH_SECONDS,
    UNIT_SECONDS,
    USUAL_FLAGS,
    DataSelection,
    FileSpec,
    Plan,
    Reason,
    ScanJob,
    Skip,
    Span,
    StrainFile,
)


@dataclass
class _Detector:
    """One detector's seconds, as they move from `remaining` to `skips`."""

    ifo: str
    remaining: segmentlist
    files: list[StrainFile] = field(default_factory=list)  # sorted and disjoint
    stretches: list[Span] = field(default_factory=list)  # unbroken data, also outside the requested span
    skips: list[Skip] = field(default_factory=list)

    def skip(self, spans: Iterable[Span], reason: str) -> None:
        lost = self.remaining & union(spans)
        self.remaining -= lost
        self.skips += [Skip(ifo=self.ifo, start=start, end=end, reason=str(reason)) for start, end in lost]

    def keep(self, spans: Iterable[Span], reason: str) -> None:
        self.skip(self.remaining - union(spans), reason)


def plan_search(source: FileSpec | SimulatedSpec, selection: DataSelection) -> Plan:
    """Plan a search. No strain is read, except to compare files that overlap.

    Raises InputError, with the cause, if nothing can be searched.
    """
    detectors = _supplied(source)
    ifos, problems = _chosen_detectors(source, selection)
    chosen = [detectors[ifo] for ifo in ifos]
    requested = (selection.start or 0, MAX_GPS if selection.end is None else selection.end)
    for detector in detectors.values():
        if detector.ifo not in (selection.ifos or IFOS):
            detector.keep([], Reason.NOT_SELECTED)
    supplied = union(span for detector in chosen for span in detector.remaining)
    for detector in detectors.values():
        detector.keep([requested], Reason.OUTSIDE)
    if not any(detector.remaining for detector in chosen):
        raise InputError(f"the requested span holds no data; the data {_describe(supplied)}")

    conflicts: list[Conflict] = []
    if isinstance(source, FileSpec):
        _check_flag_names(source, selection)
        conflicts = _use_files(source, detectors, ifos, requested, selection.require)
    else:
        for detector in chosen:
            detector.stretches = [(source.start, source.end)]
    for detector in chosen:
        detector.stretches = [
            (start, end) for start, end in detector.stretches if end - start >= MIN_STRETCH_SECONDS
        ]
        detector.keep(detector.stretches, Reason.TOO_SHORT)
        inner = [(start + EDGE_SECONDS, end - EDGE_SECONDS) for start, end in detector.stretches]
        detector.keep(inner, Reason.FILTER_EDGE)
    if len(chosen) > 1 and not selection.include_single:
        paired = [span for one, other in combinations(chosen, 2) for span in one.remaining & other.remaining]
        for detector in chosen:
            detector.keep(paired, Reason.ALONE)

    jobs = tuple(_jobs(source, selection, chosen))
    if not jobs:
        cause = conflicts[0].message if conflicts else _why_nothing(chosen)
        if any(skip.reason == Reason.ALONE for each in chosen for skip in each.skips):
            cause += ". Include single-detector time to search what each detector has alone"
        raise InputError(cause)
    skips = sorted(
        (skip for each in detectors.values() for skip in each.skips), key=lambda s: (s.start, s.ifo)
    )
    return Plan(
        jobs=jobs,
        skips=tuple(skips),
        problems=tuple(dict.fromkeys([*problems, *(conflict.message for conflict in conflicts)])),
        ifos=ifos,
        simulated=isinstance(source, SimulatedSpec),
    )


def _supplied(source: FileSpec | SimulatedSpec) -> dict[str, _Detector]:
    if isinstance(source, SimulatedSpec):
        return {ifo: _Detector(ifo, union([(source.start, source.end)])) for ifo in source.ifos}
    spans = defaultdict(list)
    parts: list[StrainFile | Skip] = [*source.files, *source.left_out]
    for part in parts:
        spans[part.ifo].append((part.start, part.end))
    return {ifo: _Detector(ifo, union(spans[ifo])) for ifo in spans}


def _chosen_detectors(
    source: FileSpec | SimulatedSpec, selection: DataSelection
) -> tuple[tuple[str, ...], list[str]]:
    held = source.ifos if isinstance(source, SimulatedSpec) else {file.ifo for file in source.files}
    found = [ifo for ifo in IFOS if ifo in held]
    if not found:
        raise InputError("there is no strain to search")
    ifos = tuple(ifo for ifo in found if ifo in (selection.ifos or IFOS))
    missing = [ifo for ifo in selection.ifos if ifo not in found]
    if not missing:
        return ifos, []
    problem = f"there is no usable {' or '.join(missing)} data, only {' and '.join(found)}"
    if len(ifos) < (1 if selection.include_single else 2):
        raise InputError(problem)
    return ifos, [problem]


def _check_flag_names(source: FileSpec, selection: DataSelection) -> None:
    """A misspelt flag would otherwise pass everything, just as a file without masks does."""
    held = {flag for file in source.files for flag in file.failed}
    for flag in (*selection.require, *selection.veto):
        if flag not in held and flag not in USUAL_FLAGS:
            known = f"; they have {', '.join(sorted(held))}" if held else ""
            raise InputError(f"none of the files has a quality flag named {flag}{known}")


def _use_files(
    source: FileSpec,
    detectors: dict[str, _Detector],
    ifos: tuple[str, ...],
    requested: Span,
    require: tuple[str, ...],
) -> list[Conflict]:
    """Give the detectors their files and stretches, and skip what is unreadable, in conflict or flagged."""
    start, end = requested[0] - CHUNK_SECONDS, requested[1] + CHUNK_SECONDS
    conflicts = []
    for ifo in ifos:
        near = [file for file in source.files if file.ifo == ifo and file.start < end and file.end > start]
        detectors[ifo].files, differing = without_overlaps(cropped(file, start, end) for file in near)
        conflicts += differing
    conflicts += mixed_releases({ifo: detectors[ifo].files for ifo in ifos})

    for ifo, detector in detectors.items():
        good = union((file.start, file.end) for file in detector.files)
        _skip_left_out(detector, [skip for skip in source.left_out if skip.ifo == ifo], as_tuples(good))
        losses = {
            Reason.TWO_RELEASES.value: [(each.start, each.end) for each in conflicts if ifo in each.ifos]
        }
        for flag in (
            "DATA",
            *require,
        ):  # there is nothing to analyse without DATA, whether it is named or not
            reason = Reason.NO_DATA.value if flag == "DATA" else f"failed {flag}"
            losses[reason] = [span for file in detector.files for span in file.failed.get(flag, ())]
        for reason, spans in losses.items():
            detector.skip(spans, reason)
            good -= union(spans)
        # Joining different releases or rates would make a step, and that would look like a signal.
        breaks = [after.start for before, after in pairwise(detector.files) if not _joins(before, after)]
        detector.stretches = [span for a, b in pairwise([0, *breaks, MAX_GPS]) for span in clip(good, a, b)]
    return [each for each in conflicts if each.start < requested[1] and each.end > requested[0]]


def _joins(before: StrainFile, after: StrainFile) -> bool:
    return before.rate == after.rate and len({before.release, after.release} - {""}) < 2


def _skip_left_out(detector: _Detector, left_out: list[Skip], covered: tuple[Span, ...]) -> None:
    """Skip the seconds that only unusable files hold, each under the first of those."""
    lost = as_tuples(detector.remaining - union(covered))
    detector.remaining -= union(lost)
    done = 0
    for skip in sorted(left_out, key=lambda skip: skip.start):
        if skip.end > done:
            spans = clip(lost, max(done, skip.start), skip.end)
            detector.skips += [skip.model_copy(update={"start": start, "end": end}) for start, end in spans]
            done = skip.end


def _jobs(
    source: FileSpec | SimulatedSpec, selection: DataSelection, chosen: list[_Detector]
) -> Iterator[ScanJob]:
    cuts: set[int] = set()
    for detector in chosen:
        for start, end in detector.remaining:
            cuts.update(range(start - start % UNIT_SECONDS, end + UNIT_SECONDS, UNIT_SECONDS))
        cuts.update(after.start for before, after in pairwise(detector.files) if before.rate != after.rate)
    for cut, next_cut in pairwise(sorted(cuts)):
        spans = {each.ifo: within for each in chosen if (within := clip(each.remaining, cut, next_cut))}
        if not spans:
            continue
        stretches = {}
        files: list[StrainFile] = []
        for detector in chosen:
            if own := spans.get(detector.ifo):
                near = clip(detector.stretches, own[0][0] - CHUNK_SECONDS, own[-1][1] + CHUNK_SECONDS)
                used = stretches[detector.ifo] = tuple(stretch for stretch in near if clip(own, *stretch))
                indices = sorted({index for stretch in used for index in touching(detector.files, *stretch)})
                files += [cropped(detector.files[index], used[0][0], used[-1][1]) for index in indices]
        yield ScanJob(
            start=min(own[0][0] for own in spans.values()),
            end=max(own[-1][1] for own in spans.values()),
            source=FileSpec(files=tuple(files)) if isinstance(source, FileSpec) else source,
            ifos=tuple(spans),
            selection=selection,
            spans=spans,
            stretches=stretches,
        )


def _describe(spans: segmentlist) -> str:
    pieces = f" in {len(spans)} stretches" if len(spans) > 1 else ""
    return f"covers GPS {spans[0][0]} to {spans[-1][1]}{pieces}"


def _why_nothing(chosen: list[_Detector]) -> str:
    alone = {each.ifo: [skip for skip in each.skips if skip.reason == Reason.ALONE] for each in chosen}
    if sum(map(bool, alone.values())) > 1:
        covers = [
            f"{each.ifo} {_describe(union(each.stretches))}"
            for each in chosen
            if each.stretches and alone[each.ifo]
        ]
        return f"the detectors do not overlap: {', '.join(covers)}"
    detector = next(each for each in chosen if not alone[each.ifo])
    lost: dict[str, list[int]] = defaultdict(list)
    for skip in detector.skips:
        if skip.reason != Reason.OUTSIDE:
            lost[skip.reason].append(skip.end - skip.start)
    if not lost:
        return f"the detectors do not overlap: {detector.ifo} has no data in the requested span"
    if set(lost) == {Reason.TOO_SHORT}:
        lengths = f"{max(lost[Reason.TOO_SHORT])} s unbroken, and a search needs {MIN_STRETCH_SECONDS} s"
        return f"the {detector.ifo} data is too short: {lengths}"
    causes = sorted(lost, key=lambda reason: -sum(lost[reason]))[:3]
    return f"no {detector.ifo} data can be searched: " + ", ".join(
        f"{why} ({sum(lost[why])} s)" for why in causes
    )
