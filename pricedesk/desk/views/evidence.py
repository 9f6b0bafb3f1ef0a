from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from batches.findings import actions
from batches.lib import clock
from batches.models import Access, Finding, Item, Promotion, Store
from batches.selectors.items import item_history
from batches.selectors.rows import finding_rows, with_parts
from pricedesk.accounts.access import SignedInRequest
from pricedesk.desk.forms import ItemQueryForm
from pricedesk.desk.price_chart import price_charts
from pricedesk.web.exports import export_history
from pricedesk.web.filters import item_search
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
        return export_history(history, file_format)

    day = form.cleaned_data["day"] or clock.local_day(clock.now(), store.zone)
    held = history.held_on(day)
    named = Item.objects.filter(item_search(text), batch__checks__store=store).order_by("item_ref")
    context = {
        "store": store,
        "form": form,
        "history": history,
        "day": day,
        "on_day": [(surface, [state for state in held if state.surface == surface]) for surface in store.surfaces],
        "behind": history.behind(),
        "doubted": history.doubted(),
        "seen_on_day": [seen for seen in history.observations if clock.local_day(seen.seen_at, store.zone) == day],
        "charts": price_charts(history),
        "rises": history.rises(),
        "cycling_since": history.cycling_since(),
        "verdicts": history.verdicts(),
        "findings": history.findings().select_related("batch"),
        "suggestions": named.values_list("item_ref", "description").distinct()[:SUGGESTIONS],
    }
    return render(request, "desk/item.html", context)
