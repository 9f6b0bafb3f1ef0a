from collections import Counter
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from batches.domain.lifecycle import State
from batches.findings import actions
from batches.lib.bulk import among
from batches.models import Access, Action, Finding, Store
from batches.models.findings import FindingQuerySet
from batches.selectors.backlog import has_files_to_read, unfinished_checks, waiting_overcharges
from batches.selectors.batches import cleared_on_unconfirmed_tags
from batches.selectors.incidents import largest_incidents, whole_incidents
from batches.selectors.readiness import store_statuses
from batches.selectors.rows import finding_rows, result_rows, twins, with_item_parts
from pricedesk.accounts.access import SignedInRequest
from pricedesk.accounts.models import User
from pricedesk.accounts.returning import keep_note, page_behind
from pricedesk.desk.forms import ActionForm, numbers_by_id
from pricedesk.desk.receipts import tell
from pricedesk.web.exports import export_findings
from pricedesk.web.filters import FindingFilter, visible_incidents

from .common import chosen_filters, page_of, visible_store

# Filters that links set and the filter bar has no control for.
_KEPT = (
    "list",
    "batch",
    "batch_ref",
    "region",
    "zone",
    "changed_since",
    "flat",
    "sort",
    "opened_from",
    "opened_to",
    "scored",
    "direction",
    "repeat",
)
# While nothing narrower is asked for, findings with a common cause fold into their incident.
_BROAD = {"store", "region", "state", "list"}
# Seen from one store, an item that fails across stores is just one row.
_FOLDS_FROM = 2
# Each column's first order. A minus before its name turns that round.
_SORTS = {"overcharge": "-overcharge_minor", "gap": "-gap_minor", "item": "product__code", "due": "due_at"}
SHOWN_INCIDENTS = 20
SHOWN_WAITING = 50


@require_safe
def store_queue(request: SignedInRequest, code: str) -> HttpResponse:
    store = visible_store(request, code)
    [status] = store_statuses([store])
    return _queue(request, {"store": store.code}, {"store": store, "status": status})


@require_safe
def queue(request: SignedInRequest) -> HttpResponse:
    return _queue(request, {}, {})


