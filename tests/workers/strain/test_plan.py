import shutil
from itertools import pairwise

import pytest

from tests.strain_files import QUALITY_FLAGS, white_noise, write_gwosc_hdf5, write_gwosc_text
from workers.errors import InputError
from workers.strain.files import find_strain
from workers.strain.plan import plan_search
from workers.strain.quality import quality_segments
from workers.strain.simulated_spec import SimulatedSpec
from workers.strain.spec import DataSelection, FileSpec, Plan, StrainFile

T = 4096 * 300_000


def described(ifo, start, end, rate=4096, **fields):
    """A file that planning has no need to open."""
    return StrainFile(
        path=f"{ifo}{start}", format="hdf5", ifo=ifo, start=T + start, end=T + end, rate=rate, **fields
    )


def plan_of(*files, **selection):
    return plan_search(FileSpec(files=files), DataSelection(**selection))


def plan_paths(*paths, **selection):
    return plan_search(find_strain(paths)[0], DataSelection(**selection))


def spans(plan, ifo):
    return [(start - T, end - T) for job in plan.jobs for start, end in job.spans.get(ifo, ())]


def skips(plan, ifo):
    return [(skip.start - T, skip.end - T, skip.reason) for skip in plan.skips if skip.ifo == ifo]


def test_a_pair_is_searched_where_it_overlaps():
    plan = plan_of(described("H1", 0, 100), described("L1", 50, 200))
    assert spans(plan, "H1") == spans(plan, "L1") == [(51, 99)]
    assert skips(plan, "H1") == [
        (0, 1, "filter edge"),
        (1, 51, "no other detector"),
        (99, 100, "filter edge"),
    ]
    assert (plan.ifos, plan.jobs[0].seconds, plan.simulated) == (("H1", "L1"), 96, False)
    assert Plan.model_validate_json(plan.model_dump_json()) == plan


def test_three_detectors_are_searched_wherever_two_are_on():
    plan = plan_of(described("H1", 0, 100), described("V1", 50, 200), described("K1", 150, 300))
    assert [spans(plan, ifo) for ifo in plan.ifos] == [[(51, 99)], [(51, 99), (151, 199)], [(151, 199)]]


def test_single_detector_time():
    files = described("H1", 0, 100), described("L1", 50, 200)
    assert spans(plan_of(*files, include_single=True), "L1") == [(51, 199)]
    assert spans(plan_of(files[0]), "H1") == [(1, 99)]
    named = plan_of(*files, ifos=("l1",))
    assert (named.ifos, spans(named, "L1")) == (("L1",), [(51, 199)])
    assert skips(named, "H1") == [(0, 100, "detector not selected")]


def test_a_missing_third_detector_is_named():
    plan = plan_of(described("H1", 0, 100), described("L1", 0, 100), ifos=("H1", "L1", "V1"))
    assert plan.problems == ("there is no usable V1 data, only H1 and L1",)


def test_jobs_keep_to_the_grid_and_hold_only_the_files_that_they_read():
    plan = plan_of(*(described("H1", 2048 * n, 2048 * (n + 1)) for n in range(6)))
    assert spans(plan, "H1") == [(1, 4096), (4096, 8192), (8192, 12287)]
    assert [file.path for file in plan.jobs[1].source.files] == ["H12048", "H14096", "H16144", "H18192"]


def test_a_requested_span_takes_context_from_outside():
    plan = plan_of(described("H1", 0, 1000), start=T + 500, end=T + 502)
    assert spans(plan, "H1") == [(500, 502)]
    assert skips(plan, "H1") == [
        (0, 500, "outside the requested span"),
        (502, 1000, "outside the requested span"),
    ]


def test_a_change_of_rate_starts_a_job_and_a_change_of_release_a_stretch():
    plan = plan_of(described("H1", 0, 50), described("H1", 50, 100, rate=2048), described("L1", 0, 100))
    assert spans(plan, "L1") == [(1, 49), (51, 99)]
    assert [[file.rate for file in job.source.files if file.ifo == "H1"] for job in plan.jobs] == [
        [4096],
        [2048],
    ]
    plan = plan_of(described("H1", 0, 50, release="GWOSC R1"), described("H1", 50, 100, release="GWOSC R2"))
    assert skips(plan, "H1")[1] == (49, 51, "filter edge")


