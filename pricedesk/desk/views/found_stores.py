"""Add the stores that a chain's files name, with no typing."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from batches.captures.routing import StoreIndex
from batches.intake.stores import save_stores
from batches.models import Store
from batches.readers import limits
from batches.readers.source import Refusal, Source
from batches.readers.tables.store_codes import store_codes_in
from batches.readers.tables.stores import STORE_CODE
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.web.setup_forms import StoreForm

_SHARED = ("currency", "time_zone", "surfaces", "opens_at")


class NewStoresForm(StoreForm):
    """The settings that they all get."""

    codes = forms.MultipleChoiceField(label="Stores", widget=forms.CheckboxSelectMultiple)

    def __init__(self, codes: list[str], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {name: self.fields[name] for name in ("codes", *_SHARED)}
        known, field = StoreIndex(Store.objects.all()), self.fields["codes"]
        new = {code.lower(): code for code in codes if STORE_CODE.fullmatch(code) and not known.get(code)}
        field.choices, field.initial = [(code, code) for code in new.values()], list(new.values())  # type: ignore[attr-defined]

    def stores(self) -> list[Store]:
        shared = {name: getattr(self.instance, name) for name in _SHARED}
        return [Store(code=code, **shared) for code in self.cleaned_data["codes"]]


@head_office_only
def from_files(request: SignedInRequest) -> HttpResponse:
    form, error = None, ""
    if "codes" in request.POST or "currency" in request.POST:
        form = NewStoresForm(request.POST.getlist("found"), request.POST)
        if form.is_valid():
            save_stores(stores := form.stores())
            messages.success(request, f"Added {len(stores):,} store{pluralize(stores)}. Now send their files.")
            return redirect("new-upload")
    elif request.method == "POST":
        try:
            like = Store.objects.values(*_SHARED).first()
            form = NewStoresForm(_codes_in(request), initial=like)
        except (Refusal, ValidationError) as refusal:
            error = " ".join(getattr(refusal, "messages", [str(refusal)]))
    if form and not form.fields["codes"].initial:
        form, error = None, "All of the stores that these files name have been added already."
    return render(request, "desk/found_stores.html", {"form": form, "error": error})


def _codes_in(request: SignedInRequest) -> list[str]:
    files = request.FILES.getlist("files")
    for file in files:
        limits.check_size(str(file.name), file.size or 0)
    if not (codes := store_codes_in([Source(str(file.name), file.read()) for file in files])):
        raise ValidationError(
            "No store was found. Choose several stores' files, a ZIP of them, or a file with a store column."
        )
    return codes
