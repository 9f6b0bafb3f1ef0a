import re
from datetime import date
from typing import Any

from django import forms
from django.http import QueryDict

from batches.checks.observations import OLDEST_ENTRY_SECONDS, Sending
from batches.findings import actions
from batches.models import Action, Setup
from batches.notices.audience import Mail
from pricedesk.accounts.models import User
from rulebooks.definition import MAX_AUDIT_SIZE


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


def _price_field(label: str, *, required: bool = True) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "off", "inputmode": "decimal"})
    return forms.CharField(label=label, max_length=60, required=required, widget=widget)


class EntryForm(forms.Form):
    code = forms.CharField(
        label="Code or barcode",
        max_length=200,
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "off"}),
    )
    key = forms.UUIDField(required=False, widget=forms.HiddenInput)
    age_seconds = forms.IntegerField(required=False, min_value=0, widget=forms.HiddenInput)

    def clean_age_seconds(self) -> int:
        if (age := self.cleaned_data["age_seconds"] or 0) > OLDEST_ENTRY_SECONDS:
            self.add_error(None, "This entry is over three days old. Look at the tag again.")
        return age

    @property
    def sending(self) -> Sending:
        return Sending(self.cleaned_data["key"], self.cleaned_data["age_seconds"])

    @property
    def typed(self) -> str:
        """A price that was doubted is confirmed by sending just the same again."""
        return " ".join(self.data.get(name, "") for name in self.fields if name == "code" or name.endswith("price"))

    @property
    def is_confirmed(self) -> bool:
        return self.data.get("doubted") == self.typed


class ObservationForm(EntryForm):
    price = _price_field("Price on the tag")
    new_tag = forms.BooleanField(label="I have just put this tag up", required=False)


class AuditEntryForm(EntryForm):
    tag_price = _price_field("Price on the tag")
    till_price = _price_field("Rang as (optional)", required=False)


class NewAuditForm(forms.Form):
    size = forms.IntegerField(label="Items", min_value=1, max_value=MAX_AUDIT_SIZE)
    promoted_percent = forms.IntegerField(
        label="Percent on promotion", min_value=0, max_value=100, required=False, help_text="Blank leaves it to chance."
    )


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


class PeopleForm(forms.Form):
    file = forms.FileField(label="A table of people", allow_empty_file=True)


class MailChoicesForm(forms.Form):
    kinds = forms.MultipleChoiceField(
        label="Send me", choices=Mail.choices, required=False, widget=forms.CheckboxSelectMultiple
    )


class DigestTimesForm(forms.ModelForm):
    class Meta:
        model = Setup
        fields = ["digest_minutes", "estate_digest_at"]
        widgets = {"estate_digest_at": forms.TimeInput({"type": "time"}, format="%H:%M")}
