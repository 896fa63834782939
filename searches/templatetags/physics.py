"""Filters and tags for times, rates and terms."""

import math

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from searches import glossary, wording
from searches.models import Campaign

register = template.Library()
register.simple_tag(glossary.term)
register.filter("rank", wording.rank_text)
register.filter("far", wording.far_text)
register.filter("ifar", wording.ifar_text)
register.filter("p_value", wording.p_value_text)
register.filter("probability", wording.probability_text)
register.filter(wording.percent)
register.filter(wording.class_name)
register.filter(wording.span)
register.filter(wording.kiloparsecs)
register.filter(wording.once_in)
register.filter(wording.parameter)
register.filter(wording.utc)


@register.filter
def significant(value: float | None, digits: int = 3) -> str:
    return wording.NOTHING if value is None else wording.significant(value, digits)


@register.filter
def amplitude(value: float, axis: str) -> str:
    """hrss is in the field's usual unit of 1e-22 per root hertz."""
    if axis == "distance":
        return wording.kiloparsecs(value)
    return wording.significant(value * 1e22 if axis == "hrss" else value)


@register.filter
def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:+.1f} ms"


@register.filter
def seconds(value: float) -> str:
    """An exact count of seconds, for accounts that must add up."""
    return f"{value:,.3f}".rstrip("0").removesuffix(".") + " s"


@register.filter
def wait(seconds: float) -> str:
    """An estimate of time, as rough as it deserves."""
    return f"{math.ceil(seconds / 5) * 5 or 5} s" if seconds < 175 else wording.span(seconds, digits=2)


@register.filter
def share_of(part: float, whole: float) -> str:
    return wording.percent(part / whole if whole else None)


@register.filter
def likeliest(probabilities: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(probabilities.items(), key=lambda item: -item[1])[:4]


@register.filter
def numbered(campaign: Campaign) -> str:
    """``Search 3``. A bare ``Injection 3`` would name one of a campaign's injections."""
    noun = " campaign" * (campaign.kind == Campaign.Kind.INJECTION)
    return f"{campaign.get_kind_display()}{noun} {campaign.pk}"


@register.filter
def detectors(ifos: str) -> SafeString:
    """``H1,L1``, with each detector in its colour."""
    names = format_html_join(" ", '<span class="ifo {0}">{0}</span>', ((ifo,) for ifo in ifos.split(",")))
    return format_html('<span class="nowrap">{}</span>', names)
