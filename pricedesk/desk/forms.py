import re
from datetime import date
from typing import Any

from django import forms
from django.http import QueryDict

from batches.findings import actions
from batches.intake.llm.config import NotConfigured, configured
from batches.models import Action, Feed, Store
from batches.readers.records.record import Reader
from batches.readers.roles import SURFACE_ROLES
from batches.readers.tables.stores import time_zones
from pricedesk.accounts.models import User

from .seen import SeenForm

_TIME_INPUT = forms.TimeInput({"type": "time"}, format="%H:%M")


class StoreForm(SeenForm, forms.ModelForm):
    time_zone = forms.ChoiceField(
        choices=lambda: [("", "---------"), *((name, name) for name in time_zones().values())]
    )

    class Meta:
        model = Store
        fields = [
            "code",
            "name",
            "region",
            "price_zone",
            "currency",
            "time_zone",
            "surfaces",
            "opens_at",
            "closed_on",
            "active",
        ]
        widgets = {"opens_at": _TIME_INPUT}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.pk:
            self.fields["active"].disabled = True


class FeedForm(SeenForm, forms.ModelForm):
    class Meta:
        model = Feed
        fields = [
            "name", "code", "role", "stores", "file_pattern", "chain_wide", "expected_by", "profile", "preset",
            "reader", "partial", "exports_tomorrow", "confirms_tags", "active",
        ]  # fmt: skip
        widgets = {"expected_by": _TIME_INPUT, "stores": forms.CheckboxSelectMultiple}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["reader"].required = False
        # These say what the files already stored mean.
        if self.instance.pk and self.instance.uploads.filter(state="done").exists():
            self.fields["role"].disabled = self.fields["chain_wide"].disabled = True

    def clean_reader(self) -> str:
        if self.cleaned_data["reader"] == Reader.LLM and "reader" in self.changed_data:
            try:
                configured()
            except NotConfigured as error:
                raise forms.ValidationError(str(error)) from None
        return str(self.cleaned_data["reader"] or Reader.PLAIN)

    def clean(self) -> dict[str, Any]:
        """A surface has one price, so a second full feed would overwrite the first and could hide its faults."""
        super().clean()
        data = self.cleaned_data
        if data.get("role") in SURFACE_ROLES and data.get("active") and not data.get("partial"):
            rivals = Feed.objects.filter(role=data["role"], active=True, partial=False).exclude(pk=self.instance.pk)
            if rival := (rivals.serving(data["stores"]) if data.get("stores") else rivals).first():
                message = (
                    f"{rival} already sends full files for some of these stores. Choose others, or make one partial."
                )
                self.add_error("stores", message)
        return data


class ActionForm(forms.Form):
    kind = forms.TypedChoiceField(choices=[(kind, kind.label) for kind in actions.PEOPLES_ACTIONS], coerce=Action.Kind)
    note = forms.CharField(required=False)
    owner = forms.ModelChoiceField(User.objects.none(), required=False, empty_label="Nobody")
    whole_filter = forms.BooleanField(required=False)
    newest_action = forms.IntegerField(required=False, min_value=0, max_value=2**62)

    def __init__(self, stores: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        owner: Any = self.fields["owner"]
        owner.queryset = actions.possible_owners(stores)


def numbers_by_id(data: QueryDict, name: str) -> dict[int, int]:
    """A page sends "ID:NUMBER" for each row, to say which version or price it showed."""
    pairs = (re.fullmatch(r"([0-9]{1,18}):([0-9]{1,19})", value) for value in data.getlist(name))
    return {int(pair[1]): int(pair[2]) for pair in pairs if pair}


class ObservationForm(forms.Form):
    code = forms.CharField(
        label="Code or barcode",
        max_length=200,
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "off"}),
    )
    price = forms.CharField(
        label="Price on the tag", max_length=60, widget=forms.TextInput({"autocomplete": "off", "inputmode": "decimal"})
    )
    new_tag = forms.BooleanField(label="I have just put this tag up", required=False)


class ItemQueryForm(forms.Form):
    code = forms.CharField(label="Code, barcode or name", max_length=300)
    day = forms.DateField(required=False, input_formats=["%Y-%m-%d"], widget=forms.TextInput({"type": "date"}))

    def clean_day(self) -> date | None:
        day = self.cleaned_data["day"]
        if day and not 1970 < day.year < 3000:
            raise forms.ValidationError("Choose a day in this era.")
        return day


class SampleForm(forms.Form):
    sample = forms.FileField(label="A recent file from this system", allow_empty_file=True)
