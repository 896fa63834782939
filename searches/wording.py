"""Numbers as a physicist reads them: with units, and no more digits than they have."""

import re

from workers.strain.gps import utc_text

MINUTE, HOUR, DAY, YEAR = 60, 3600, 86400, 365.25 * 86400
NOTHING = "—"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
PARAMETERS = {
    **{"frequency": "f₀ (Hz)", "f1": "f₁ (Hz)", "f2": "f₂ (Hz)", "q": "Q", "tau": "τ (s)"},
    **{"f_low": "Lowest frequency (Hz)", "bandwidth": "Bandwidth (Hz)", "ratio": "Amplitude of f₂ over f₁"},
    **{"mass1": "Mass 1 (M☉)", "mass2": "Mass 2 (M☉)", "spin1": "Spin 1", "spin2": "Spin 2"},
    **{"min_total_mass": "Total mass from (M☉)", "max_total_mass": "Total mass to (M☉)"},
    **{"reference_distance": "Reference distance (kpc)", "sha256": "SHA-256"},
}


def significant(value: float, digits: int = 3) -> str:
    """`value` rounded to `digits` significant figures, as a power of ten where it is very large or small."""
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    if not exponent:
        return mantissa
    power = int(exponent)
    if -3 <= power < 6:
        return f"{float(f'{mantissa}e{power}'):,.{max(0, digits - 1 - power)}f}"
    return f"{mantissa}×10{str(power).translate(SUPERSCRIPTS)}"  # noqa: RUF001


def span(seconds: float, *, digits: int = 3) -> str:
    """A length of time in the unit that suits it."""
    for least, size, unit in ((1, YEAR, "yr"), (2, DAY, "d"), (2, HOUR, "h"), (3, MINUTE, "min")):
        if seconds >= least * size:
            return f"{significant(seconds / size, digits)} {unit}"
    if 0 < seconds < 1:
        return f"{significant(seconds * 1000, 2)} ms"
    return f"{seconds:.3g} s"


def utc(gps: float, decimals: int = 0) -> str:
    """``2015-09-14 09:50:45 UTC``, cut off after `decimals` places of the second."""
    text = utc_text(gps).replace("T", " ")
    return f"{text[: 20 + decimals].removesuffix('.')} UTC"


def rank_text(rank: float) -> str:
    """Single detectors rank between -1 and 0, and need more places than pairs."""
    return f"{rank:,.{3 if rank < 0 else 1}f}"


def far_text(far: float | None, is_limit: bool | None = False) -> str:
    """A false-alarm rate in Hz, marked where it is only an upper limit."""
    return NOTHING if far is None else f"{'< ' * bool(is_limit)}{significant(far, 2)} Hz"


def ifar_text(far: float | None, is_limit: bool | None = False) -> str:
    """The inverse of a false-alarm rate in Hz, marked where it is only a lower limit."""
    return NOTHING if far is None else f"{'> ' * bool(is_limit)}{span(1 / far)}"


def p_value_text(p_value: float | None, is_limit: bool | None = False) -> str:
    return NOTHING if p_value is None else f"{'< ' * bool(is_limit)}{significant(p_value, 2)}"


def percent(fraction: float | None) -> str:
    """A share in percent, which reads 0 or 100 only when it is."""
    if fraction is None:
        return NOTHING
    if 0 < fraction < 0.0005:
        return "< 0.1%"
    if 0.9995 <= fraction < 1:
        return "> 99.9%"
    return f"{fraction:.1%}"


def probability_text(probability: float) -> str:
    """A network is never certain, whatever its rounded output says."""
    return percent(min(probability, 0.9999))


def kiloparsecs(distance: float) -> str:
    for size, unit in ((1e6, "Gpc"), (1e3, "Mpc")):
        if distance >= size:
            return f"{significant(distance / size)} {unit}"
    return f"{significant(distance)} kpc"


def once_in(far: float) -> str:
    """A threshold on the false-alarm rate in Hz."""
    wait = {HOUR: "1 h", DAY: "1 d"}.get(round(1 / far)) or span(1 / far)
    return "1 in " + re.sub(r"\.0+ ", " ", wait)


def parameter(name: str) -> str:
    """A waveform's parameter, with its unit."""
    return PARAMETERS.get(name, name.replace("_", " ").capitalize())


def class_name(name: str) -> str:
    """A Gravity Spy class, such as ``Koi_Fish``, in words."""
    return name.replace("_", " ")
