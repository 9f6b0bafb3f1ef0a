"""Take a person back to the page of a form that recorded nothing, with the reason that they had typed."""

from urllib.parse import urlsplit, urlunsplit

from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme

from batches.findings.actions import NOTE_CHARACTERS

_KEPT = "kept_note"


def page_behind(request: HttpRequest) -> str | None:
    """The page of ours that sent this request."""
    for address in (request.POST.get("next"), request.headers.get("Referer")):
        if address and url_has_allowed_host_and_scheme(address, request.get_host()):
            parts = urlsplit(address)
            if parts.path.startswith("/") and not parts.path.startswith(("//", "/\\")):
                return urlunsplit(parts._replace(scheme="", netloc=""))
    return None


def keep_note(request: HttpRequest) -> None:
    if (note := request.POST.get("note")) and (page := page_behind(request)):
        request.session[_KEPT] = {"path": urlsplit(page).path, "note": note[:NOTE_CHARACTERS]}


def take_kept_note(request: HttpRequest) -> str:
    """Once, and only on the page where it was typed."""
    is_here = request.session.get(_KEPT, {}).get("path") == request.path
    return str(request.session.pop(_KEPT)["note"]) if is_here else ""
