from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from batches.findings.actions import InvalidAction
from batches.models import Rise
from batches.rises import alerts
from pricedesk.accounts.access import SignedInRequest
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
    newest = Rise.objects.order_by("-pk").values_list("pk", flat=True).first()
    return render(request, "desk/rises.html", {"filters": filters, "page": page_of(request, found), "newest": newest})


@require_POST
def acknowledge(request: SignedInRequest) -> HttpResponse:
    """The query string is the list's own filter. What was raised after the page was drawn has not been seen."""
    if not (filters := _filters(request)).is_valid():
        raise Http404
    ids = [int(text[:18]) for text in request.POST.getlist("up_to") or request.POST.getlist("rise") if text.isdecimal()]
    chosen = (
        filters.qs.filter(pk__lte=max(ids, default=0)) if "up_to" in request.POST else filters.qs.filter(pk__in=ids)
    )
    try:
        count = alerts.acknowledge(request.user, chosen, request.POST.get("note", ""))
        if count:
            messages.success(request, f"Acknowledged {count:,} rise{pluralize(count)}.")
        else:
            messages.warning(request, "Nothing was acknowledged: no rise that still waits for it was ticked.")
    except InvalidAction as error:
        messages.error(request, str(error))
    return redirect(f"{reverse('rises')}?{filters.data.urlencode()}")


def _filters(request: SignedInRequest) -> RiseFilter:
    data = chosen_filters(request, RiseFilter, usual_state="new")
    return RiseFilter(data, Rise.objects.for_user(request.user), request=request)
