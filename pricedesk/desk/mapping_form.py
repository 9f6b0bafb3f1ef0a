from typing import Any

from django import forms

from batches.intake.mapping import Sample
from batches.readers.profiles import InvalidProfile, Profile
from batches.readers.roles import FIELDS, Role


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

    def clean(self) -> dict[str, Any]:
        try:
            self.profile()
        except InvalidProfile as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data

    def profile(self, columns: dict[str, str | int] | None = None) -> Profile:
        settings = {name: value for name, value in self.cleaned_data.items() if value}
        return Profile.from_settings(settings | {"columns": columns or {}})


class ColumnsForm(forms.Form):
    """A choice of column for each of a role's fields."""

    prefix = "column"

    def __init__(self, role: Role, sample: Sample, data: Any) -> None:
        super().__init__(data or {f"{self.prefix}-{name}": at for name, at in sample.proposed.items()})
        self.layout = sample.layout
        columns = [(at, header.strip() or f"Column {at + 1}") for at, header in enumerate(sample.layout.headers)]
        for wanted in FIELDS[role]:
            needed = wanted.required and not wanted.stand_ins
            self.fields[wanted.name] = forms.TypedChoiceField(
                label=wanted.label,
                choices=[("", "Choose a column" if needed else "Not read"), *columns],
                coerce=int,
                empty_value=None,
                required=needed,
            )

    def clean(self) -> dict[str, Any]:
        read_as: dict[int, str] = {}
        for name, at in list(self.cleaned_data.items()):
            # One column may hold a range of dates.
            if at is not None and name != "sale_to" and read_as.setdefault(at, name) != name:
                self.add_error(name, f"This column is already read as: {self.fields[read_as[at]].label}.")
        return self.cleaned_data

    def columns(self) -> dict[str, str | int]:
        return {name: "" if at is None else self.layout.column_name(at) for name, at in self.cleaned_data.items()}
