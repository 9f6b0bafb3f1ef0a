from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.utils import timezone


def local_time(get_response: Callable[[Any], HttpResponse]) -> Callable[[Any], HttpResponse]:
    """A time that belongs to no store is shown in the zone of the viewer's first. The API uses UTC."""

    def respond(request: Any) -> HttpResponse:
        zone = None
        if not request.path.startswith("/api/") and request.user.is_authenticated:
            zone = next((store.zone for store in request.user.first_stores), None)
        with timezone.override(zone):
            return get_response(request)

    return respond
