"""One injection, in the shape that pages show a candidate in."""

from functools import lru_cache

from searches.injections.stored import injections_from
from searches.models import Candidate, Injection, Observation
from searches.models.candidates import DetectorView
from searches.sources import scan_job
from workers.errors import InputError
from workers.injections import settings
from workers.results import Snippet
from workers.spectrograms.settings import ViewSettings
from workers.strain.spec import ScanJob


def drawn(injection: Injection) -> settings.Injection:
    return injections_from([injection.drawn], injection.campaign)[0]


def as_candidate(injection: Injection) -> Candidate:
    """Not to be saved. Where no pair was listed it has only the injected time and the observations."""
    views = list(injection.observations.all())
    unpaired = {"ifos": ",".join(view.ifo for view in views)}
    candidate = Candidate(
        id="",
        campaign=injection.campaign,
        kind=Candidate.Kind.COINCIDENT,
        time=injection.recovered_time or injection.time,
        shift=0,
        **{name: getattr(injection, name) for name in ("rank", "far", "far_is_upper_limit")},
        **{name: getattr(injection, f"recovered_{name}") for name in Injection.RECOVERED if name != "time"},
        **(injection.pair or unpaired),
    )
    observations = [
        Observation(**{field.name: getattr(view, field.name) for field in DetectorView._meta.fields})
        for view in views
    ]
    # Filled as `prefetch_related` would, so that `.observations.all()` asks nothing of the database.
    prefetched = Observation.objects.none()
    prefetched._result_cache, prefetched._prefetch_done = observations, True  # type: ignore[attr-defined]
    candidate._prefetched_objects_cache = {"observations": prefetched}  # type: ignore[attr-defined]
    return candidate


def injection_snippet(injection: Injection, ifo: str) -> tuple[Snippet, float] | None:
    """One detector's whitened data with the signal, and its arrival; None if the strain is not at hand."""
    assert injection.campaign.bundle
    views = ViewSettings.model_validate(injection.campaign.bundle.manifest["views"])
    try:
        snippet = _snippets(drawn(injection), scan_job(injection.scan).model_dump_json(), views).get(ifo)
    except (InputError, OSError):
        return None
    return (snippet, injection.arrivals.get(ifo, injection.time)) if snippet else None


@lru_cache(maxsize=4)  # a page asks for each detector, and for each length of view
def _snippets(injection: settings.Injection, job: str, views: ViewSettings) -> dict[str, Snippet]:
    from workers.injections.strain import injected_snippets

    return injected_snippets(injection, ScanJob.model_validate_json(job), views)
