"""Choosing a period, for scorecards and evidence packs."""

from datetime import timedelta, tzinfo
from typing import Any

from django import forms

from batches.lib import clock
from batches.models import Store
from batches.selectors.evidence import Evidence
from batches.selectors.items import item_history
from batches.selectors.scorecards import GROUPINGS, MOST_DAYS, Period

USUAL_DAYS = 28


class PeriodForm(forms.Form):
    """Its fields are `from` and `to`. A blank end is today, and a blank start four weeks before."""

    def __init__(self, data: Any, zone: tzinfo) -> None:
        super().__init__(data)
        self.zone = zone
        for name in ("from", "to"):
            self.fields[name] = forms.DateField(required=False, input_formats=["%Y-%m-%d"])

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if any(day and not 2000 <= day.year < 3000 for day in (data.get("from"), data.get("to"))):
            raise forms.ValidationError("Choose days in this era.")
        last = data.get("to") or clock.local_day(clock.now(), self.zone)
        self.period = Period(data.get("from") or last - timedelta(days=USUAL_DAYS - 1), last)
        if not 0 <= (self.period.last - self.period.first).days < MOST_DAYS:
            raise forms.ValidationError(f"A period ends no earlier than it starts, and has at most {MOST_DAYS:,} days.")
        return data


class ScorecardForm(PeriodForm):
    by = forms.ChoiceField(choices=[(name, name) for name in GROUPINGS], required=False)

    def clean_by(self) -> str:
        return str(self.cleaned_data["by"] or "store")


class EvidenceForm(PeriodForm):
    code = forms.CharField(required=False, max_length=300)

    def __init__(self, data: Any, store: Store) -> None:
        super().__init__(data, store.zone)
        self.store = store

    def clean_code(self) -> Any:
        item = item_history(self.store, code) if (code := self.cleaned_data["code"]) else None
        if item and not (item.states or item.observations or item.findings().exists()):
            raise forms.ValidationError("No file of this store has had this code.")
        return item

    def evidence(self) -> Evidence:
        return Evidence(self.store, self.period, self.cleaned_data["code"])
