from collections import Counter

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from batches.models import Channel, FeedAlert, Finding, Store, StoreRun, Unread
from batches.selectors import trends
from batches.selectors.audits import stores_due_an_audit
from batches.selectors.incidents import largest_incidents
from batches.selectors.readiness import Readiness, worst_first
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.desk import charts
from pricedesk.web import exports
from pricedesk.web.filters import StoreFilter
from pricedesk.web.setup_forms import StoreForm

from .common import page_of, visible_store

SHOWN_INCIDENTS = 5


@require_safe
def home(request: SignedInRequest) -> HttpResponse:
    stores = request.user.first_stores
    if len(stores) == 1 and not request.user.is_head_office:
        return redirect("store", stores[0].code)
    return redirect("estate")


@require_safe
def estate(request: SignedInRequest, file_format: str = "") -> HttpResponseBase:
    mine = Store.objects.for_user(request.user)
    filters = StoreFilter(request.GET, mine, request=request)
    if not filters.is_valid():
        return render(request, "desk/bad_filter.html", {"errors": filters.errors}, status=400)
    stores = list(filters.qs)
    statuses = worst_first(stores)
    if file_format:
        return exports.export("estate", exports.ESTATE, statuses, file_format)

    counts = Counter(status.readiness for status in statuses)
    findings = Finding.objects.for_user(request.user).unsettled()
    if any(filters.form.cleaned_data.values()):
        findings = findings.of_stores(stores)
    incidents, incident_count = largest_incidents(findings, filters.qs, SHOWN_INCIDENTS)
    places = mine.values_list("region", "price_zone")
    days = trends.exceptions_by_day(stores)
    context = {
        "page": page_of(request, statuses),
        "tally": [(each, counts[each]) for each in Readiness if counts[each] or each is not Readiness.CLOSED],
        "incidents": incidents,
        "more_incidents": max(0, incident_count - SHOWN_INCIDENTS),
        "days": days,
        "series": charts.series(days),
        "fixes": trends.time_to_fix(stores),
        "regions": sorted({region for region, _ in places} - {""}),
        "zones": sorted({zone for _, zone in places} - {""}),
        "unread": Unread.objects.for_user(request.user).standing().values("file__upload").distinct().count(),
        "alerts": FeedAlert.objects.for_user(request.user).standing().count(),
        "failing": Channel.objects.filter(failing=True) if request.user.is_head_office else (),
        "due_an_audit": stores_due_an_audit(stores),
        "has_store": bool(request.user.first_stores),
        "has_compared": StoreRun.objects.filter(compared__gt=0).exists(),
    }
    return render(request, "desk/estate.html", context)


@head_office_only
def edit_store(request: SignedInRequest, code: str = "") -> HttpResponse:
    store = visible_store(request, code) if code else None
    title, button = (f"Edit store {store}", "Save") if store else ("Add a store", "Add store")
    form = StoreForm(request.POST or None, instance=store)
    if form.is_valid():
        form.store()
        messages.success(request, f"Store {form.instance} has been {'saved' if store else 'added'}.")
        return redirect("store", form.instance.code) if store else redirect("estate")
    return render(request, "form.html", {"form": form, "title": title, "button": button})
