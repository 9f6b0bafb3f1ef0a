from dataclasses import replace
from typing import Any

from django import forms

from batches.intake.mapping import Sample
from batches.readers.formats.text import fold
from batches.readers.profiles import InvalidProfile, Profile
from batches.readers.roles import FIELDS, Role
from batches.readers.tables.headers import usual_names
from batches.readers.tables.unread_columns import that_may_change_a_price
from rulebooks.terms import Scope

# The fields that can be given one value for the whole file.
_VALUES = ("tax_included", "tax_rate", "deposit_included", "scope")


def _choice(label: str, *choices: tuple[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=choices)


class LayoutForm(forms.Form):
    """The settings of a profile other than its columns."""

    key = _choice("Codes are", ("text", "Text: 0017 is not 17"), ("gtin", "Barcodes, in any length"))
    decimal = _choice("Decimal mark", ("", "Detect"), (".", "Point: 1.99"), (",", "Comma: 1,99"))
    date_order = _choice("Dates", ("", "Detect"), ("dmy", "Day first"), ("mdy", "Month first"), ("ymd", "Year first"))
    separator = _choice("Separator", ("", "Detect"), (",", "Comma"), (";", "Semicolon"), ("\t", "Tab"), ("|", "Bar"))
    encoding = forms.CharField(
        required=False, max_length=40, widget=forms.TextInput({"placeholder": "Detect", "list": "encodings"})
    )
    sheet = forms.CharField(label="Worksheet", required=False, widget=forms.TextInput({"placeholder": "Detect"}))
    record = forms.CharField(label="XML or JSON row", required=False, widget=forms.TextInput({"placeholder": "Detect"}))

    minor_units = forms.BooleanField(label="Prices are in minor units: 249 is 2.49", required=False)
    lacks_check_digits = forms.BooleanField(label="Barcodes lack their last digit", required=False)
    scale_prefixes = forms.CharField(label="A scale's barcodes start with", required=False, help_text="Such as 2.")
    tax_included = _choice("Tax, if no column says", ("", "Detect"), ("yes", "Included"), ("no", "Not included"))
    tax_rate = forms.CharField(label="Tax rate, if no column says", required=False, max_length=10)
    deposit_included = _choice("Deposit, if no column says", ("", "Not included"), ("yes", "Included"))
    scope = _choice("Scope, if no column says", ("", "---------"), *Scope.choices()[:3])

    def __init__(self, role: Role, saved: Profile, data: Any) -> None:
        """What it has no field for stays as it is `saved`."""
        answers = {name: {"True": "yes", "False": "no"}.get(str(value), value) for name, value in saved.values.items()}
        own = {"lacks_check_digits": not saved.check_digits, "scale_prefixes": " ".join(saved.scale_prefixes)}
        super().__init__(data or {"key": "text"} | saved.to_settings() | answers | own)
        self.saved = saved
        for name in set(_VALUES) - {wanted.name for wanted in FIELDS[role]}:
            del self.fields[name]

    def clean(self) -> dict[str, Any]:
        try:
            self.profile()
        except InvalidProfile as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data

    def profile(self) -> Profile:
        """With the saved columns."""
        typed = {name: value for name, value in self.cleaned_data.items() if value}
        kept = {name: value for name, value in self.saved.to_settings().items() if name not in self.fields}
        values = {name: value for name, value in self.saved.values.items() if name not in self.fields}
        typed["values"] = values | {name: typed.pop(name) for name in _VALUES if name in typed}
        typed["check_digits"] = not typed.pop("lacks_check_digits", False)
        typed["scale_prefixes"] = typed.get("scale_prefixes", "").replace(",", " ").split()
        return Profile.from_settings(kept | typed)


class ColumnsForm(forms.Form):
    """A choice of column for each of a role's fields."""

    prefix = "column"

    def __init__(self, role: Role, sample: Sample, profile: Profile, data: Any) -> None:
        proposed = {f"{self.prefix}-{name}": at for name, at in sample.proposed.items()}
        super().__init__(data or proposed | {f"{self.prefix}-ignore": list(profile.ignore)})
        self.layout, self.wanted = sample.layout, FIELDS[role]
        columns = [(at, header.strip() or f"Column {at + 1}") for at, header in enumerate(sample.layout.headers)]
        for wanted in FIELDS[role]:
            needed = wanted.required and not wanted.stand_ins and wanted.name not in profile.values
            self.fields[wanted.name] = forms.TypedChoiceField(
                label=wanted.label,
                choices=[("", "Choose a column" if needed else "Not read"), *columns],
                coerce=int,
                empty_value=None,
                required=needed,
            )
        if doubtful := that_may_change_a_price(sample.layout, role, replace(profile, ignore=())):
            self.fields["ignore"] = forms.MultipleChoiceField(
                label="These only sound as if they changed a price",
                choices=[(header, header) for header in doubtful],
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    @property
    def usual_fields(self) -> list[forms.BoundField]:
        """With any further one that the file has."""
        return [
            self[each.name] for each in self.wanted if not each.further or self[each.name].value() not in (None, "")
        ]

    @property
    def further_fields(self) -> list[forms.BoundField]:
        usual = {field.name for field in self.usual_fields}
        return [self[each.name] for each in self.wanted if each.name not in usual]

    def clean(self) -> dict[str, Any]:
        read_as: dict[int, str] = {}
        for name, at in list(self.cleaned_data.items()):
            # One column may hold a range of dates.
            if isinstance(at, int) and name != "sale_to" and read_as.setdefault(at, name) != name:
                self.add_error(name, f"This column is already read as: {self.fields[read_as[at]].label}.")
        return self.cleaned_data

    def applied_to(self, profile: Profile) -> Profile:
        """A further column that the sample lacks is left to be detected, should the system add it."""
        chosen = {wanted: self.cleaned_data[wanted.name] for wanted in self.wanted}
        headers = {fold(header) for header in self.layout.headers}
        columns = {
            wanted.name: "" if at is None else self.layout.column_name(at)
            for wanted, at in chosen.items()
            if at is not None or not wanted.further or headers & usual_names(wanted)
        }
        ignore = tuple(self.cleaned_data.get("ignore", ()))
        return replace(profile, preset=self.layout.match.preset, columns=columns, ignore=ignore)
