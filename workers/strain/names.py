"""What the name of a strain file says, as in H-H1_GWOSC_4KHZ_R1-1126259447-32.hdf5."""

import re
from dataclasses import dataclass

from workers.strain.series import named_ifo

_SPAN = re.compile(r"[-_](\d{9,10}(?:\.\d+)?)[-_](\d{1,7})(?![\dA-Za-z])")
_RELEASE = re.compile(r"(LOSC|GWOSC)((?:_[A-Z0-9]+)*?)_([VR]\d+)(?![A-Z0-9])")
_RATE_OR_RUN = re.compile(r"\d+(KHZ)?|O\d[A-Z]*\d*")


@dataclass(frozen=True)
class FileName:
    """None is what the name does not say."""

    ifo: str | None
    start: float | None
    duration: int | None
    rate: int | None
    release: str  # without the rate and the run, which do not change the timing


def parse_name(name: str) -> FileName:
    ifo = _ifo(name)
    name = name.upper()
    span = _SPAN.search(name)
    release = ""
    if match := _RELEASE.search(name):
        variant = [word for word in match[2].split("_") if word and not _RATE_OR_RUN.fullmatch(word)]
        release = " ".join([match[1], *variant, match[3]])
    rate = None
    if kilohertz := re.search(r"(?<![\d.])(\d{1,2})KHZ|LOSC_(?:[A-Z0-9]+_)?(4|16)_", name):
        rate = 1024 * int(kilohertz[1] or kilohertz[2])
    elif hertz := re.search(r"(?<![\d.])(\d{4,5})HZ", name):
        rate = int(hertz[1])
    return FileName(
        ifo=ifo,
        start=float(span[1]) if span else None,
        duration=int(span[2]) if span else None,
        rate=rate,
        release=release,
    )


def _ifo(name: str) -> str | None:
    """A "V1" is a version, not Virgo, if it is in lower case, ends a release or follows another detector."""
    if conventional := re.match(r"([A-Z])-(\1\d)(?![A-Z0-9])", name.upper()):
        return conventional[2]
    name = _RELEASE.sub("", re.sub(r"(?<=[-_.])v1", "", name).upper())
    return named_ifo(name) or named_ifo(re.sub(r"(?<=[-_.])V1", "", name))
