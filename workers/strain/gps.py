"""GPS times to and from UTC text, by ERFA's table of leap seconds."""

import math
import re
import warnings
from bisect import bisect_right
from datetime import UTC, datetime, timedelta

import erfa
from dateutil import parser

from workers.errors import InputError
from workers.strain.spec import MAX_GPS

_EPOCH = datetime(1980, 1, 6)
# The UTC midnight after each leap second since the epoch, and the GPS second that the leap second was.
_MIDNIGHTS = [datetime(year, month, 1) for year, month, _ in erfa.leap_seconds.get().tolist() if year > 1980]
_LEAPS = [int((midnight - _EPOCH).total_seconds()) + count for count, midnight in enumerate(_MIDNIGHTS)]


def utc_text(gps: float) -> str:
    """ISO 8601 to the millisecond, such as 2015-09-14T09:50:45.420. A leap second is 23:59:60."""
    second, millisecond = divmod(round(gps * 1000), 1000)
    leaps = bisect_right(_LEAPS, second)
    text = (_EPOCH + timedelta(0, second - leaps)).isoformat()
    if leaps and second == _LEAPS[leaps - 1]:
        text = text[:-2] + "60"
    return f"{text}.{millisecond:03d}"


def parse_time(text: str) -> float:
    """The GPS time of a number, or of a date and time that is UTC unless it gives an offset."""
    text = text.strip()
    number = re.sub(r"^GPS\s*", "", text, flags=re.IGNORECASE)
    try:
        gps = float(number)
    except ValueError:
        gps = _from_date(text)
    if not (math.isfinite(gps) and 0 <= gps <= MAX_GPS):
        raise InputError(f"{text[:40]!r} is outside the range of GPS times (1980 to 2047)")
    return gps


def _from_date(text: str) -> float:
    ordinary, is_leap = re.subn(r"(?<=:\d\d):60(?!\d)", ":59", text)
    try:
        moment = _date(ordinary)
    except (ValueError, OverflowError, parser.UnknownTimezoneWarning) as error:
        cause = error if isinstance(error, InputError) else "is neither a GPS time nor a UTC date"
        raise InputError(f"{text[:40]!r} {cause}; write it like 2015-09-14 09:50:45 or 1126259462") from error
    gps = (moment - _EPOCH).total_seconds() + bisect_right(_MIDNIGHTS, moment) + bool(is_leap)
    if is_leap and math.floor(gps) not in _LEAPS:
        raise InputError(f"{text[:40]!r} is not a leap second")
    return gps


def _date(text: str) -> datetime:
    """As UTC without a zone. Parsing twice, with opposite defaults, shows whatever the text leaves open."""
    if len(text) > 80 or not re.search(r"\d{4}", text):
        raise ValueError(text)
    year_first = bool(re.match(r"\d{4}", text))
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        one = parser.parse(text, default=datetime(2000, 1, 1))
        other = parser.parse(text, default=datetime(2004, 3, 3), dayfirst=not year_first)
    if one != other:
        raise InputError("is ambiguous or incomplete")
    return one.astimezone(UTC).replace(tzinfo=None) if one.tzinfo else one
