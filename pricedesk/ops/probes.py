"""For a load balancer or a monitor. They need no sign-in, and say nothing of any store."""

from collections.abc import Callable
from functools import cache

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from batches import jobs
from batches.lib import storage
from batches.models.jobs import any_worker_alive

from .serving import is_migrated


def answered_first(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """A load balancer calls by plain HTTP, with an IP address as its Host. Later middleware would turn it away."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if (path := request.path_info.rstrip("/")) in ("/health", "/ready"):
            return probe(request, needs_worker=path == "/ready")
        return get_response(request)

    return middleware


@require_safe
@never_cache
def probe(request: HttpRequest, *, needs_worker: bool) -> JsonResponse:
    """Whether this process can serve pages and take files and, with `needs_worker`, whether they would be checked."""
    worker = _holds(any_worker_alive)
    parts = {
        "database": worker is not None and bool(_holds(_migrated)),
        "storage": storage.is_writable(),
        "worker": bool(worker),
    }
    well = parts["database"] and parts["storage"] and (parts["worker"] or not needs_worker)
    behind = max(jobs.seconds_behind().values(), default=0) if parts["database"] else 0
    return JsonResponse({"ok": well, **parts, "seconds_behind": behind}, status=200 if well else 503)


def _holds(question: Callable[[], bool]) -> bool | None:
    try:
        return question()
    except (DatabaseError, InterfaceError, LookupError):
        return None


@cache
def _migrated() -> bool:
    """Finding out is slow, so a yes is remembered. A no is raised, and so is not."""
    if not is_migrated():
        raise LookupError
    return True