@pytest.mark.parametrize(
    ("files", "selection", "message"),
    [
        ([("H1", 0, 32), ("L1", 100, 132)], {}, f"do not overlap: H1 covers GPS {T} to {T + 32}, L1 covers"),
        (
            [("H1", 0, 32), ("L1", 100, 132)],
            {"end": T + 50},
            "do not overlap: L1 has no data in the requested",
        ),
        ([("H1", 0, 6)], {}, "H1 data is too short: 6 s unbroken, and a search needs 7 s"),
        ([("H1", 0, 32), ("L1", 0, 1)], {}, "L1 data is too short"),
        ([("H1", 0, 32)], {"ifos": ("H1", "L1")}, "no usable L1 data, only H1"),
        ([("H1", 0, 32)], {"start": T + 32}, f"requested span holds no data; the data covers GPS {T} to"),
        ([("H1", 0, 32)], {"end": 0}, "requested span holds no data"),
        ([("H1", 0, 32)], {"veto": ("BRUST_CAT2",)}, "quality flag named BRUST_CAT2"),
        ([], {}, "no strain"),
    ],
)
def test_nothing_to_search(files, selection, message):
    with pytest.raises(InputError, match=message):
        plan_of(*(described(*file) for file in files), **selection)


def test_masks_are_read_by_name(tmp_path):
    write_gwosc_hdf5(
        tmp_path,
        "H1",
        T,
        100,
        rate=1024,
        flags=("STOCH_CAT1", *reversed(QUALITY_FLAGS)),
        gaps=[(T + 20, T + 30)],
        failed={
            "BURST_CAT1": [(T + 35, T + 40)],
            "BURST_CAT2": [(T + 38, T + 50)],
            "CBC_CAT1": [(T, T + 99)],
        },
        injections={"BURST": [(T + 60, T + 62)], "CBC": [(T + 70, T + 80)], "STOCH": [(T, T + 100)]},
    )
    plan = plan_paths(tmp_path)
    assert spans(plan, "H1") == [(1, 19), (41, 99)]
    assert skips(plan, "H1")[2:5] == [
        (20, 30, "no data"),
        (30, 35, "too short"),
        (35, 40, "failed BURST_CAT1"),
    ]
    quality = quality_segments(plan.jobs[0], "H1")
    assert quality.vetoed == {"BURST_CAT2": [(T + 41, T + 50)]}
    assert quality.hardware_injections == {"BURST": [(T + 60, T + 62)], "CBC": [(T + 70, T + 80)]}
    relaxed = plan_paths(tmp_path, require=(), veto=())
    assert spans(relaxed, "H1") == [(1, 19), (31, 99)]
    assert quality_segments(relaxed.jobs[0], "H1").vetoed == {}
    with pytest.raises(InputError, match=r"no H1 data can be searched: failed CBC_CAT1 \(89 s\), no data"):
        plan_paths(tmp_path, require=("CBC_CAT1",))


def test_the_same_data_twice_is_used_once_with_the_masks_of_both(tmp_path):
    first = write_gwosc_hdf5(tmp_path, "H1", T + 10, 30, rate=1024, failed={"BURST_CAT2": [(T + 12, T + 14)]})
    shutil.copy(first, tmp_path / "copy.hdf5")
    write_gwosc_text(tmp_path, "H1", T, 20, rate=1024)
    plan = plan_paths(tmp_path, first)
    assert (spans(plan, "H1"), plan.problems) == ([(1, 39)], ())
    assert quality_segments(plan.jobs[0], "H1").vetoed == {"BURST_CAT2": [(T + 12, T + 14)]}


