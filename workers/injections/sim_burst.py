"""LIGO_LW `sim_burst` tables, in LAL's conventions.

LAL has columns for Gaussians, sine-Gaussians and white-noise bursts only. Our files add a second table with
each injection in full, which is used for every `sim_burst` row that has not been edited since.
"""

import io
import json
import math
from collections.abc import Iterator, Sequence
from typing import Any
from xml.sax import SAXException

from workers.errors import InputError
from workers.injections.families import Gaussian, SineGaussian, Tabulated, WhiteNoise
from workers.injections.settings import Injection

_OUR_TABLE = "gwweb_injection_v1"
_SHAPE = (
    *("waveform", "duration", "frequency", "bandwidth", "q", "pol_ellipse_angle", "pol_ellipse_e"),
    *("amplitude", "hrss", "egw_over_rsquared", "waveform_number"),
)
_HDOT_SQUARED = 1.859740e-21  # 4 G / c^3 in 1/s, for a fluence of one solar mass per square parsec
_FLAT_WIDTH = math.sqrt(1.5)  # of the flat band with the rms width of LAL's Gaussian one, per unit bandwidth


def sim_burst_xml(injections: Sequence[Injection], *, hrss: Sequence[float | None] | None = None) -> bytes:
    """`hrss` is each injection's as it was made, which other tools need if it was scaled otherwise."""
    import lal
    from igwn_ligolw import ligolw, lsctables, utils

    document = ligolw.Document()
    root = document.appendChild(ligolw.LIGO_LW())
    processes, slides, table = (
        root.appendChild(kind.new())
        for kind in (lsctables.ProcessTable, lsctables.TimeSlideTable, lsctables.SimBurstTable)
    )
    processes.appendRow(**dict.fromkeys(processes.columnnames) | {"program": "gwweb", "process_id": 0})
    for ifo in ("H1", "L1", "V1", "K1"):
        slides.appendRow(process_id=0, time_slide_id=0, instrument=ifo, offset=0.0)
    ours = root.appendChild(ligolw.Table({"Name": f"{_OUR_TABLE}:table"}))
    for column, kind in (("simulation_id", "int_8s"), ("description", "lstring")):
        ours.appendChild(ligolw.Column({"Name": column, "Type": kind}))
    ours.appendChild(ligolw.Table.Stream({"Name": f"{_OUR_TABLE}:table", "Type": "Local", "Delimiter": ","}))
    ours._end_of_columns()

    for injection, made in zip(injections, [None] * len(injections) if hrss is None else hrss, strict=True):
        shape = _to_lal(injection, injection.value if injection.amplitude == "hrss" else float(made or 0))
        sky = injection.model_dump(include={"ra", "dec", "psi"})
        row = table.appendRow(process_id=0, time_slide_id=0, simulation_id=injection.number, **sky, **shape)
        row.time_geocent = lal.LIGOTimeGPS(injection.gps or 0)
        fields = injection.model_dump(exclude={"number", "gps", *sky})
        if isinstance(injection.waveform, Tabulated):
            fields["waveform"] = injection.waveform.name
        description = json.dumps({"fields": fields, "columns": [shape[name] for name in _SHAPE]})
        ours.appendRow(simulation_id=injection.number, description=description)
    file = io.BytesIO()
    utils.write_fileobj(document, file)
    return file.getvalue()


