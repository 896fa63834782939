"""Draws one round of injections from the seed and the earlier rounds, and cuts it into batches."""

from searches.injections.checks import far_warnings, left_out
from searches.injections.exposure import check_injectable, default_far, open_time
from searches.injections.results import Recoveries
from searches.injections.stored import settings_of, stored_injection
from searches.leases import Lease, Outcome
from searches.models import Campaign, Stage, Unit
from workers.injections.draw import draw_round
from workers.injections.placement import place


def run(lease: Lease) -> Outcome:
    campaign, number = lease.campaign, lease.unit.index
    search = campaign.search
    assert search
    check_injectable(search)
    settings = settings_of(campaign)
    aimed = settings.model_copy(update={"far": min(default_far(campaign), 1)})
    drawn = draw_round(aimed, number, Recoveries(campaign).measured)
    batches, outside = place(drawn, open_time(search), seed=settings.seed, round=number)
    warnings = [*far_warnings(search, settings.far), *left_out(len(outside), len(drawn), search)]
    spans = list(search.units.filter(stage=Stage.SCAN).order_by("index").values("start", "end"))
    first = campaign.units.filter(stage=Stage.INJECT).count()
    units = [
        Unit(
            campaign=campaign,
            stage=Stage.INJECT,
            index=index,
            job={
                "round": number,
                "scan": batch.job,
                "injections": [*map(stored_injection, batch.injections)],
            },
            weight=len(batch.injections),
            **spans[batch.job],
        )
        for index, batch in enumerate(batches, first)
    ]

    def write_rows(campaign: Campaign) -> None:
        Unit.objects.bulk_create(units, batch_size=100)
        campaign.problems = list(dict.fromkeys([*campaign.problems, *warnings]))
        campaign.save(update_fields=["problems"])

    return Outcome(write_rows=write_rows)
