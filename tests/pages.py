"""Finding every address of the site, and filling a campaign with many rows quickly."""

import html
import itertools
import random
from contextlib import suppress

from django.urls import NoReverseMatch, URLResolver, get_resolver, reverse
from django.utils.html import strip_tags

from searches.bundles import default_bundle
from searches.formats import FORMATS, INJECTION_FORMATS
from searches.models import Campaign, Candidate, Observation, Stage, Unit
from tests.campaigns import GRID_LINE, submitted
from vetting.injections.scatter import PLOTS


def routes(patterns=None, prefix=""):
    """The name of every route, with the names of its parameters."""
    for pattern in patterns or get_resolver().url_patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else prefix)
        else:
            yield prefix + pattern.name, list(pattern.pattern.regex.groupindex)


def every_address(campaigns, candidates):
    """Every route, filled with each of these ids that fits it. A new kind of parameter must be added here."""
    fillings = {
        "pk": [*campaigns, *candidates],
        "sha256": [default_bundle().sha256],
        "table_format": list(FORMATS | INJECTION_FORMATS),
        "number": [0],
        "plot": PLOTS,
        "token": ["not-a-token"],
    }
    for name, parameters in routes():
        found = []
        for values in itertools.product(*(fillings[parameter] for parameter in parameters)):
            with suppress(NoReverseMatch):
                found.append(reverse(name, kwargs=dict(zip(parameters, values, strict=True))))
        assert found, f"nothing fits the route {name}"
        yield from found


def body(response):
    return b"".join(response.streaming_content) if response.streaming else response.content


def words(response):
    """A page's text without its markup."""
    return " ".join(html.unescape(strip_tags(response.text.replace("</td>", " "))).split())


def filled_campaign(owner, count, *, seed=0, **options):
    """A finished campaign of made-up candidates, rich in tied and empty values. Nothing is searched."""
    rng = random.Random(seed)
    campaign = submitted(owner, **options)
    Campaign.objects.filter(pk=campaign.pk).update(state=Campaign.State.FINISHED)
    campaign.refresh_from_db()
    scan = Unit.objects.filter(campaign=campaign, stage=Stage.SCAN).first()
    candidates = [_made_up(rng, campaign, scan, count) for _ in range(count)]
    Candidate.objects.bulk_create(candidates, batch_size=500)
    Observation.objects.bulk_create(
        (_seen(rng, candidate, ifo) for candidate in candidates for ifo in candidate.ifos.split(",")),
        batch_size=500,
    )
    return campaign


def _made_up(rng, campaign, scan, count):
    kind = rng.choice(["coincident", "coincident", "single", "slid"])
    is_pair, far = kind != "single", rng.choice([1e-9, 1e-9, 1e-5, rng.random(), None])
    judged = is_pair and far is not None
    return Candidate(
        campaign=campaign,
        scan=scan,
        kind=kind,
        ifos="H1,L1" if is_pair else rng.choice(["H1", "L1"]),
        time=GRID_LINE + rng.randrange(count // 2 + 1) + 0.25,
        shift=3 if kind == "slid" else 0,
        frequency=rng.choice([40, 100, 900]),
        bandwidth=50,
        duration=rng.choice([0.01, 0.3]),
        snr=rng.choice([6, 12, rng.uniform(5, 50)]),
        rank=rng.choice([10, rng.uniform(1, 60)]) if is_pair else -0.5,
        flags=rng.choice(["coincident", "coincident,chirp"] if is_pair else ["gram", "density,gram"]),
        delay=rng.choice([0, 0.007]) if is_pair else None,
        correlation=rng.choice([0.5, rng.random(), None]) if is_pair else None,
        far=far if judged else None,
        far_is_upper_limit=far == 1e-9 if judged else None,
        p_value=far if judged else None,
    )


def _seen(rng, candidate, ifo):
    name = rng.choice(["Blip", "Chirp", "Koi_Fish"])
    scores = ("map_x", "map_y", "map_density", "density", "gram", "density_percentile", "gram_percentile")
    return Observation(
        candidate=candidate,
        ifo=ifo,
        time=candidate.time,
        snr=candidate.snr,
        glitch_class=name,
        probabilities={name: 0.9, "Tomte": 0.1},
        latent=bytes(400),
        **{score: rng.random() for score in scores},
    )