def read_sim_burst(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Where each row is, and its fields as an `Injection`'s, with a name for a waveform that is in a file."""
    rows, descriptions = _tables(text)
    for index, row in enumerate(rows):
        place = f"row {index + 1}"
        try:
            number = getattr(row, "simulation_id", index)
            ours = json.loads(descriptions.get(number, "null"))
            fields = dict(ours["fields"]) if ours and _unedited(row, ours["columns"]) else _from_lal(row)
            if isinstance(fields["waveform"], dict) and fields["waveform"].get("family") == "tabulated":
                raise InputError("a table cannot point to a waveform file")
            gps = (row.time_geocent_gps or 0) + 1e-9 * (getattr(row, "time_geocent_gps_ns", None) or 0)
            fields |= {"number": number, "gps": gps or None, "ra": row.ra, "dec": row.dec, "psi": row.psi}
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        except (AttributeError, TypeError, KeyError, ValueError, ArithmeticError, RecursionError) as error:
            raise InputError(
                f"{place} lacks a value that it needs, or has an impossible one ({error})"
            ) from error
        yield place, fields


def _tables(text: str) -> tuple[Sequence[Any], dict[int, str]]:
    from igwn_ligolw import ligolw, lsctables, utils

    if "<!ENTITY" in text:
        raise InputError("the XML defines entities, which LIGO_LW files do not")
    if '"ilwd:char"' in text:
        raise InputError("the XML has the old ilwd:char row IDs; convert it with igwn_ligolw_no_ilwdchar")
    try:
        document = utils.load_fileobj(io.BytesIO(text.lstrip().encode()), compress=False)
        found, slides, ours = (
            ligolw.Table.getTablesByName(document, name)
            for name in (lsctables.SimBurstTable.tableName, lsctables.TimeSlideTable.tableName, _OUR_TABLE)
        )
        slid = {row.time_slide_id for table in slides for row in table if row.offset}
        descriptions = {row.simulation_id: row.description for table in ours for row in table}
    except (SAXException, ligolw.ElementError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(
            f"the XML is not a readable LIGO_LW file: {' '.join(str(error).split())[:200]}"
        ) from error
    if len(found) != 1:
        raise InputError(f"the XML has {len(found)} sim_burst tables, and needs one")
    if any(getattr(row, "time_slide_id", None) in slid for row in found[0]):
        raise InputError("the table has injections in time slides, and only zero lag is supported")
    return found[0], descriptions


def _unedited(row: Any, columns: list[Any]) -> bool:
    """LIGO_LW keeps 16 digits, one too few to give every number back exactly."""
    pairs = zip((getattr(row, name) for name in _SHAPE), columns, strict=True)
    return all(now == then or (isinstance(now, float) and math.isclose(now, then)) for now, then in pairs)


def _to_lal(injection: Injection, hrss: float) -> dict[str, Any]:
    spec, alpha = injection.waveform, injection.alpha
    columns: dict[str, Any] = dict.fromkeys(_SHAPE, 0.0)
    columns |= {"waveform": spec.family, "hrss": hrss, "waveform_number": injection.seed}
    columns |= spec.model_dump(include={"frequency", "q"})
    ellipse = {"pol_ellipse_e": (1 - alpha**2) / (1 + alpha**2)}
    if isinstance(spec, Gaussian):
        return columns | {"waveform": "Gaussian", "duration": spec.tau / math.sqrt(2), "pol_ellipse_e": 1.0}
    if isinstance(spec, SineGaussian):
        angle = math.pi / 2 - injection.phase
        return columns | ellipse | {"waveform": "SineGaussian", "pol_ellipse_angle": angle}
    if isinstance(spec, WhiteNoise):
        bandwidth = spec.bandwidth / _FLAT_WIDTH
        return {
            **columns,
            **ellipse,
            "waveform": "BTLWNB",
            "frequency": spec.f_low + spec.bandwidth / 2,
            "bandwidth": bandwidth,
            "duration": math.sqrt(2 * spec.tau**2 + (2 / math.pi / bandwidth) ** 2),
            "egw_over_rsquared": hrss**2 * _fluence(spec.f_low, spec.bandwidth, spec.tau),
        }
    return columns


def _from_lal(row: Any) -> dict[str, Any]:
    if row.waveform == "Gaussian":
        waveform = {"family": "gaussian", "tau": row.duration * math.sqrt(2)}
        return {"waveform": waveform, "amplitude": "hrss", "value": row.hrss}
    if row.waveform not in ("SineGaussian", "BTLWNB"):
        raise InputError(f"{str(row.waveform)[:40]!r} is not LAL's Gaussian, SineGaussian or BTLWNB")
    if not 0 <= row.pol_ellipse_e <= 1:
        raise InputError(f"pol_ellipse_e is {row.pol_ellipse_e:g}, and must be from 0 to 1")
    # LAL's sine-Gaussian has the cosine in plus and the sine in cross, so it turns the other way.
    fields = {"alpha": -math.sqrt((1 - row.pol_ellipse_e) / (1 + row.pol_ellipse_e)), "amplitude": "hrss"}
    if row.waveform == "SineGaussian":
        waveform = {"family": "sine_gaussian", "frequency": row.frequency, "q": row.q}
        phase = (math.pi / 2 - row.pol_ellipse_angle) % (2 * math.pi)
        return fields | {"waveform": waveform, "phase": phase, "value": row.hrss}
    if row.duration * row.bandwidth <= 2 / math.pi:
        raise InputError("a white-noise burst's duration times its bandwidth must be over 2 / pi")
    tau = math.sqrt((row.duration**2 - (2 / math.pi / row.bandwidth) ** 2) / 2)
    width = min(row.bandwidth * _FLAT_WIDTH, 2 * row.frequency)
    f_low, energy = row.frequency - width / 2, getattr(row, "egw_over_rsquared", None) or 0
    return fields | {
        "waveform": {"family": "white_noise", "f_low": f_low, "bandwidth": width, "tau": tau},
        "seed": (getattr(row, "waveform_number", None) or 0) % 2**53,
        "value": math.sqrt(energy / _fluence(f_low, width, tau)) if energy > 0 else row.hrss,
    }


def _fluence(f_low: float, bandwidth: float, tau: float) -> float:
    """A white-noise burst's mean `egw_over_rsquared` at an hrss of one."""
    mean_square = (f_low + bandwidth / 2) ** 2 + bandwidth**2 / 12
    return ((2 * math.pi) ** 2 * mean_square + tau**-2) / _HDOT_SQUARED
