from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from batches.models import Store
from pricedesk.accounts.access import SignedInRequest

PAGE_SIZE = 50


def page_of(request: HttpRequest, rows: Any, size: int = PAGE_SIZE, name: str = "page") -> Page:
    return Paginator(rows, size).get_page(request.GET.get(name))


class PrecountedPage(list[Any]):
    """Enough of a Page for a long list whose length is already known. Past its end, it is the first."""

    def __init__(self, request: HttpRequest, rows: Any, count: int) -> None:
        self.paginator = {"count": count}
        asked = request.GET.get("page", "")
        number = max(1, int(asked[:6])) if asked.isdecimal() else 1
        found = list(rows[(number - 1) * PAGE_SIZE :][: PAGE_SIZE + 1])
        if not found and number > 1:
            number, found = 1, list(rows[: PAGE_SIZE + 1])
        super().__init__(found[:PAGE_SIZE])
        self.has_previous, self.has_next = number > 1, len(found) > PAGE_SIZE
        self.has_other_pages = self.has_previous or self.has_next
        self.previous_page_number, self.next_page_number = number - 1, number + 1
        self.start_index, self.end_index = (number - 1) * PAGE_SIZE + 1, (number - 1) * PAGE_SIZE + len(self)


def visible_store(request: SignedInRequest, code: str) -> Store:
    """Another store's page is a 404, so that its existence is not given away."""
    return get_object_or_404(Store.objects.for_user(request.user), code=code)


def query_text(request: HttpRequest, name: str) -> str:
    return request.GET.get(name, "").replace("\x00", "").strip()[:200]
