from collections import Counter
from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from batches.findings import actions
from batches.lib import clock
from batches.models import Access, Action, Finding, Store
from batches.selectors.backlog import has_files_to_read, unfinished_checks, waiting_overcharges
from batches.selectors.batches import cleared_on_unconfirmed_tags
from batches.selectors.incidents import largest_incidents, whole_incidents
from batches.selectors.readiness import store_statuses
from batches.selectors.rows import finding_rows, result_rows, with_item_parts
from pricedesk.accounts.access import SignedInRequest
from pricedesk.desk.forms import ActionForm
from pricedesk.desk.receipts import tell
from pricedesk.web.exports import export_findings
from pricedesk.web.filters import FindingFilter, visible_incidents

from .common import chosen_filters, page_of, visible_store

# Filters that links set and the filter bar has no control for.
_KEPT = ("list", "batch", "batch_ref", "region", "changed_since", "flat")
# While nothing narrower is asked for, findings with a common cause fold into their incident.
_BROAD = {"store", "region", "state", "list"}
# Seen from one store, an item that fails across stores is just one row.
_FOLDS_FROM = 2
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
        findings, versions = _chosen(request, form)
        receipt = actions.act(
            request.user, findings, deed["kind"], deed["note"], owner=deed["owner"], versions=versions
        )
        tell(request, deed["kind"], receipt)
    except actions.InvalidAction as error:
        messages.error(request, str(error))
    back = request.POST.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "queue")


def _chosen(request: SignedInRequest, form: ActionForm) -> tuple[QuerySet[Finding], dict[int, int]]:
    if form.cleaned_data["whole_filter"]:
        # What was opened or changed after the page was drawn has not been seen, and is reported, not acted on.
        findings = _valid_filters(request).qs
        shown_at = form.cleaned_data["shown_at"] or clock.now()
        seen = findings.values_list("pk", "version", "updated_at")
        return findings, {pk: version if updated_at <= shown_at else 0 for pk, version, updated_at in seen}
    findings = Finding.objects.for_user(request.user).filter(pk__in=form.selected)
    if findings.count() != len(form.selected):
        raise Http404
    return findings, form.selected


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
    shown_at, filters = clock.now(), _filters(request, fixed)
    if not filters.is_valid():
        return render(request, "desk/bad_filter.html", {"errors": filters.errors}, status=400)
    stores, store_ids = filters.stores, list(filters.stores.values_list("pk", flat=True))
    # Before the list, so that a check which ends meanwhile cannot leave an old list looking complete.
    unread, unfinished = has_files_to_read(store_ids), unfinished_checks(store_ids)
    every_list = _filters(request, fixed | {"list": ""}).qs
    lists = Counter(dict(every_list.order_by().values_list("kind").annotate(Count("kind"))))
    lists["all"] = lists.total()
    total = lists[filters.data.get("list") or "all"]
    folds = set(filters.data) <= _BROAD and not request.GET.get("flat")
    incidents, _ = largest_incidents(filters.qs, stores, SHOWN_INCIDENTS, _FOLDS_FROM) if folds else ([], 0)
    unfolded = filters.qs.exclude(incident__in=[each.incident for each in incidents]).worst_first()
    page = page_of(request, unfolded.prefetch_related("owner"))
    findings = list(page)
    comments = Action.objects.filter(kind=Action.Kind.COMMENT, finding__in=findings)
    currencies = list(set(stores.values_list("currency", flat=True)))
    waiting = waiting_overcharges().filter(store__in=stores)
    overcharge_leads = any(finding.overcharging for finding in findings)
    context |= {
        "store": context.get("store"),
        "filters": filters,
        "query": filters.data.urlencode(),
        "narrowed": set(filters.data) - {"state", *fixed},
        "kept_filters": _KEPT,
        "currencies": currencies,
        "show_currency": len(currencies) > 1,
        "page": page,
        "rows": finding_rows(findings, stores),
        "commented": set(comments.values_list("finding", flat=True)),
        "incidents": incidents,
        "incidents_above": [each for each in incidents if each.overcharges or not overcharge_leads],
        "incidents_below": [each for each in incidents if not each.overcharges and overcharge_leads],
        "total": total,
        "lists": lists,
        "waiting": result_rows(with_item_parts(waiting).order_by("-overcharge_minor")[:SHOWN_WAITING]),
        "waiting_count": waiting.count(),
        "unread": unread,
        "unfinished": unfinished,
        "unconfirmed": cleared_on_unconfirmed_tags(store_ids),
        "owners": actions.possible_owners(store_ids),
        "shown_at": shown_at.isoformat(),
        "may_act": _may(request, Access.DESK, context.get("store")),
        "may_accept": _may(request, Access.MANAGER, context.get("store")),
    }
    return render(request, "desk/queue.html", context)


def _may(request: SignedInRequest, access: Access, store: Store | None) -> bool:
    return request.user.can(access, store.pk) if store else request.user.can_anywhere(access)
