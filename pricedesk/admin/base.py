from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from batches.models import Access, Store


def managed_stores(request: Any) -> QuerySet[Store]:
    return Store.objects.for_user(request.user, Access.MANAGER)


def link(route: str, pk: int, text: object) -> str:
    return format_html('<a href="{}">{}</a>', reverse(route, args=[pk]), text)


class HeadOfficeAdmin(admin.ModelAdmin):
    """Django asks User.has_perm, which is true for head office alone."""

    show_full_result_count = False

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return False


class ScopedAdmin(HeadOfficeAdmin):
    """Managers may look too. Each subclass narrows its queryset to their stores."""

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return bool(request.user.is_staff)

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        # Django would let a query string probe related rows that the page never shows.
        offered = [getattr(each, "parameter_name", each) for each in self.list_filter]
        return lookup.split("__", maxsplit=1)[0] in offered and lookup.count("__") <= 1


class ReadOnly:
    def has_add_permission(self, request: Any) -> bool:
        return False

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return False


class Withdrawable(admin.ModelAdmin):
    """The desk's page says what will change, and asks why."""

    actions = ["withdraw"]
    withdrawal_route: str

    @admin.action(description="Withdraw…", permissions=["view"])
    def withdraw(self, request: Any, chosen: QuerySet[Any]) -> HttpResponse | None:
        if chosen.count() == 1:
            return redirect(self.withdrawal_route, chosen.get().pk)
        messages.warning(request, "Choose one at a time, to see what withdrawing it will change.")
        return None


class StoreListFilter(admin.SimpleListFilter):
    """Django's own filter would list every store's name."""

    title = parameter_name = "store"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        return [(store.code, str(store)) for store in managed_stores(request)]

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.of_stores(managed_stores(request).filter(code=self.value())) if self.value() else queryset
