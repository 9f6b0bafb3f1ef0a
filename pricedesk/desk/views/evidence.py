from datetime import date, time

from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from batches.captures.names import NamedItem, StoreNames
from batches.findings import actions
from batches.lib import clock
from batches.models import Access, Finding, Promotion, Store
from batches.selectors.advice import advice_on
from batches.selectors.items import item_history
from batches.selectors.rows import finding_rows, twins, with_parts
from pricedesk.accounts.access import SignedInRequest
from pricedesk.desk.forms import ItemQueryForm
from pricedesk.desk.price_chart import price_charts
from pricedesk.web.exports import export_history, export_rows, refund_columns
from pricedesk.web.filters import FindingFilter
from rulebooks.terms import GATES, Status

from .common import query_text, scans, visible_store

SUGGESTIONS = SHOWN_REFUNDS = 20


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
        "advice": advice_on(row),
        "twin": twins([found], row.store).get(found.product_id),
        "refunds": found.overcharges.paid().select_related("file").order_by("pk")[:SHOWN_REFUNDS],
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
def refunds(request: SignedInRequest, pk: int, file_format: str) -> HttpResponseBase:
    found = get_object_or_404(Finding.objects.for_user(request.user), pk=pk, store__isnull=False)
    assert found.store
    lines = found.overcharges.paid().select_related("file").order_by("pk")
    return export_rows(f"refunds {pk}", refund_columns(found.store), lines, file_format)


@require_safe
def search(request: SignedInRequest) -> HttpResponse:
    """From any page. An item's prices are a store's, so that is asked for unless it is plain."""
    text, stores = query_text(request, "item"), Store.objects.for_user(request.user)
    named = list(stores.filter(code=query_text(request, "store"))) or request.user.first_stores
    if len(named) == 1:
        return redirect(f"{reverse('item', args=[named[0].code])}?{urlencode({'code': text} if text else {})}")
    filters = FindingFilter(
        QueryDict(urlencode({"q": text, "state": "unsettled"})), Finding.objects.for_user(request.user), request=request
    )
    rows = finding_rows(filters.qs.worst_first()[:SUGGESTIONS], stores) if text else []
    return render(request, "desk/search.html", {"text": text, "stores": stores, "rows": rows})


@scans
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
