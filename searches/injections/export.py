"""The table of injections with their recovery. As CSV or XML it can be loaded and injected again."""

from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from django.db.models import QuerySet

from searches.export import BATCH, DETECTOR_COLUMNS, FORMAT_VERSION, WRITERS, Batches
from searches.formats import INJECTION_FORMATS as FORMATS
from searches.models import Campaign, Injection, InjectionObservation
from searches.results import provenance
from workers.injections import settings

__all__ = ["FORMATS", "write_injections"]

# Types in HDF5, as for candidates. The other columns that define an injection are floats.
DRAWN_TYPES = {"number": "i8", "seed": "i8", "name": "S480", "family": "S16", "scaled_by": "S8"}
STORED_COLUMNS = {
    **dict.fromkeys(("hrss", "distance", "snr", "rank", "far"), "f8"),
    "far_is_upper_limit": "?",
    **{f"recovered_{name}": "f8" for name in Injection.RECOVERED},
    "flagged_in_both": "S80",
    "round": "i8",
}
PAIR_COLUMNS = {"ifos": "S11", "delay": "f8", "phase": "f8", "correlation": "f8"}
ORIGIN_COLUMNS = {"campaign": "i8", "search": "i8", "simulated": "?", "model": "S64", "code_version": "S64"}


def write_injections(
    injections: QuerySet[Injection], file: IO[bytes], table_format: str, *, campaign: Campaign
) -> None:
    """Write some of a campaign's injections, in their own order, as one of `FORMATS`."""
    from workers.injections.tables import CSV_COLUMNS, sim_burst_xml

    if table_format == "xml":
        rows = list(injections.values_list("drawn", "hrss"))
        drawn = [settings.Injection.model_validate(one) for one, _ in rows]
        file.write(sim_burst_xml(drawn, hrss=[hrss for _, hrss in rows]))
        return
    ifos, described = campaign.ifos.split(","), provenance(campaign)
    detector = {"injected_snr": "f8", **DETECTOR_COLUMNS}
    columns = {
        **{name: DRAWN_TYPES.get(name, "f8") for name in CSV_COLUMNS},
        **STORED_COLUMNS,
        **{f"recovered_{name}": dtype for name, dtype in PAIR_COLUMNS.items()},
        **{f"{ifo}_{name}": dtype for ifo in ifos for name, dtype in detector.items()},
        **ORIGIN_COLUMNS,
    }
    model = described["model"]["sha256"]
    origin = (campaign.pk, campaign.search_id, campaign.simulated, model, described["code_version"])
    header = {
        "format_version": FORMAT_VERSION,
        "simulated": campaign.simulated,
        "provenance": [described],
    }
    WRITERS[table_format](file, "injections", columns, _rows(injections, ifos, origin), header)


def _rows(injections: QuerySet[Injection], ifos: list[str], origin: tuple[Any, ...]) -> Batches:
    from workers.injections.tables import csv_row

    fields = ["glitch_class" if name == "class" else name for name in DETECTOR_COLUMNS]
    unseen = (None,) * len(fields)
    rows: Iterator[tuple[Any, ...]] = (
        injections.prefetch_related(None)
        .values_list("pk", "drawn", "snrs", "pair", *STORED_COLUMNS)
        .iterator(BATCH)
    )
    while batch := list(islice(rows, BATCH)):
        views = InjectionObservation.objects.filter(injection__in=[row[0] for row in batch]).order_by()
        seen = {row[:2]: row[2:] for row in views.values_list("injection", "ifo", *fields)}
        yield [
            [
                *csv_row(settings.Injection.model_validate(drawn)).values(),
                *stored,
                *map((pair or {}).get, PAIR_COLUMNS),
                *(value for ifo in ifos for value in (snrs.get(ifo), *seen.get((pk, ifo), unseen))),
                *origin,
            ]
            for pk, drawn, snrs, pair, *stored in batch
        ]
