from collections import Counter
from itertools import pairwise

import h5py
import numpy as np
import pytest

from tests.strain_files import white_noise, write_gwosc_hdf5, write_gwosc_text
from workers.strain import files
from workers.strain.chunks import Chunk, chunk_around, iter_chunks
from workers.strain.excerpts import chunk_at, read_strain
from workers.strain.files import find_strain
from workers.strain.plan import plan_search
from workers.strain.simulated import read_simulated
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spec import DataSelection, ScanJob, Skip

T = 4096 * 300_000
RATE = 1024


def jobs_of(folder):
    return plan_search(find_strain([folder])[0], DataSelection()).jobs


def outline(job):
    return [
        (item.start - T, item.end - T, item.reason)
        if isinstance(item, Skip)
        else (item.start - T, item.valid_start - T, item.valid_end - T, item.end - T)
        for item in iter_chunks(job, "H1")
    ]


def skipped(job):
    return [item for item in outline(job) if len(item) == 3]


def job_with(folder, edits, duration=200):
    samples = white_noise("H1", T, duration, RATE)
    for start, end, value in edits:
        samples[round(start * RATE) : round(end * RATE)] = value
    write_gwosc_hdf5(folder, "H1", T, samples=samples, rate=RATE, quality=False)
    return jobs_of(folder)[0]


@pytest.mark.parametrize(
    ("duration", "expected"),
    [
        (7, [(0, 1, 6, 7)]),
        (64, [(0, 1, 63, 64)]),
        (65, [(0, 1, 60, 64), (1, 60, 64, 65)]),
        (150, [(0, 1, 60, 64), (56, 60, 116, 120), (86, 116, 149, 150)]),
    ],
)
def test_chunks_are_64_s_where_the_stretch_allows(tmp_path, duration, expected):
    assert outline(job_with(tmp_path, [], duration)) == expected


def test_chunks_reach_across_files_and_units(tmp_path):
    write_gwosc_hdf5(tmp_path, "H1", T - 100, 100, rate=RATE)
    write_gwosc_text(tmp_path, "H1", T, 100, rate=RATE)
    before, after = jobs_of(tmp_path)
    for chunk in (chunk_around(before, "H1", T - 0.01), chunk_around(after, "H1", T)):
        assert chunk.start <= T - 4 and chunk.end >= T + 4
        np.testing.assert_array_equal(chunk.samples, white_noise("H1", chunk.start, 64, RATE))
    assert chunk_around(before, "H1", T) is None and chunk_around(before, "L1", T - 1) is None


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e300])
def test_one_bad_sample_costs_its_second_and_two_edges(tmp_path, value):
    job = job_with(tmp_path, [(100.5, 100.501, value)])
    assert skipped(job) == [(99, 100, "filter edge"), (100, 101, "no data"), (101, 102, "filter edge")]


def test_zeros_are_gone_round_with_the_seconds_that_they_reach_into(tmp_path):
    job = job_with(tmp_path, [(50.3, 130.7, 0.0), (135, 140, 3e-21)])
    assert skipped(job) == [
        (49, 50, "filter edge"),
        (50, 131, "constant data"),
        (131, 135, "too short"),
        (135, 140, "constant data"),
        (140, 141, "filter edge"),
    ]


def test_a_short_gate_costs_nothing(tmp_path):
    assert outline(job_with(tmp_path, [(2.5, 3.7, 0.0)], 7)) == [(0, 1, 6, 7)]


def test_damage_within_an_hdf5_file_costs_only_those_seconds(tmp_path):
    path = write_gwosc_hdf5(tmp_path, "H1", T, 100, rate=RATE, compression="gzip")
    with h5py.File(path) as file:
        offset = file["strain/Strain"].id.get_chunk_info(40).byte_offset
    with path.open("r+b") as file:
        file.seek(offset + 100)
        file.write(bytes(100))
    reason = f"unreadable file {path.name}: it is a damaged HDF5 file"
    assert skipped(jobs_of(tmp_path)[0]) == [
        (39, 40, "filter edge"),
        (40, 41, reason),
        (41, 42, "filter edge"),
    ]