@require_safe
def incident(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(visible_incidents(request), pk=pk)
    [summary] = whole_incidents([found], request.user)
    return _queue(request, {"incident": str(pk)}, {"incident": summary})


@require_safe
def export(request: SignedInRequest, file_format: str) -> HttpResponseBase:
    filters = _valid_filters(request)
    return export_findings(filters.qs.worst_first(), filters.stores, filters.waiting_rows(), file_format)


@require_POST
def act(request: SignedInRequest) -> HttpResponse:
    """The query string is the list's own filter."""
    form = ActionForm(Store.objects.for_user(request.user), request.POST)
    try:
        if not form.is_valid():
            raise actions.InvalidAction("That action is not possible. Load the page again.")
        deed = form.cleaned_data
        findings, versions = _chosen(request, deed)
        receipt = actions.act(
            request.user, findings, deed["kind"], deed["note"], owner=deed["owner"], versions=versions
        )
        tell(request, deed["kind"], receipt)
    except actions.InvalidAction as error:
        messages.error(request, str(error))
        keep_note(request)
    return redirect(page_behind(request) or "queue")


def _chosen(request: SignedInRequest, deed: dict[str, Any]) -> tuple[QuerySet[Finding], dict[int, int]]:
    """The findings, and the versions that the page showed."""
    visible, versions = Finding.objects.for_user(request.user), numbers_by_id(request.POST, "finding")
    if visible.filter(pk__in=versions).count() != len(versions):
        raise Http404
    if deed["whole_filter"]:
        newest = actions.newest_action() if deed["newest_action"] is None else deed["newest_action"]
        listed = _valid_filters(request).qs
        # Those that have left the list meanwhile are reported too.
        moved = actions.changed_since(newest, _filters(request, {"state": "all", "overdue": ""}).qs)
        versions = actions.versions_as_of(newest, listed) | actions.versions_as_of(newest, moved) | versions
    return visible.filter(pk__in=among(versions)), versions


def _filters(request: SignedInRequest, fixed: dict[str, str]) -> FindingFilter:
    data = chosen_filters(request, FindingFilter, usual_state="unsettled")
    for name, value in fixed.items():
        data[name] = value
    return FindingFilter(data, Finding.objects.for_user(request.user), request=request)


def _valid_filters(request: SignedInRequest) -> FindingFilter:
    """A filter that is not understood must never widen or empty a list in silence."""
    if not (filters := _filters(request, {})).is_valid():
        raise Http404
    return filters


def _queue(request: SignedInRequest, fixed: dict[str, str], context: dict[str, Any]) -> HttpResponse:
    newest_action, filters = actions.newest_action(), _filters(request, fixed)
    if not filters.is_valid():
        return render(request, "desk/bad_filter.html", {"errors": filters.errors}, status=400)
    stores, store_ids = filters.stores, list(filters.stores.values_list("pk", flat=True))
    # Before the list, so that a check which ends meanwhile cannot leave an old list looking complete.
    unread, unfinished = has_files_to_read(store_ids), unfinished_checks(store_ids)
    only = stores[0] if len(store_ids) == 1 else None
    every_list = _filters(request, fixed | {"list": ""}) if filters.data.get("list") else filters
    by_kind = {kind: Count("kind", filter=Q(kind=kind)) for kind in Finding.Kind.values}
    lists = Counter(_as_rows(every_list.qs, only).aggregate(**by_kind))
    lists["all"] = lists.total()
    total = lists[filters.data.get("list") or "all"]
    folds = set(filters.data) <= _BROAD and not request.GET.get("flat")
    listed, sort = _as_rows(filters.qs, only), request.GET.get("sort", "")
    incidents, _ = largest_incidents(listed, stores, SHOWN_INCIDENTS, _FOLDS_FROM) if folds and not sort else ([], 0)
    unfolded = _sorted(listed.exclude(incident__in=[each.incident for each in incidents]), sort)
    page = page_of(request, unfolded.prefetch_related("owner"))
    findings = list(page)
    comments = Action.objects.filter(kind=Action.Kind.COMMENT, finding__in=findings)
    currencies = list(set(stores.values_list("currency", flat=True)))
    waiting = waiting_overcharges().filter(store__in=stores)
    leading = max((finding.overcharge_minor for finding in findings), default=0)
    store, with_twin = context.get("store"), twins(findings, only) if only else {}
    context |= {
        "store": store,
        "may_act": store and request.user.can(Access.DESK, store.pk),
        "filters": filters,
        "query": filters.data.urlencode(),
        "narrowed": set(filters.data) - {"state", *fixed},
        "kept_filters": _KEPT,
        "currencies": currencies,
        "show_currency": len(currencies) > 1,
        "page": page,
        "rows": [(row, with_twin.get(row.finding.product_id)) for row in finding_rows(findings, stores)],
        "commented": set(comments.values_list("finding", flat=True)),
        "incidents": incidents,
        "incidents_above": [each for each in incidents if each.largest_minor >= leading],
        "incidents_below": [each for each in incidents if each.largest_minor < leading],
        "total": total,
        "lists": lists,
        "waiting": result_rows(with_item_parts(waiting).order_by("-overcharge_minor")[:SHOWN_WAITING]),
        "waiting_count": waiting.count(),
        "unread": unread,
        "unfinished": unfinished,
        "unconfirmed": cleared_on_unconfirmed_tags(store_ids),
        "owners": actions.possible_owners(store_ids),
        "newest_action": newest_action,
        **_controls(request.user, filters.qs, findings),
    }
    return render(request, "desk/queue.html", context)


def _as_rows(findings: FindingQuerySet, only: Store | None) -> FindingQuerySet:
    return findings.as_rows_of(only) if only else findings


def _sorted(findings: FindingQuerySet, sort: str) -> FindingQuerySet:
    if not (order := _SORTS.get(sort.removeprefix("-"))):
        return findings.worst_first()
    findings = findings.order_by(order, "-overcharge_minor", "pk")
    return findings.reverse() if sort.startswith("-") else findings


def _controls(user: User, listed: FindingQuerySet, rows: list[Finding]) -> dict[str, Any]:
    """Each is offered only where the list has a finding on which this person may use it."""
    workable = listed.live().filter(actions.may_act(user, Action.Kind.RESOLVE))
    managed = listed.live().filter(actions.may_act(user, Action.Kind.ACCEPT))
    return {
        "workable": workable.count(),
        "workable_rows": {row.pk for row in rows if not row.closed_at and user.can(Access.DESK, row.store_id)},
        "managed_rows": {row.pk for row in rows if user.can(Access.MANAGER, row.store_id)},
        "may_claim": workable.unsettled().exists(),
        "may_accept": managed.unsettled().exists(),
        "may_unaccept": managed.filter(state=State.ACCEPTED).exists(),
    }
