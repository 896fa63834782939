"""Published events, against their catalogue values."""

import pytest

from workers.in_memory import rank_all, scan_all
from workers.strain.files import find_strain


def search(shared_data, scorer, pattern):
    return rank_all(scan_all(find_strain(sorted((shared_data / "strain").glob(pattern)))[0], scorer))


def test_gw150914_has_its_published_delay_and_snr(shared_data, default_scorer):
    result = search(shared_data, default_scorer, "gwosc/*-1126259446-*")
    best = result.candidates[0]
    assert best.time == pytest.approx(1126259462.42, abs=0.02)
    assert best.delay == pytest.approx(-0.0069, abs=0.0006)
    assert abs(best.phase) > 2.4  # the detectors' arms are turned by a right angle
    assert [each.snr for each in best.observations] == pytest.approx([20, 13], abs=2)
    assert best.observations[0].hrss == pytest.approx(best.observations[1].hrss, rel=0.4)
    assert result.false_alarm_rate(best).is_upper_limit


@pytest.mark.parametrize(
    ("pattern", "gps"),
    [
        pytest.param("gwosc/*-1135136334-*", 1135136350.65, id="GW151226"),
        pytest.param("gwosc/*-1186741846-*", 1186741861.53, id="GW170814, with Virgo and a glitch"),
        pytest.param("repacked/*-1180922491-*", 1180922494.5, id="GW170608 in 7 s"),
        pytest.param("repacked/*-1249852253-*", 1249852257.0, id="GW190814"),
        pytest.param(
            "downsampled/*-1259514924-*", 1259514944.0, id="GW191204_171526, after a glitch of SNR 1400"
        ),
    ],
)
def test_event_is_first_in_its_stretch(shared_data, default_scorer, pattern, gps):
    best = search(shared_data, default_scorer, pattern).candidates[0]
    assert best.ifos == ("H1", "L1")
    assert best.time == pytest.approx(gps, abs=0.5)
