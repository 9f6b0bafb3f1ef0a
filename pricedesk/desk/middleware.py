from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.utils import timezone

# The probes must also answer when the database cannot say who is asking.
_IN_UTC = ("/api/", "/health/", "/ready/")


def local_time(get_response: Callable[[Any], HttpResponse]) -> Callable[[Any], HttpResponse]:
    """A time that belongs to no store is shown in the zone of most of the viewer's."""

    def respond(request: Any) -> HttpResponse:
        zone = None
        if not request.path.startswith(_IN_UTC) and request.user.is_authenticated:
            zone = request.user.usual_time_zone
        with timezone.override(zone):
            return get_response(request)

    return respond
