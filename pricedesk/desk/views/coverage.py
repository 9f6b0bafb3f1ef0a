from collections import Counter

from django.http import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from batches.models import Access
from batches.selectors.coverage import store_coverage
from pricedesk.accounts.access import SignedInRequest
from pricedesk.web import exports

from .common import page_of, query_text, visible_store


@require_safe
def coverage(request: SignedInRequest, code: str, file_format: str = "") -> HttpResponseBase:
    store, why = visible_store(request, code), query_text(request, "why")
    found = store_coverage(store)
    items = [item for item in found.not_compared if why in ("", item.why)]
    if file_format:
        return exports.export(f"not compared {store.code}", exports.NOT_COMPARED, items, file_format)
    context = {
        "store": store,
        "found": found,
        "gaps": Counter(item.why for item in found.not_compared).most_common(),
        "page": page_of(request, items, size=100),
        "may_act": request.user.can(Access.DESK, store.pk),
    }
    return render(request, "desk/coverage.html", context)
