"""The table of candidates, the same from a page, the API and `--out`. It streams, in constant memory."""

import csv
import io
import json
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

from django.db.models import QuerySet

from searches.formats import FORMATS
from searches.models import Campaign, Candidate, Observation
from searches.results import provenance
from workers.strain.gps import utc_text
from workers.strain.spec import IFOS

__all__ = ["FORMATS", "write_table"]

FORMAT_VERSION = 1
BATCH = 2000

# Names with their types in HDF5, where an empty number is NaN, an empty count -1 and an empty flag False.
CANDIDATE_COLUMNS = {
    "time": "f8",
    "ifos": "S11",
    "frequency": "f8",
    "bandwidth": "f8",
    "duration": "f8",
    "snr": "f8",
    "rank": "f8",
    "far": "f8",
    "far_is_upper_limit": "?",
    "flags": "S80",
    "delay": "f8",
    "correlation": "f8",
    "phase": "f8",
    "p_value": "f8",
    "far_exclusive": "f8",
    "far_exclusive_is_upper_limit": "?",
    "p_value_exclusive": "f8",
    "distinct_glitches": "i8",
    "trials": "i8",
    "known_event": "S100",
    "kind": "S10",
    "shift": "f8",
    "id": "S16",
    "campaign": "i8",
}
DETECTOR_COLUMNS = {
    "snr": "f8",
    "hrss": "f8",
    "class": "S100",
    "density": "f8",
    "gram": "f8",
    "density_percentile": "f8",
    "gram_percentile": "f8",
    "map_density": "f8",
    "time": "f8",
}
# A CSV file has no other place to describe itself.
ORIGIN_COLUMNS = {"simulated": "?", "seed": "i8", "model": "S64", "code_version": "S64"}
SUPPLIED_TEXT = ("known_event", "_class", "name")  # the endings of columns that users have a hand in
EMPTY = {"f": math.nan, "i": -1, "?": False, "S": b""}

Batches = Iterator[list[list[Any]]]


def write_table(
    candidates: QuerySet[Candidate], file: IO[bytes], table_format: str, *, campaigns: Sequence[Campaign]
) -> None:
    """Write `candidates`, in their own order, as one of `FORMATS`. `campaigns` are those they come from."""
    ifos = [ifo for ifo in IFOS if any(ifo in campaign.ifos for campaign in campaigns)]
    columns = {
        "time": "f8",
        "utc": "S32",
        **CANDIDATE_COLUMNS,
        **{f"{ifo}_{name}": dtype for ifo in ifos for name, dtype in DETECTOR_COLUMNS.items()},
        **ORIGIN_COLUMNS,
    }
    described = [provenance(campaign) for campaign in campaigns]
    header = {
        "format_version": FORMAT_VERSION,
        "simulated": any(campaign.simulated for campaign in campaigns),
        "provenance": described,
    }
    WRITERS[table_format](file, "candidates", columns, _rows(candidates, ifos, described), header)


def _rows(candidates: QuerySet[Candidate], ifos: list[str], described: list[dict[str, Any]]) -> Batches:
    origins = {
        one["campaign"]: (one["simulated"], one["seed"], one["model"]["sha256"], one["code_version"])
        for one in described
        if one["model"]
    }
    fields = ["glitch_class" if name == "class" else name for name in DETECTOR_COLUMNS]
    unseen = (None,) * len(fields)
    rows = candidates.prefetch_related(None).values_list(*CANDIDATE_COLUMNS).iterator(BATCH)
    while batch := list(islice(rows, BATCH)):
        observations = Observation.objects.filter(candidate__in=[row[-2] for row in batch]).order_by()
        seen = {row[:2]: row[2:] for row in observations.values_list("candidate", "ifo", *fields)}
        yield [
            [
                row[0],
                utc_text(row[0]),
                *row[1:],
                *(value for ifo in ifos for value in seen.get((row[-2], ifo), unseen)),
                *origins[row[-1]],
            ]
            for row in batch
        ]


def _write_csv(
    file: IO[bytes], _name: str, columns: dict[str, str], batches: Batches, _header: dict[str, Any]
) -> None:
    supplied = [index for index, name in enumerate(columns) if name.endswith(SUPPLIED_TEXT)]
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for batch in batches:
        for row in batch:
            for index in supplied:
                if row[index] and row[index][0] in "=+-@\t\r'":  # a spreadsheet would run it as a formula
                    row[index] = f"'{row[index]}"
        writer.writerows(batch)
    text.detach()


def _write_json(
    file: IO[bytes], name: str, columns: dict[str, str], batches: Batches, header: dict[str, Any]
) -> None:
    file.write(f'{json.dumps(header).removesuffix("}")}, "{name}": ['.encode())
    separator = "\n"
    for batch in batches:
        rows = ",\n".join(json.dumps(dict(zip(columns, row, strict=True))) for row in batch)
        file.write(f"{separator}{rows}".encode())
        separator = ",\n"
    file.write(b"\n]}\n")


def _write_hdf5(
    file: IO[bytes], name: str, columns: dict[str, str], batches: Batches, header: dict[str, Any]
) -> None:
    import h5py
    import numpy as np

    dtype = np.dtype(list(columns.items()))
    empty = [EMPTY[kind[0]] for kind in columns.values()]

    def record(row: list[Any]) -> tuple[Any, ...]:
        return tuple(
            blank if value is None else value.encode() if isinstance(value, str) else value
            for value, blank in zip(row, empty, strict=True)
        )

    with h5py.File(file, "w") as root:
        table = root.create_dataset(name, (0,), dtype, maxshape=(None,), chunks=(512,), compression=1)
        table.attrs.update({**header, "provenance": json.dumps(header["provenance"])})
        for batch in batches:
            table.resize(len(table) + len(batch), axis=0)
            table[-len(batch) :] = np.array([record(row) for row in batch], dtype)


WRITERS = {"csv": _write_csv, "json": _write_json, "hdf5": _write_hdf5}
