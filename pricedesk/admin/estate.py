import tomllib
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet

from batches.intake.stores import save_stores
from batches.models import Alias, Feed, Product, SavedProfile, Store
from batches.readers.profiles import Profile
from pricedesk.web.seen import SeenForm
from pricedesk.web.setup_forms import FeedForm, StoreForm

from .base import HeadOfficeAdmin, ReadOnly, ScopedAdmin, managed_stores


@admin.register(Store)
class StoreAdmin(ScopedAdmin):
    form = StoreForm
    list_display = ["code", "name", "region", "price_zone", "currency", "time_zone", "opens_at", "active"]
    list_filter = ["region", "price_zone", "active"]
    search_fields = ["code", "name"]

    def get_queryset(self, request: Any) -> QuerySet[Store]:
        return managed_stores(request)

    def save_model(self, request: Any, obj: Store, form: Any, change: bool) -> None:
        save_stores([obj])


@admin.register(Feed)
class FeedAdmin(HeadOfficeAdmin):
    form = FeedForm
    list_display = ["name", "code", "role", "chain_wide", "expected_by", "active"]

    def save_related(self, request: Any, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        form.follow_up()


class TomlField(forms.CharField):
    widget = forms.Textarea

    def prepare_value(self, value: Any) -> Any:
        return Profile.from_settings(value).to_toml() if isinstance(value, dict) else value

    def clean(self, value: Any) -> dict[str, Any]:
        try:
            return tomllib.loads(super().clean(value))
        except tomllib.TOMLDecodeError as error:
            raise forms.ValidationError(f"This is not valid TOML: {error}") from None


class ProfileForm(SeenForm, forms.ModelForm):
    settings = TomlField(help_text='As in a profile file. "Map its columns" on a feed\'s page writes this for you.')


@admin.register(SavedProfile)
class ProfileAdmin(HeadOfficeAdmin):
    form = ProfileForm
    list_display = ["name"]


class AliasInline(admin.TabularInline):
    model = Alias
    can_delete = False
    max_num = 0
    readonly_fields = ["code"]


@admin.register(Product)
class ProductAdmin(ReadOnly, HeadOfficeAdmin):
    """To look at. The catalogue is loaded from files, where its conflicts are found."""

    list_display = ["code", "description", "aisle", "listed"]
    fields = ["code", "description", "aisle", "listed", "sold_on"]
    search_fields = ["code", "description", "=aliases__code"]
    ordering = ["code"]
    inlines = [AliasInline]

    def sold_on(self, product: Product) -> str:
        return ", ".join(surface.label for surface in product.surfaces) or "every surface"
