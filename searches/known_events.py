"""Naming the candidates that fall at the time of a catalogued event."""

from django.db import transaction

from searches.models import Campaign, Candidate, KnownEvent
from searches.schedule import locked

TOLERANCE = 0.5  # s; catalogues round to 0.1 s, and a burst's peak comes a little before the merger


def load_known_events(text: str) -> int:
    """Replace the catalogue with this table, label every finished search anew, and count the events."""
    from workers.strain.catalog import read_event_table

    events = {
        event.name: KnownEvent(
            name=event.name,
            gps=event.gps,
            snr=event.snr,
            total_mass=event.total_mass,
            redshift=event.redshift,
        )
        for event in read_event_table(text)
    }
    with transaction.atomic():
        KnownEvent.objects.all().delete()
        KnownEvent.objects.bulk_create(events.values(), batch_size=500)
    for pk in list(Campaign.objects.filter(kind=Campaign.Kind.SEARCH).values_list("pk", flat=True)):
        with locked(pk) as campaign:
            label_known_events(campaign)
    return len(events)


def label_known_events(campaign: Campaign) -> None:
    """Bring the locked campaign's labels into line with the catalogue."""
    if campaign.simulated:  # its GPS times are made up
        return
    candidates = Candidate.objects.zero_lag().filter(campaign=campaign)
    candidates.exclude(known_event="").update(known_event="")
    for event in KnownEvent.objects.filter(gps__gte=campaign.start, gps__lte=campaign.end):
        near = candidates.filter(time__range=(event.gps - TOLERANCE, event.gps + TOLERANCE))
        near.update(known_event=event.name)
