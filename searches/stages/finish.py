"""Pools the slides, gives every pair its false-alarm rate, and closes the campaign's accounts."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db import connection

from searches import storage
from searches.known_events import label_known_events
from searches.leases import Lease, Outcome
from searches.models import Campaign, Candidate, Span, Stage, Unit
from searches.stages.hardware_injections import tabulate_hardware_injections
from searches.stages.inputs import done_units
from workers.coincidence.significance import Background, Significance

KEPT_SLID_PAIRS = 200
RATE_FIELDS = (
    "far",
    "far_is_upper_limit",
    "p_value",
    "distinct_glitches",
    "far_exclusive",
    "far_exclusive_is_upper_limit",
    "p_value_exclusive",
)


def run(lease: Lease) -> Outcome:
    significance = pooled_background(lease.campaign, lambda fraction: lease.renew(0.5 * fraction))
    candidates = Candidate.objects.filter(campaign=lease.campaign)
    kept = list(
        candidates.slid()
        .order_by("-rank", "scan__index", "snr")
        .values_list("pk", flat=True)[:KEPT_SLID_PAIRS]
    )
    rates = []
    for pairs in (candidates.filter(kind=Candidate.Kind.COINCIDENT), candidates.filter(pk__in=kept)):
        for pk, kind, group, rank, trials in list(pairs.values_list("pk", "kind", "group", "rank", "trials")):
            lease.renew(0.6)
            if values := rate_values(significance, group, rank, trials, slid=kind == Candidate.Kind.SLID):
                rates.append((*values, pk))

    def write_rows(campaign: Campaign) -> None:
        candidates.slid().exclude(pk__in=kept).only("pk").delete()
        _write_rates(rates)
        label_known_events(campaign)
        tabulate_hardware_injections(campaign)
        _account_for_failed_ranking(campaign)

    curves = [_described(significance, group) for group in sorted(significance.groups)]
    return Outcome(summary={"backgrounds": curves}, write_rows=write_rows)


def pooled_background(search: Campaign, on_unit: Callable[[float], None]) -> Significance:
    units = list(done_units(search, Stage.RANK))

    def backgrounds() -> Iterator[Background]:
        for count, unit in enumerate(units):
            on_unit(count / len(units))
            yield Background.from_bytes(storage.read(unit.file))

    return Significance(backgrounds())


def rate_values(significance: Significance, group: str, rank: float, trials: int, *, slid: bool) -> tuple:
    """The values of `RATE_FIELDS`, or none without a background."""
    rate = significance.false_alarm_rate(group, rank, trials=trials)
    if rate is None:
        return ()
    # A slid pair may itself be among those left out, and would then seem rarer than any noise.
    other = None if slid else significance.false_alarm_rate(group, rank, trials=trials, exclusive=True)
    exclusive = (float(other.far), bool(other.is_upper_limit), float(other.p_value)) if other else (None,) * 3
    return (
        float(rate.far),
        bool(rate.is_upper_limit),
        float(rate.p_value),
        int(rate.distinct_glitches),
        *exclusive,
    )


def _write_rates(rates: list[tuple]) -> None:
    # `bulk_update` builds a CASE for each field, which takes minutes for a long campaign.
    assignments = ", ".join(f"{field} = %s" for field in RATE_FIELDS)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {Candidate._meta.db_table} SET {assignments} WHERE id = %s", rates)


def _described(significance: Significance, group: str) -> dict[str, Any]:
    """The fields of `searches.results.Background`."""
    times = significance.groups[group]
    described = {"group": group, "live_time": float(times.live_time), "slid_time": float(times.slid_time)}
    for prefix, exclusive in (("", False), ("exclusive_", True)):
        ranks, fars = significance.curve(group, exclusive=exclusive)
        described |= {f"{prefix}ranks": list(map(float, ranks)), f"{prefix}fars": list(map(float, fars))}
    return described


def _account_for_failed_ranking(campaign: Campaign) -> None:
    for unit in campaign.units.filter(stage=Stage.RANK, state=Unit.State.FAILED):
        analysed = campaign.spans.filter(
            status=Span.Status.ANALYSED, start__gte=unit.start, end__lte=unit.end
        )
        campaign.add_spans(
            Span(
                status=Span.Status.VETOED,
                ifos=span.ifos,
                start=span.start,
                end=span.end,
                reason="the ranking failed",
            )
            for span in analysed
        )
