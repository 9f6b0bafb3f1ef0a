from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from batches.findings.actions import InvalidAction
from batches.models import Access, Rise, Store
from batches.rises import alerts
from pricedesk.accounts.access import SignedInRequest
from pricedesk.accounts.returning import keep_note
from pricedesk.desk.forms import numbers_by_id
from pricedesk.web.exports import RISES, export_rows
from pricedesk.web.filters import RiseFilter

from .common import chosen_filters, page_of


@require_safe
def rises(request: SignedInRequest, file_format: str = "") -> HttpResponseBase:
    if not (filters := _filters(request)).is_valid():
        return render(request, "desk/bad_filter.html", {"errors": filters.errors}, status=400)
    found = filters.qs.select_related("store", "batch", "acknowledged_by").order_by("-day", "-basis_points", "pk")
    if file_format:
        return export_rows("price rises", RISES, found, file_format)
    workable = found.filter(store__in=Store.objects.for_user(request.user, Access.DESK))
    context = {
        "filters": filters,
        "newest": Rise.objects.order_by("-pk").values_list("pk", flat=True).first(),
        "page": (page := page_of(request, found)),
        "workable": workable.count() if filters.data["state"] == "new" else 0,
        "workable_rows": {rise.pk for rise in page if request.user.can(Access.DESK, rise.store_id)},
    }
    return render(request, "desk/rises.html", context)


@require_POST
def acknowledge(request: SignedInRequest) -> HttpResponse:
    """The query string is the list's own filter. What was raised or changed after the page was drawn is left alone."""
    if not (filters := _filters(request)).is_valid():
        raise Http404
    ids = [int(text[:18]) for text in request.POST.getlist("up_to") or request.POST.getlist("rise") if text.isdecimal()]
    chosen = (
        filters.qs.filter(pk__lte=max(ids, default=0)) if "up_to" in request.POST else filters.qs.filter(pk__in=ids)
    )
    shown = numbers_by_id(request.POST, "shown")
    changed = [pk for pk, price in chosen.filter(pk__in=shown).values_list("pk", "price") if price != shown[pk]]
    try:
        count = alerts.acknowledge(request.user, chosen.exclude(pk__in=changed), request.POST.get("note", ""))
    except InvalidAction as error:
        messages.error(request, str(error))
        keep_note(request)
    else:
        _tell(request, count, len(changed))
    return redirect(f"{reverse('rises')}?{filters.data.urlencode()}")


def _tell(request: SignedInRequest, done: int, changed: int) -> None:
    if done:
        messages.success(request, f"Acknowledged {done:,} rise{pluralize(done)}.")
    if changed:
        messages.warning(request, f"Left {changed:,} rise{pluralize(changed)} alone: the price has changed meanwhile.")
    elif not done:
        messages.warning(request, "Nothing was acknowledged: no rise that still waits for it was ticked.")
    if changed or not done:
        keep_note(request)


def _filters(request: SignedInRequest) -> RiseFilter:
    data = chosen_filters(request, RiseFilter, usual_state="new")
    return RiseFilter(data, Rise.objects.for_user(request.user), request=request)
