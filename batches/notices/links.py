from django.conf import settings
from django.urls import reverse
from django.utils.http import urlencode


def link(route: str, *args: object, **query: str) -> str:
    """A page's whole address, for a message."""
    return settings.BASE_URL + reverse(route, args=args) + (f"?{urlencode(query)}" if query else "")
