from datetime import date, time

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from batches.captures.names import NamedItem, StoreNames
from batches.findings import actions
from batches.lib import clock
from batches.models import Access, Finding, Promotion, Store
from batches.selectors.items import item_history
from batches.selectors.rows import finding_rows, with_parts
from pricedesk.accounts.access import SignedInRequest
from pricedesk.desk.forms import ItemQueryForm
from pricedesk.desk.price_chart import price_charts
from pricedesk.web.exports import export_history
from rulebooks.terms import GATES, Status

from .common import query_text, visible_store

SUGGESTIONS = 20


@require_safe
def finding(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(with_parts(Finding.objects.for_user(request.user)), pk=pk)
    stores = Store.objects.for_user(request.user)
    # A chain-wide finding opened from a store's queue shows that store's prices.
    asked = stores.filter(code=query_text(request, "store"), pk__in=found.affected.values("store"))
    [row] = finding_rows([found], asked if asked.exists() else stores)
    status = Status(row.result.status)
    promotions = Promotion.objects.filter(pk__in=row.result.evidence.get("promotions", []))
    context = {
        "row": row,
        "finding": found,
        "store": row.store,
        "gate": {"number": list(GATES).index(status) + 1, "text": GATES[status]} if row.check else None,
        "promotions": promotions.select_related("promotion_list__file"),
        "actions": found.actions.select_related("actor"),
        "owners": actions.possible_owners([found.store] if found.store else []),
        "may_act": request.user.can(Access.DESK, found.store_id),
        "may_accept": request.user.can(Access.MANAGER, found.store_id),
    }
    return render(request, "desk/finding.html", context)


@require_safe
def item(request: SignedInRequest, code: str, file_format: str = "") -> HttpResponseBase:
    store = visible_store(request, code)
    form = ItemQueryForm(request.GET or None)
    if not form.is_valid():
        return render(request, "desk/item.html", {"store": store, "form": form})
    text = form.cleaned_data["code"]
    history = item_history(store, text)
    if file_format:
        return export_history(history, form.cleaned_data["day"], file_format)

    day = form.cleaned_data["day"] or clock.local_day(clock.now(), store.zone)
    held, asides = history.held_on(day), history.asides(day)
    charts, verdicts = price_charts(history), history.verdicts()
    if not (charts or verdicts or history.states or any(aside.line or aside.seen_by for aside in asides)):
        others = [each for each in _search(store, text, day) if each.item_ref != history.code]
        search = {"text": text, "suggestions": others[:SUGGESTIONS], "more": len(others) > SUGGESTIONS}
        return render(request, "desk/item.html", {"store": store, "form": form, **search})
    context = {
        "store": store,
        "form": form,
        "history": history,
        "day": day,
        "on_day": [(surface, [state for state in held if state.surface == surface]) for surface in store.surfaces],
        "asides": asides,
        "behind": history.behind(),
        "unchallenged": history.unchallenged(),
        "charts": charts,
        "rises": history.rises(),
        "cycling_since": history.cycling_since(),
        "verdicts": verdicts,
        "findings": history.findings().select_related("batch"),
    }
    return render(request, "desk/item.html", context)


def _search(store: Store, text: str, day: date) -> list[NamedItem]:
    """An item that has left the range is still in that day's files."""
    end_of_day = clock.local_moment(day, store.zone, time.max)
    moments = [end_of_day, None] if end_of_day < clock.now() else [None]
    found = (each for moment in moments for each in StoreNames(store, moment).find(text, SUGGESTIONS + 1))
    return list({each.item_ref: each for each in found}.values())
