from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME, ActionForm
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.utils.html import format_html

from batches.domain.lifecycle import State
from batches.findings import actions
from batches.lib.bulk import among
from batches.models import Action, Batch, Check, Finding
from batches.selectors.rows import Cell, FindingRow, finding_rows, with_parts
from pricedesk.accounts.returning import keep_note, take_kept_note
from pricedesk.desk.forms import numbers_by_id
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
    newest_action = forms.IntegerField(label="", required=False, min_value=0, max_value=2**62, widget=forms.HiddenInput)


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
    actions = ["resolve", "retry", "accept", "unaccept"]
    action_form = NoteForm

    def get_queryset(self, request: Any) -> QuerySet[Finding]:
        return with_parts(Finding.objects.of_stores(managed_stores(request)).worst_first())

    def get_changelist(self, request: Any, **kwargs: Any) -> type[ChangeList]:
        return FindingList

    def changelist_view(self, request: Any, extra_context: Any = None) -> Any:
        newest_action = actions.newest_action()
        response: Any = super().changelist_view(request, extra_context)
        if form := getattr(response, "context_data", {}).get("action_form"):
            form.initial = {"note": take_kept_note(request), "newest_action": newest_action}
        return response

    def item(self, finding: Any) -> str:
        name = link("finding", finding.pk, f"{finding.row.item_ref} {finding.row.description}")
        seen = format_html('<input type="hidden" name="finding" value="{}:{}">', finding.pk, finding.version)
        return format_html("{}<br>{}{}", name, finding.awaiting or finding.row.result.reason, seen)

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

    @admin.action(description="Accept", permissions=["view"])
    def accept(self, request: Any, findings: QuerySet[Finding]) -> None:
        self._act(request, findings, Action.Kind.ACCEPT)

    @admin.action(description="Withdraw the acceptance", permissions=["view"])
    def unaccept(self, request: Any, findings: QuerySet[Finding]) -> None:
        self._act(request, findings, Action.Kind.UNACCEPT)

    def _act(self, request: Any, listed: QuerySet[Finding], kind: Action.Kind) -> None:
        form = NoteForm(request.POST)
        form.is_valid()  # Django has checked it, and this makes its values.
        # `listed` lacks a ticked finding that has left the list meanwhile, and the person must be told of it.
        shown, ticked = numbers_by_id(request.POST, "finding"), request.POST.getlist(ACTION_CHECKBOX_NAME)
        versions = {pk: version for pk, version in shown.items() if str(pk) in ticked}
        if form.cleaned_data["select_across"] and (newest := form.cleaned_data["newest_action"]) is not None:
            versions = actions.versions_as_of(newest, listed) | versions
        ids = among(versions or listed.values_list("pk", flat=True))
        try:
            receipt = actions.act(
                request.user,
                self.get_queryset(request).filter(pk__in=ids),
                kind,
                form.cleaned_data["note"],
                versions=versions,
            )
            tell(request, kind, receipt)
        except (actions.InvalidAction, PermissionDenied) as error:
            messages.error(request, str(error))
            keep_note(request)