def test_a_long_text_that_is_truncated_keeps_its_beginning(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_CHECKED_SAMPLES", 0)
    path = write_gwosc_text(tmp_path, "H1", T, 100, rate=RATE)
    path.write_bytes(path.read_bytes()[:-200_000])
    chunk, _, (start, end, reason) = outline(jobs_of(tmp_path)[0])
    assert chunk[:2] == (0, 1) and 40 < start < 90 and end == 99 and "truncated" in reason


@pytest.mark.parametrize(("spoil", "cause"), [("unlink", "no such file"), ("replace", "replaced after")])
def test_a_file_spoilt_after_planning_costs_only_its_own_seconds(tmp_path, spoil, cause):
    paths = [write_gwosc_hdf5(tmp_path, "H1", T + start, 30, rate=RATE) for start in (0, 30, 60)]
    (job,) = jobs_of(tmp_path)
    paths[1].unlink() if spoil == "unlink" else paths[1].write_text("<html>")
    _, (start, end, reason), _ = skipped(job)
    assert (start, end) == (30, 60) and cause in reason and paths[1].name in reason


def test_changing_a_chunk_does_not_change_the_next(tmp_path):
    for chunk in iter_chunks(job_with(tmp_path, []), "H1"):
        np.testing.assert_array_equal(chunk.samples, white_noise("H1", chunk.start, 64, RATE))
        chunk.samples[:] = 0


def test_simulated_chunks_and_excerpts():
    spec = SimulatedSpec(start=T, duration=130, rate=RATE)
    chunks = list(iter_chunks(plan_search(spec, DataSelection()).jobs[0], "L1"))
    assert len(chunks) == 3
    for chunk in (*chunks, chunk_at(spec, "L1", T + 70)):
        np.testing.assert_array_equal(chunk.samples, read_simulated(spec, "L1", chunk.start, chunk.end))
    np.testing.assert_array_equal(read_strain(spec, "H1", T, T + 2)[0], read_simulated(spec, "H1", T, T + 2))
    assert read_strain(spec, "H1", T - 1, T + 2) is read_strain(spec, "V1", T, T + 2) is None


def test_excerpts_of_files(tmp_path):
    write_gwosc_hdf5(tmp_path, "H1", T, 100, rate=RATE, failed={"BURST_CAT1": [(T, T + 100)]})
    write_gwosc_hdf5(tmp_path, "H1", T + 100, 100, rate=RATE, gaps=[(T + 170, T + 180)])
    spec, _ = find_strain([tmp_path])
    found = [chunk_at(spec, "H1", T + time) for time in (90.5, 160, 190)]
    assert [(chunk.start - T, chunk.end - T) for chunk in found] == [(59, 123), (106, 170), (180, 200)]
    assert {chunk_at(spec, "H1", T + time) for time in (-5, 175, 1000, np.nan)} == {None}
    samples, rate = read_strain(spec, "H1", T + 98, T + 102)
    np.testing.assert_array_equal(samples, white_noise("H1", T + 98, 4, rate))
    assert read_strain(spec, "H1", T + 169, T + 171) is read_strain(spec, "H1", T + 199, T + 201) is None


def random_campaign(folder, rng):
    """Files that abut, overlap or stand apart round a unit boundary. Returns all seconds and the good."""
    supplied, good = set(), set()
    for ifo in ("H1", "L1", "V1")[: rng.integers(1, 4)]:
        origin = T - int(rng.integers(100, 200))
        samples, bad = white_noise(ifo, origin, 500, RATE).reshape(500, RATE), set()
        masks = {"DATA": [], "BURST_CAT1": []}
        for kind in rng.choice(["nan", "zero", "DATA", "BURST_CAT1"], rng.integers(0, 6)):
            first, length = int(rng.integers(30, 400)), int(rng.choice([1, 2, 5, 20, 70]))
            bad.update(range(origin + first, origin + first + length))
            if kind in masks:
                masks[kind].append((origin + first, origin + first + length))
            else:
                samples[first : first + length] = np.nan if kind == "nan" else 0
        first = 0
        while first < 350:
            last = first + int(rng.choice([3, 32, 64, 130])) if first else 130
            write_gwosc_hdf5(
                folder, ifo, origin + first, samples=samples[first:last].ravel(), rate=RATE, failed=masks
            )
            supplied.update((ifo, origin + second) for second in range(first, last))
            first = last + int(rng.choice([0, 0, 0, -2, 1, 9]))
        good.update(second for second in supplied if second[0] == ifo and second[1] not in bad)
    return supplied, good


@pytest.mark.parametrize("seed", range(40))
def test_every_second_is_analysed_or_skipped_exactly_once(tmp_path, seed):
    rng = np.random.default_rng(seed)
    supplied, good = random_campaign(tmp_path, rng)
    overlap, single = int(rng.choice([2, 8, 8, 8, 15])), bool(seed % 2)
    plan = plan_search(find_strain([tmp_path])[0], DataSelection(include_single=single))
    counted = Counter((skip.ifo, second) for skip in plan.skips for second in range(skip.start, skip.end))
    analysed = set()
    assert all(before.end <= after.start for before, after in pairwise(plan.jobs))
    for job in plan.jobs:
        assert job.start // 4096 == (job.end - 1) // 4096
        job = ScanJob.model_validate_json(job.model_dump_json())
        for ifo in job.ifos:
            seconds = []
            for item in iter_chunks(job, ifo, overlap=overlap):
                start, end = (
                    (item.start, item.end) if isinstance(item, Skip) else (item.valid_start, item.valid_end)
                )
                seconds += range(start, end)
                again = chunk_around(job, ifo, rng.uniform(start, end), overlap=overlap)
                if isinstance(item, Skip):
                    assert again is None
                    continue
                analysed.update((ifo, second) for second in range(start, end))
                assert (again.start, again.end, again.valid_start, again.valid_end) == (
                    item.start,
                    item.end,
                    start,
                    end,
                )
                check_chunk(item, good, overlap)
            assert seconds == [second for span in job.spans[ifo] for second in range(*span)]
            counted.update((ifo, second) for second in seconds)
    assert counted == Counter(supplied)
    if single:
        whole = {(ifo, first) for ifo, first in good if all((ifo, first + i) in good for i in range(7))}
        assert analysed == {(ifo, first + i) for ifo, first in whole for i in range(1, 6)}


def check_chunk(chunk: Chunk, good, overlap):
    duration = chunk.end - chunk.start
    np.testing.assert_array_equal(chunk.samples, white_noise(chunk.ifo, chunk.start, duration, RATE))
    assert all((chunk.ifo, second) in good for second in range(chunk.start, chunk.end))
    more_before, more_after = (chunk.ifo, chunk.start - 1) in good, (chunk.ifo, chunk.end) in good
    assert duration == 64 or (7 <= duration < 64 and not more_before and not more_after)
    assert chunk.valid_start - chunk.start >= (overlap / 2 if more_before else 1)
    assert chunk.end - chunk.valid_end >= (overlap / 2 if more_after else 1)
