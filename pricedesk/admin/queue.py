from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.utils.html import format_html

from batches.domain.lifecycle import State
from batches.findings import actions
from batches.models import Action, Batch, Check, Finding
from batches.selectors.rows import Cell, FindingRow, finding_rows, with_parts
from pricedesk.desk.receipts import tell
from pricedesk.desk.templatetags.desk import minor

from .base import ReadOnly, ScopedAdmin, StoreListFilter, Withdrawable, link, managed_stores

MARK = "✕\N{NO-BREAK SPACE}"


@admin.register(Batch)
class BatchAdmin(Withdrawable, ReadOnly, ScopedAdmin):
    list_display = ["reference", "effective_on", "kind", "item_count", "received_at"]
    fields = ["reference", "effective_on", "kind", "item_count", "received_at", "note", "desk_page"]
    list_filter = ["kind"]
    search_fields = ["reference"]
    withdrawal_route = "withdraw-batch"

    def get_queryset(self, request: Any) -> QuerySet[Batch]:
        return Batch.objects.filter(pk__in=managed_stores(request).values("checks__batch"))

    def desk_page(self, batch: Batch) -> str:
        return link("batch", batch.pk, "Stores, items and verdicts")


@admin.register(Check)
class CheckAdmin(ReadOnly, ScopedAdmin):
    list_display = ["batch", "store", "revision", "state", "route_name", "rulebook", "checked_at"]
    fields = ["batch", "store", "revision", "state", "route_name", "rulebook", "checked_at", "error", "desk_page"]
    list_filter = [StoreListFilter, "state"]
    list_select_related = ["batch", "store", "rulebook"]
    search_fields = ["batch__reference"]

    def get_queryset(self, request: Any) -> QuerySet[Check]:
        return Check.objects.of_stores(managed_stores(request))

    @admin.display(description="route")
    def route_name(self, check: Check) -> str:
        return check.route.label

    def desk_page(self, check: Check) -> str:
        return link("check", check.pk, "Items and verdicts")


class NoteForm(ActionForm):
    note = forms.CharField(label="Why:", required=False)


class StateFilter(admin.SimpleListFilter):
    """With no choice, the list is the queue."""

    title = parameter_name = "state"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        return State.choices()

    def choices(self, changelist: Any) -> Any:
        first, *rest = super().choices(changelist)
        return [{**first, "display": "Unsettled"}, *rest]

    def queryset(self, request: Any, queryset: Any) -> Any:
        return queryset.filter(state=self.value()) if self.value() else queryset.unsettled()


class FindingList(ChangeList):
    def get_results(self, request: Any) -> None:
        super().get_results(request)
        for row in finding_rows(self.result_list, managed_stores(request)):
            row.finding.row = row  # type: ignore[attr-defined]


def _column(title: str, of_row: Callable[[FindingRow], str | None]) -> Any:
    return admin.display(description=title)(lambda finding: of_row(finding.row))


def _marked(cell: Cell) -> str:
    return f"{MARK * cell.at_fault}{cell.price or '-'}"


_PRICE_COLUMNS = (
    _column("was", lambda row: row.price("previous_price")),
    _column("batch price", lambda row: row.price("batch_price")),
    _column("shelf", lambda row: _marked(row.cells[0])),
    _column("till", lambda row: _marked(row.cells[1])),
    _column("web", lambda row: _marked(row.cells[2])),
    _column("gap", lambda row: minor(row.result.worst_gap_minor, row.store)),
    _column("overcharge", lambda row: minor(row.result.overcharge_minor, row.store)),
)


@admin.register(Finding)
class FindingAdmin(ReadOnly, ScopedAdmin):
    list_display = ["item", "stores", "kind", "state", *_PRICE_COLUMNS]
    list_display_links = None
    list_filter = [StoreListFilter, StateFilter, "kind", "status"]
    search_fields = ["product__code", "product__description", "result__description"]
    fields = ["product", "kind", "status", "state", "opened_at", "due_at", "desk_page"]
    actions = ["resolve", "retry"]
    action_form = NoteForm

    def get_queryset(self, request: Any) -> QuerySet[Finding]:
        return with_parts(Finding.objects.of_stores(managed_stores(request)).worst_first())

    def get_changelist(self, request: Any, **kwargs: Any) -> type[ChangeList]:
        return FindingList

    def item(self, finding: Any) -> str:
        name = link("finding", finding.pk, f"{finding.row.item_ref} {finding.row.description}")
        return format_html("{}<br>{}", name, finding.awaiting or finding.row.result.reason)

    def stores(self, finding: Any) -> str:
        return ", ".join(finding.row.store_codes)

    def desk_page(self, finding: Finding) -> str:
        return link("finding", finding.pk, "Evidence and history")

    @admin.action(description="Mark resolved", permissions=["view"])
    def resolve(self, request: Any, findings: QuerySet[Finding]) -> None:
        self._act(request, findings, Action.Kind.RESOLVE)

    @admin.action(description="Record that a retry was requested", permissions=["view"])
    def retry(self, request: Any, findings: QuerySet[Finding]) -> None:
        self._act(request, findings, Action.Kind.RETRY)

    def _act(self, request: Any, findings: QuerySet[Finding], kind: Action.Kind) -> None:
        try:
            tell(request, kind, actions.act(request.user, findings, kind, request.POST.get("note", "")))
        except actions.InvalidAction as error:
            messages.error(request, str(error))
