import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searches import wording


@settings(derandomize=True)
@given(st.floats(1e-30, 1e30), st.integers(1, 4))
def test_rounded_text_reads_back_as_the_number(value, digits):
    text = wording.significant(value, digits).replace(",", "").replace("×10", "e")  # noqa: RUF001
    plain = text.translate({superscript: digit for digit, superscript in wording.SUPERSCRIPTS.items()})
    assert float(plain) == pytest.approx(value, rel=0.5001 * 10 ** (1 - digits), abs=0)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0, "0 s"),
        (0.0123, "12 ms"),
        (62, "62 s"),
        (600, "10.0 min"),
        (86400, "24.0 h"),
        (3.15576e9, "100 yr"),
    ],
)
def test_a_span_takes_the_unit_that_suits_it(seconds, text):
    assert wording.span(seconds) == text


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [wording.percent(share) for share in (0, 1e-5, 0.99999, 1)] == [
        "0.0%",
        "< 0.1%",
        "> 99.9%",
        "100.0%",
    ]


def test_utc_keeps_the_leap_second():
    assert wording.utc(1167264017.25, 3) == "2016-12-31 23:59:60.250 UTC"
    assert wording.utc(1126259462.42) == "2015-09-14 09:50:45 UTC"
