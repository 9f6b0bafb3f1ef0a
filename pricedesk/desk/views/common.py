from typing import Any

from csp.decorators import csp_update
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, QueryDict
from django.shortcuts import get_object_or_404

from batches.models import Store
from pricedesk.accounts.access import SignedInRequest
from pricedesk.web.filters import StrictFilterSet

PAGE_SIZE = 50
# For a page with the camera's scanner, which is WebAssembly.
scans: Any = csp_update({"script-src": ["'self'", "'wasm-unsafe-eval'"]})


def page_of(request: HttpRequest, rows: Any, size: int = PAGE_SIZE, name: str = "page") -> Page:
    return Paginator(rows, size).get_page(request.GET.get(name))


def visible_store(request: SignedInRequest, code: str) -> Store:
    """Another store's page is a 404, so that its existence is not given away."""
    return get_object_or_404(Store.objects.for_user(request.user), code=code)


def query_text(request: HttpRequest, name: str) -> str:
    return request.GET.get(name, "").replace("\x00", "").strip()[:200]


def chosen_filters(request: HttpRequest, filter_set: type[StrictFilterSet], *, usual_state: str) -> QueryDict:
    """The query string, less blank controls and what is no filter, such as the page."""
    data = QueryDict(mutable=True)
    for name, values in request.GET.lists():
        if name in filter_set.base_filters and any(values):
            data.setlist(name, values)
    data.setdefault("state", usual_state)
    return data
