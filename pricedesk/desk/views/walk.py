from datetime import timedelta

from django.http import HttpResponseBase
from django.shortcuts import redirect, render

from batches.checks.observations import InvalidObservation, UnknownItem, UnlikelyPrice, observe
from batches.lib import clock
from batches.models import Access
from batches.selectors.walk import Walk
from pricedesk.accounts.access import SignedInRequest
from pricedesk.desk.forms import ObservationForm
from pricedesk.web import exports

from .common import page_of, query_text, scans, visible_store

STOPS_PER_PAGE = 100


@scans
def shelf_walk(request: SignedInRequest, code: str, file_format: str = "") -> HttpResponseBase:
    store = visible_store(request, code)
    form, doubted, sought = ObservationForm(request.POST or None), "", query_text(request, "q")
    if form.is_valid():
        code, price = form.cleaned_data["code"], form.cleaned_data["price"]
        try:
            how = {"confirmed": form.is_confirmed, "new_tag": form.cleaned_data["new_tag"]}
            observe(request.user, store, code, price, sending=form.sending, **how)
            return redirect(request.get_full_path())
        except InvalidObservation as error:
            form.add_error(error.field, str(error))
            doubted = form.typed if isinstance(error, UnlikelyPrice) else ""
            sought = code if isinstance(error, UnknownItem) else sought  # It may be a name.

    walk = Walk(store)
    sightings, aisle = walk.entries, query_text(request, "aisle")
    every_stop = walk.matching(sought) if sought else walk.stops
    stops = [s for s in every_stop if aisle in ("", s.aisle) and (s.finding_id or not request.GET.get("faulty"))]
    if file_format:
        return exports.export(f"shelf walk {store.code}", exports.WALK, stops, file_format)
    context = {
        "store": store,
        "form": form,
        "doubted": doubted,
        "sought": sought,
        "now": clock.now(),
        "page": page_of(request, stops, size=len(stops) + 1 if request.GET.get("whole") else STOPS_PER_PAGE),
        "aisles": list(dict.fromkeys(stop.aisle for stop in every_stop if stop.aisle)),
        "sightings": sightings,
        "just_looked": bool(sightings) and clock.now() - sightings[0].observation.seen_at < timedelta(minutes=1),
        "checking": walk.checking,
        "may_act": request.user.can(Access.DESK, store.pk),
    }
    return render(request, "desk/walk.html", context)
