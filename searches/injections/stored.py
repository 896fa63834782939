"""Settings and injections as the database keeps them: a waveform's file goes by its hash, not by a path."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from searches import storage
from searches.models import Campaign, Stage
from workers.injections.families import Waveform
from workers.injections.settings import MAX_WAVEFORMS, Injection, InjectionSettings

FEW_WAVEFORMS = 20


def stored_settings(settings: InjectionSettings) -> dict[str, Any]:
    """Without the listed injections, which are too many to load with every query of the campaign."""
    stored = settings.model_dump(mode="json", exclude={"listed"})
    waveforms = list(map(_without_folder, stored["waveforms"]))
    # A table whose rows each have parameters of their own has no efficiency to give for any one waveform.
    by_family = len(settings.injected_waveforms) > min(max(FEW_WAVEFORMS, settings.total / 5), MAX_WAVEFORMS)
    return {
        **stored,
        "waveforms": waveforms,
        "total": settings.total,
        "rounds": settings.rounds,
        "by_family": bool(settings.listed) and by_family,
    }


def label_of(waveform: Waveform, campaign: Campaign) -> str:
    """The name under which a campaign counts this waveform's injections."""
    return f"any {waveform.family.replace('_', ' ')}" if campaign.settings["by_family"] else waveform.label


def stored_injection(injection: Injection) -> dict[str, Any]:
    stored = injection.model_dump(mode="json")
    return {**stored, "waveform": _without_folder(stored["waveform"])}


def settings_of(campaign: Campaign) -> InjectionSettings:
    """With waveform files located on this host."""
    values = {name: campaign.settings.get(name) for name in InjectionSettings.model_fields}
    values["waveforms"] = list(map(_locator(campaign), campaign.settings["waveforms"]))
    first = campaign.units.filter(stage=Stage.DRAW, index=0)
    values["listed"] = () if values["waveforms"] else injections_from(first.get().job["listed"], campaign)
    return InjectionSettings.model_validate(values)


def injections_from(stored: Iterable[dict[str, Any]], campaign: Campaign) -> tuple[Injection, ...]:
    locate = _locator(campaign)
    return tuple(Injection.model_validate({**one, "waveform": locate(one["waveform"])}) for one in stored)


def _without_folder(waveform: dict[str, Any]) -> dict[str, Any]:
    return {**waveform, "path": Path(waveform["path"]).name} if "path" in waveform else waveform


def _locator(campaign: Campaign) -> Callable[[dict[str, Any]], dict[str, Any]]:
    files = dict(campaign.uploads.values_list("sha256", "file"))

    def locate(waveform: dict[str, Any]) -> dict[str, Any]:
        if "path" not in waveform:
            return waveform
        return {**waveform, "path": str(storage.local_path(files[waveform["sha256"]]))}

    return locate
