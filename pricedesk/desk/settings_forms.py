"""Forms for what head office may tune."""

from decimal import Decimal
from typing import Any

from django import forms

from batches.domain.tunables import InvalidThresholds, Tunables
from batches.models import LlmTerms
from pricedesk.web.seen import SeenForm
from rulebooks.forms import RulebookForm
from rulebooks.models import RulebookVersion
from rulebooks.money import DECIMALS, Currency, money


def _rate(label: str) -> forms.DecimalField:
    return forms.DecimalField(label=label, required=False, min_value=0, max_digits=10, decimal_places=DECIMALS)


class LlmTermsForm(SeenForm, forms.ModelForm):
    input_price = _rate("Price of a million tokens in")
    output_price = _rate("Price of a million tokens out")

    class Meta:
        model = LlmTerms
        fields = ["daily_calls", "currency"]

    def __init__(self, *args: Any, instance: LlmTerms, **kwargs: Any) -> None:
        rates = {"input_price": instance.input_rate, "output_price": instance.output_rate}
        initial = {name: Currency().format(rate) for name, rate in rates.items()}
        super().__init__(*args, instance=instance, initial=initial, **kwargs)  # type: ignore[misc]

    def clean_currency(self) -> str:
        return str(self.cleaned_data["currency"]).upper()

    def save(self, commit: bool = True) -> LlmTerms:
        def exact(price: Decimal | None) -> int | None:
            return None if price is None else money(f"{abs(price):f}")

        self.instance.input_rate = exact(self.cleaned_data["input_price"])
        self.instance.output_rate = exact(self.cleaned_data["output_price"])
        return super().save(commit)


class DraftForm(SeenForm, RulebookForm):
    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if not (self.errors or self.instance.pk):
            drafts = RulebookVersion.objects.filter(
                published_at=None, rulebook_id=data["rulebook_id"], note=data["note"]
            )
            if any(draft.definition == self.instance.definition for draft in drafts):
                raise forms.ValidationError("This very draft is saved already. It is listed with the versions.")
        return data


class RecordForm(forms.Form):
    record = forms.FileField(label="A record", help_text="It is neither stored nor sent.")


class ThresholdsForm(SeenForm, forms.Form):
    """A field for each threshold. One that is left blank is inherited."""

    def __init__(self, inherited: Tunables, own: dict[str, Any], data: Any, prefix: str) -> None:
        super().__init__(data, initial=own, prefix=prefix)
        self.inherited = inherited
        for name, about in inherited.described().items():
            kind = forms.IntegerField if about["type"] == "integer" else forms.FloatField
            self.fields[name] = kind(
                label=about["title"],
                help_text=about["description"],
                min_value=about["minimum"],
                max_value=about["maximum"],
                required=False,
            )
            self.fields[name].widget.attrs["placeholder"] = f"{getattr(inherited, name):g}"

    def clean(self) -> dict[str, Any]:
        values = {name: value for name, value in self.cleaned_data.items() if value is not None}
        try:
            self.inherited.from_json(self.inherited.to_json() | values)
        except InvalidThresholds as error:
            raise forms.ValidationError(dict(error.errors)) from None
        return values
