"""What a person or a client is told when a request fails before any view can answer it."""

import errno
import sys

from django.conf import settings
from django.contrib import messages
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template import loader

from batches.lib.storage import StorageRefused, is_disk_full
from pricedesk.accounts.returning import keep_note, page_behind
from pricedesk.api.errors import error_body

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def server_error(request: HttpRequest) -> HttpResponse:
    """An upload can fill the disk while it is being parsed, before any view could say so."""
    error, status, code, message = sys.exception(), 503, "unavailable", ""
    if (isinstance(error, OSError) and error.errno in _NO_ROOM) or is_disk_full(error):
        message = "The server's disk is full or cannot be written, so nothing was stored. Tell whoever runs it."
    elif isinstance(error, StorageRefused):
        message = f"{error} Tell whoever runs the server."
    elif isinstance(error, OperationalError | InterfaceError):
        message = "The database cannot be reached just now. Try again in a minute."
    else:
        status, code, message = 500, "server_error", "The server failed. Its log has the cause."
    if request.path.startswith("/api/"):
        return JsonResponse(error_body(code, message, {}), status=status)
    return HttpResponse(loader.render_to_string("500.html", {"message": message}), status=status)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in again, as in another tab, outdates the forms of every page that is still open."""
    from_our_page = request.headers.get("Referer", "").startswith(request.build_absolute_uri("/"))
    if from_our_page and settings.CSRF_COOKIE_NAME in request.COOKIES and (page := page_behind(request)):
        messages.warning(request, "That page was older than your sign-in, so nothing was recorded. Do it again.")
        keep_note(request)
        return redirect(page)
    message = f"The form could not be trusted, so nothing was recorded. {reason}"
    return render(request, "403.html", {"exception": message}, status=403)
