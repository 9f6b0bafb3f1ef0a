from django.contrib import messages
from django.db.models import F, Q, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST, require_safe

from batches.captures.routing import audiences_of
from batches.jobs import checks as requests
from batches.models import Access, Batch, Capture, Check, FileProblem, Finding, Item, Store
from batches.selectors import rows
from batches.selectors.batches import batch_summaries, worst_first
from batches.selectors.check_items import CheckItems
from batches.selectors.withdrawals import withdrawal_of
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.web.exports import export_batches, export_items, export_problems
from pricedesk.web.filters import BatchFilter, item_search

from .common import page_of, query_text

SHOWN_PROBLEMS = 10
_VIEWS = {
    **{kind.value: verdict for kind, verdict in rows.ON_LIST.items()},
    "overcharging": Q(overcharge_minor__gt=0),
}


@require_safe
def batches(request: SignedInRequest, file_format: str = "") -> HttpResponseBase:
    filters = BatchFilter(request.GET, Batch.objects.for_user(request.user), request=request)
    if not filters.is_valid():
        return render(request, "desk/bad_filter.html", {"errors": filters.errors}, status=400)
    store, stores = filters.form.cleaned_data["store"], Store.objects.for_user(request.user)
    found, stores = filters.qs.order_by("-effective_on", "-pk"), stores.filter(pk=store.pk) if store else stores
    if file_format:
        return export_batches(found, stores, file_format)
    page = page_of(request, found)
    summaries = batch_summaries(page, stores)
    return render(request, "desk/batches.html", {"page": page, "summaries": summaries, "store": store})


@require_safe
def batch(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Batch.objects.for_user(request.user), pk=pk)
    [summary] = batch_summaries([found], Store.objects.for_user(request.user))
    checks = list(summary.checks.select_related("store", "batch", "rulebook").order_by("store__code"))
    if len(checks) == 1:
        return redirect("check", checks[0].pk)
    context = {
        "batch": found,
        "summary": summary,
        "page": page_of(request, sorted(checks, key=worst_first), size=100),
        "in_progress": any(check.in_progress for check in checks),
        "outdated": request.user.is_head_office and len(requests.outdated(checks)),
        "may_withdraw": any(_may_withdraw(request, check) for check in checks),
    }
    return render(request, "desk/batch.html", context)


@require_safe
def check(request: SignedInRequest, pk: int, file_format: str = "") -> HttpResponseBase:
    found = _visible_check(request, pk)
    of_check = CheckItems(found)
    items = _shown_items(of_check, query_text(request, "show"))
    if text := query_text(request, "q"):
        items = items.filter(item_search(text))
    if file_format:
        return export_items(of_check, items, file_format)

    page, problems = page_of(request, items, size=100), _problems(found)
    findings = Finding.objects.of_stores([found.store]).live().filter(product__in=[item.product_id for item in page])
    finding_of = dict(findings.order_by(F("store").asc(nulls_first=True)).values_list("product", "pk"))
    captures = Capture.with_withdrawn.filter(checks=found).select_related("file", "feed")
    context = {
        "check": found,
        "store": found.store,
        "unsettled": Finding.objects.of_stores([found.store]).unsettled().filter(batch=found.batch).count(),
        "views": _views(found),
        "page": page,
        "rows": [(row, finding_of.get(item.product_id)) for item, row in zip(page, of_check.rows(page), strict=True)],
        "captures": captures.order_by("-surface", "-taken_at"),
        "problems": problems.select_related("file")[:SHOWN_PROBLEMS],
        "problem_count": problems.count(),
        "replacement": Check.objects.filter(replaces=found).select_related("rulebook").first(),
        "newer_rulebook": None if found.replaced_at else requests.outdated([found]).get(found),
        "may_withdraw": _may_withdraw(request, found),
        "withdrawal": withdrawal_of(found),
    }
    return render(request, "desk/check.html", context)


@require_safe
def check_problems(request: SignedInRequest, pk: int, file_format: str) -> HttpResponseBase:
    return export_problems(_problems(_visible_check(request, pk)), file_format)


@require_POST
def recheck(request: SignedInRequest, pk: int) -> HttpResponse:
    found = _visible_check(request, pk)
    try:
        found = requests.recheck(found, request.user)
    except requests.NothingToRecheck as error:
        messages.warning(request, str(error))
    return redirect("check", found.pk)


@require_POST
@head_office_only
def recheck_batch(request: SignedInRequest, pk: int) -> HttpResponse:
    count = requests.recheck_batch(get_object_or_404(Batch, pk=pk), request.user)
    messages.success(request, f"A re-check has been queued in {count:,} store{pluralize(count)}.")
    return redirect("batch", pk)


def _visible_check(request: SignedInRequest, pk: int) -> Check:
    checks = Check.objects.for_user(request.user).select_related("store", "batch__file", "rulebook", "requested_by")
    return get_object_or_404(checks, pk=pk)


def _may_withdraw(request: SignedInRequest, check: Check) -> bool:
    return not check.replaced_at and check.batch.changes_prices and request.user.can(Access.DESK, check.store_id)


def _shown_items(items: CheckItems, show: str) -> QuerySet[Item]:
    if show == "unconfirmed":
        return items.cleared_on_unconfirmed_tags()
    if show == "superseded":
        return items.superseded()
    return items.having(_VIEWS[show]) if show in _VIEWS else items.all


def _views(found: Check) -> list[tuple[str | None, str, int | None]]:
    """Each way to narrow the items, with its count. An unfinished check has none, since zero would look clean."""
    known = found.state == Check.State.DONE
    counted = [
        (Finding.Kind.EXCEPTION.value, "Exceptions", found.exceptions),
        (Finding.Kind.RECORD.value, "Records to open", found.records_to_open),
        (Finding.Kind.ADVISORY.value, "Advisories", found.advisories),
        ("unconfirmed", "Cleared on unconfirmed tags", found.cleared_on_unconfirmed_tags),
    ]
    views: list[tuple[str | None, str, int | None]] = [(None, "All", found.batch.item_count)]
    if found.state not in (Check.State.SUPERSEDED, Check.State.WITHDRAWN):
        views += [(name, label, count if known else None) for name, label, count in counted]
    return views + ([("superseded", "Superseded", found.superseded_items)] if found.superseded_items else [])


def _problems(found: Check) -> QuerySet[FileProblem]:
    """Those of the files that the check used, less the ones about other stores' rows."""
    promotions = found.store.promotion_lists.filter(batch_ref=found.batch.reference).values("file")
    used = Q(file=found.batch.file_id) | Q(file__in=found.captures.values("file")) | Q(file__in=promotions)
    return FileProblem.objects.filter(used, store_code__in=audiences_of(found.store))
