from typing import Any

from django.contrib import admin
from django.db.models import QuerySet

from batches.checking.requests import request_checks
from batches.models import Alias, Feed, Product, SavedProfile, Store
from pricedesk.desk.forms import FeedForm, StoreForm

from .base import HeadOfficeAdmin, ScopedAdmin, managed_stores


@admin.register(Store)
class StoreAdmin(ScopedAdmin):
    form = StoreForm
    list_display = ["code", "name", "region", "currency", "time_zone", "opens_at"]
    list_filter = ["region"]
    search_fields = ["code", "name"]

    def get_queryset(self, request: Any) -> QuerySet[Store]:
        return managed_stores(request)

    def save_model(self, request: Any, obj: Store, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        request_checks([obj.pk])


@admin.register(Feed)
class FeedAdmin(HeadOfficeAdmin):
    form = FeedForm
    list_display = ["name", "code", "role", "chain_wide", "expected_by", "active"]

    def save_related(self, request: Any, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        request_checks(Store.objects.values_list("pk", flat=True))


@admin.register(SavedProfile)
class ProfileAdmin(HeadOfficeAdmin):
    list_display = ["name"]


class AliasInline(admin.TabularInline):
    model = Alias
    can_delete = False
    max_num = 0
    readonly_fields = ["code"]


@admin.register(Product)
class ProductAdmin(HeadOfficeAdmin):
    """To look at. The catalogue is loaded from files, where its conflicts are found."""

    list_display = ["code", "description", "aisle", "listed"]
    fields = ["code", "description", "aisle", "listed", "sold_on"]
    search_fields = ["code", "description", "=aliases__code"]
    ordering = ["code"]
    inlines = [AliasInline]

    def sold_on(self, product: Product) -> str:
        return ", ".join(surface.label for surface in product.surfaces) or "every surface"

    def has_add_permission(self, request: Any) -> bool:
        return False

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return False