def test_one_differing_sample_is_a_conflict_that_spares_other_stretches(tmp_path):
    samples = white_noise("H1", T + 40, 20, 1024)
    samples[-1] *= 2
    write_gwosc_hdf5(tmp_path, "H1", T + 40, samples=samples, rate=1024)
    for ifo in ("H1", "L1"):
        write_gwosc_hdf5(tmp_path, ifo, T, 100, rate=1024)
    plan = plan_paths(tmp_path)
    assert spans(plan, "L1") == [(1, 39), (61, 99)]
    assert (40, 60, "two releases of one stretch") in skips(plan, "H1")
    (problem,) = plan.problems
    assert f"different H1 data for GPS {T + 40} to {T + 60}" in problem
    assert plan_paths(tmp_path, ifos=("L1",)).problems == plan_paths(tmp_path, end=T + 30).problems == ()


def test_a_refusal_offers_single_detector_time_only_where_some_is_left():
    h1 = described("H1", 0, 32, release="GWOSC R1")
    with pytest.raises(InputError, match=r"two releases .* take both detectors from one$"):
        plan_of(h1, described("L1", 0, 32, release="GWOSC R2"))
    longer = described("L1", 0, 64, release="GWOSC R2")
    with pytest.raises(InputError, match=r"two releases .* Include single-detector time"):
        plan_of(h1, longer)
    assert spans(plan_of(h1, longer, include_single=True), "L1") == [(33, 63)]


def test_real_releases(shared_data):
    def path(ifo, version, suffix="hdf5"):
        folder = "gwosc" if (version, suffix) == ("V2", "hdf5") else "other_formats"
        return shared_data / "strain" / folder / f"{ifo[0]}-{ifo}_LOSC_4_{version}-1126259446-32.{suffix}"

    assert plan_paths(path("H1", "V2"), path("H1", "V2", "gwf"), path("L1", "V2")).jobs[0].seconds == 60
    with pytest.raises(InputError, match=r"two releases of one stretch: .* different H1 data"):
        plan_paths(path("H1", "V1"), path("H1", "V2"), path("L1", "V2"))
    with pytest.raises(InputError, match=r"two releases of one stretch: .* LOSC V1 but .* LOSC V2"):
        plan_paths(path("H1", "V1"), path("L1", "V2"))
    plan = plan_paths(shared_data / "strain" / "gwosc", path("H1", "V1"))
    assert [job.ifos for job in plan.jobs] == [("H1", "L1"), ("H1", "L1"), ("H1", "L1", "V1")]


def test_unusable_files_are_accounted_for(tmp_path):
    for ifo in ("H1", "L1"):
        write_gwosc_hdf5(tmp_path, ifo, T, 10, rate=1024)
    write_gwosc_hdf5(tmp_path, "L1", T + 10, samples=[0.0] * 10240, rate=1024)
    broken = write_gwosc_hdf5(tmp_path, "L1", T + 20, 10, rate=1024)
    broken.write_text("<html>")
    constant, unreadable = skips(plan_paths(tmp_path), "L1")[-2:]
    assert constant == (10, 20, "constant data")
    assert unreadable[:2] == (20, 30) and unreadable[2].startswith(
        f"unreadable file {broken.name}: it is a web page"
    )


def test_a_simulated_source():
    plan = plan_search(SimulatedSpec(start=T + 4000, duration=200), DataSelection())
    assert plan.simulated and spans(plan, "L1") == [(4001, 4096), (4096, 4199)]
    assert quality_segments(plan.jobs[0], "H1").hardware_injections == {}


def test_ten_thousand_files():
    files = [
        described(
            ifo, 4096 * n, 4096 * (n + 1), failed={"DATA": ((T + 4096 * n + gap, T + 4096 * n + gap + 50),)}
        )
        for ifo, gap in (("H1", 100), ("L1", 2000))
        for n in range(5000)
    ]
    plan = plan_of(*files)
    assert len(plan.jobs) == 5000
    assert all(before.end <= after.start for before, after in pairwise(plan.jobs))
    assert max(len(job.source.files) for job in plan.jobs) == 6
    assert (
        sum(job.seconds for job in plan.jobs) + sum(skip.end - skip.start for skip in plan.skips)
        == 4096 * 10_000
    )
