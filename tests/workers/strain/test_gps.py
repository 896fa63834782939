import numpy as np
import pytest

from workers.errors import InputError
from workers.strain.gps import parse_time, utc_text

LEAP = 1167264017


def test_agrees_with_astropy_also_round_every_leap_second():
    from astropy.time import Time

    midnights = Time(
        [f"{year}-{month}-01" for year in range(1981, 2018) for month in ("01", "07")]
    ).gps.round()
    random = np.random.default_rng(0).uniform(0, 1.4e9, 2000).round(3)
    times = np.concatenate([random, *(midnights + offset for offset in (-1.25, -1, -0.25, 0, 0.5))])
    texts = [utc_text(time) for time in times.tolist()]
    assert texts == Time(times, format="gps").utc.isot.tolist()
    np.testing.assert_allclose([parse_time(text) for text in texts], times, rtol=0, atol=1e-6)


def test_the_leap_second_in_o2():
    assert utc_text(LEAP) == utc_text(LEAP - 0.0004) == "2016-12-31T23:59:60.000"
    assert utc_text(LEAP + 0.9996) == "2017-01-01T00:00:00.000"
    assert parse_time("2017-01-01 00:59:60+01:00") == LEAP


@pytest.mark.parametrize(
    "text",
    [
        " 1126259462 ",
        "GPS 1126259462.0",
        "2015-09-14T09:50:45Z",
        "2015/09/14 09:50:45 UTC",
        "2015-09-14 11:50:45+02:00",
        "Sep 14, 2015 9:50:45 am",
        "14.09.2015 09:50:45",
    ],
)
def test_times_as_people_type_them(text):
    assert parse_time(text) == 1126259462


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2017", "ambiguous"),
        ("Sep 2015", "incomplete"),
        ("2015-09-14 04:50:45 CDT", "neither"),
        ("2015-09-14 23:59:60", "not a leap second"),
        ("2015-02-30", "neither"),
        ("2015-14-09", "neither"),
        ("yesterday", "neither"),
        ("", "neither"),
        ("nan", "outside"),
        ("-5", "outside"),
        ("1970-01-01", "outside"),
    ],
)
def test_unclear_times_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_time(text)
