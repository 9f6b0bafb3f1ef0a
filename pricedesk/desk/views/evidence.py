from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from batches import actions, clock
from batches.history.items import item_history
from batches.models import Access, Check, Finding, Promotion, Result, Store
from batches.rows import finding_rows, result_rows, with_item_parts, with_parts
from pricedesk.accounts.access import SignedInRequest
from pricedesk.desk.forms import ItemQueryForm
from rulebooks.terms import GATES, Status

from .common import query_text, visible_store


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
        "gate": {"number": list(Status).index(status) + 1, "text": GATES[status]},
        "promotions": promotions.select_related("promotion_list__file"),
        "actions": found.actions.select_related("actor"),
        "owners": actions.possible_owners([found.store] if found.store else []),
        "may_act": request.user.can(Access.DESK, found.store_id),
        "may_accept": request.user.can(Access.MANAGER, found.store_id),
    }
    return render(request, "desk/finding.html", context)


@require_safe
def item(request: SignedInRequest, code: str) -> HttpResponse:
    store = visible_store(request, code)
    form = ItemQueryForm(request.GET or None)
    context: dict[str, object] = {"store": store, "form": form}
    if form.is_valid():
        history = item_history(store, form.cleaned_data["code"])
        day = form.cleaned_data["day"] or clock.local_day(clock.now(), store.zone)
        held = history.held_on(day)
        results = Result.objects.filter(
            batch_check__in=Check.objects.filter(store=store), item__product=history.product
        )
        findings = Finding.objects.of_stores([store]).filter(product=history.product).order_by("-pk")
        context |= {
            "history": history,
            "day": day,
            "on_day": [(surface, [state for state in held if state.surface == surface]) for surface in store.surfaces],
            "seen_on_day": [seen for seen in history.observations if clock.local_day(seen.seen_at, store.zone) == day],
            "verdicts": result_rows(with_item_parts(results).order_by("-pk")),
            "findings": findings.select_related("batch"),
        }
    return render(request, "desk/item.html", context)
