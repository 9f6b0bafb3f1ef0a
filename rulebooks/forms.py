from typing import Any

from django import forms

from .advisories import ADVISORIES
from .definition import DECIDABLE, InvalidRules, Rules
from .models import RulebookVersion
from .money import Rounding
from .terms import Surface


def _ticks(label: str, choices: list[tuple[str, str]], help_text: str = "") -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label=label, choices=choices, required=False, widget=forms.CheckboxSelectMultiple, help_text=help_text
    )


class RulebookForm(forms.ModelForm):
    """A draft's settings as fields. A new draft starts from the current version."""

    tolerance_minor = forms.IntegerField(
        label="Rounding tolerance",
        help_text="In minor units. It applies only to batch prices finer than the minor unit, such as 1.995.",
    )
    rounding = forms.ChoiceField(label="Rounding mode", choices=[(mode, mode.replace("_", " ")) for mode in Rounding])
    digital_scope = _ticks("A digital promotion names", Surface.choices())
    in_store_scope = _ticks("An in-store promotion names", Surface.choices())
    all_scope = _ticks("A promotion for all channels names", Surface.choices())
    decision_statuses = _ticks(
        "Needs a price decision",
        [(status, status.label) for status in DECIDABLE],
        "This sets a batch's route. Exceptions and records to open are listed, and never clear, whatever is ticked.",
    )
    advisories = _ticks("Advisories", [(code, advisory.label) for code, advisory in ADVISORIES.items()])
    hours_to_fix = forms.IntegerField(label="Hours allowed for a fix")
    audit_size = forms.IntegerField(label="Items in an audit")
    audit_pass_percent = forms.FloatField(label="An audit's pass mark", help_text="The percentage that must be right.")
    audit_every_days = forms.IntegerField(label="Days between a store's audits", help_text="0 if none is ever due.")

    class Meta:
        model = RulebookVersion
        fields = ["rulebook_id", "note"]
        widgets = {"note": forms.Textarea({"rows": 2})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        source = self.instance if self.instance.pk else RulebookVersion.objects.current()
        self.initial.update(source.rules.to_json(), rulebook_id=source.rulebook_id)

    def clean_rulebook_id(self) -> str:
        return str(self.cleaned_data["rulebook_id"]).upper()

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                off = [code for code in ADVISORIES if code not in self.cleaned_data["advisories"]]
                self.instance.definition = Rules.from_json(self.cleaned_data | {"advisories_off": off}).to_json()
            except InvalidRules as invalid:
                for setting, message in invalid.errors.items():
                    self.add_error(setting, message)
        return self.cleaned_data
