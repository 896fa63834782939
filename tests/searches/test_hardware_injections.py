import pytest

from searches.control import open_box
from searches.models import Candidate, HardwareInjection
from searches.results import time_accounting
from searches.runner import run_campaign
from searches.stages.hardware_injections import tabulate_hardware_injections
from searches.submit import submit_search
from tests.campaigns import SIMULATION
from tests.strain_files import write_gwosc_hdf5
from workers.strain.simulated import hidden_signals, read_simulated
from workers.strain.simulated_spec import SimulatedSpec


def test_injections_are_found_missed_or_unsearched_and_hidden_in_a_closed_box(member, tmp_path):
    spec = SimulatedSpec(**{**SIMULATION, "signals": 1, "glitches_per_minute": 0})
    loud = int(hidden_signals(spec)[0].gps)
    empty, vetoed = [start for start in range(spec.start + 4, spec.end - 4, 10) if abs(start - loud) > 6][:2]
    marks = {"BURST": [(loud - 1, loud + 2), (vetoed, vetoed + 2)], "CBC": [(empty, empty + 2)]}
    for ifo in spec.ifos:
        samples = read_simulated(spec, ifo, spec.start, spec.end)
        failed = {"BURST_CAT2": [(vetoed, vetoed + 3)] if ifo == "L1" else []}
        write_gwosc_hdf5(
            tmp_path, ifo, spec.start, samples=samples, rate=spec.rate, injections=marks, failed=failed
        )
    campaign = run_campaign(submit_search(member, {"paths": [str(tmp_path)], "blind": True}, trusted=True))

    assert not HardwareInjection.objects.visible_to(member)
    open_box(campaign, member)
    table = {row.start: row for row in HardwareInjection.objects.visible_to(member)}
    assert {start: (row.kind, row.ifos, row.outcome) for start, row in table.items()} == {
        loud - 1: ("BURST", "H1,L1", "found"),
        empty: ("CBC", "H1,L1", "missed"),
        vetoed: ("BURST", "H1,L1", "not_searched"),
    }
    assert "hardware_injection" in table[loud - 1].candidate.flag_list
    assert time_accounting(campaign).detectors["L1"].vetoed == {"BURST_CAT2": 3}


@pytest.mark.parametrize("slides", [False, True], ids=["no slides", "the mask covers everything"])
def test_a_pair_is_not_judged_without_enough_background(member, tmp_path, slides):
    spec = SimulatedSpec(**{**SIMULATION, "duration": 32, "signals": 1, "glitches_per_minute": 0})
    loud = int(hidden_signals(spec)[0].gps)
    marks = {"BURST": [(spec.start, spec.end) if slides else (loud - 1, loud + 2)]}
    for ifo in spec.ifos:
        samples = read_simulated(spec, ifo, spec.start, spec.end)
        write_gwosc_hdf5(tmp_path, ifo, spec.start, samples=samples, rate=spec.rate, injections=marks)
    campaign = run_campaign(submit_search(member, {"paths": [str(tmp_path)], "slides": slides}, trusted=True))
    row = HardwareInjection.objects.get()
    assert (row.outcome, row.candidate.far) == ("not_judged", None)

    for far, is_limit, outcome in ((0.1, True, "not_judged"), (0.1, False, "missed"), (1e-5, True, "found")):
        HardwareInjection.objects.all().delete()
        Candidate.objects.update(far=far, far_is_upper_limit=is_limit)
        tabulate_hardware_injections(campaign)
        assert HardwareInjection.objects.get().outcome == outcome
