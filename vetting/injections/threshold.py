"""The false-alarm rate at which an injection counts as found, and the rest that an address may choose."""

from typing import Any

from django import forms

from gwweb.accounts.models import User
from searches import wording
from searches.injections.exposure import check_far, default_far, exposure
from searches.models import Campaign
from workers.errors import InputError

_WAITS = (wording.HOUR, wording.DAY, 7 * wording.DAY, 30 * wording.DAY)
USUAL_FARS = tuple(1 / wait for wait in (*_WAITS, wording.YEAR, 10 * wording.YEAR, 100 * wording.YEAR))
AXES = {"hrss": "hrss", "snr": "Network SNR", "distance": "Distance"}
LISTED_CAMPAIGNS = 200


class Reading(forms.Form):
    """How to read a campaign. Its background supports `threshold`, and so does the compared one's."""

    far = forms.FloatField(label="Found at a FAR of", required=False)
    compare = forms.IntegerField(label="Side by side with", required=False)
    axis = forms.ChoiceField(label="Against", required=False, choices=AXES)
    waveform = forms.CharField(label="Waveform", required=False, strip=False)

    def __init__(self, data: Any, campaign: Campaign, user: User) -> None:
        super().__init__(data)
        self.campaign = campaign
        self.other: Campaign | None = None
        self._others = (
            Campaign.objects.visible_to(user)
            .filter(kind=Campaign.Kind.INJECTION, state=Campaign.State.FINISHED)
            .exclude(pk=campaign.pk)
        )
        self.full_clean()
        self.threshold: float = self.cleaned_data.get("far") or max(map(default_far, self.campaigns))

    @property
    def campaigns(self) -> list[Campaign]:
        return [self.campaign, self.other] if self.other else [self.campaign]

    def clean(self) -> None:
        if (number := self.cleaned_data.get("compare")) is not None:
            self.other = self._others.filter(pk=number).first()
            if not self.other:
                self.add_error("compare", f"campaign {number} is not another finished injection campaign")
        for campaign in self.campaigns:
            try:
                if (far := self.cleaned_data.get("far")) is not None:
                    check_far(campaign, far)
            except InputError as error:
                self.add_error("far", f"in campaign {campaign.pk}, {error}" if self.other else str(error))

    def supported_fars(self) -> list[float]:
        lowest = max(exposure(campaign).lowest_far for campaign in self.campaigns)
        return sorted({lowest, self.threshold, *(far for far in USUAL_FARS if far >= lowest)}, reverse=True)

    def comparable(self) -> list[Campaign]:
        listed = list(self._others.only("name")[:LISTED_CAMPAIGNS])
        return [*listed, self.other] if self.other and self.other not in listed else listed
