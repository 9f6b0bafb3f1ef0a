"""What a person or a client is told when the server itself fails."""

import errno
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template import loader

from batches.lib.storage import is_disk_full
from pricedesk.api.errors import error_body

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def server_error(request: HttpRequest) -> HttpResponse:
    """An upload can fill the disk while it is being parsed, before any view could say so."""
    error, status, code, message = sys.exception(), 503, "unavailable", ""
    if (isinstance(error, OSError) and error.errno in _NO_ROOM) or is_disk_full(error):
        message = "The server's disk is full or cannot be written, so nothing was stored. Tell whoever runs it."
    elif isinstance(error, OperationalError | InterfaceError):
        message = "The database cannot be reached just now. Try again in a minute."
    else:
        status, code, message = 500, "server_error", "The server failed. Its log has the cause."
    if request.path.startswith("/api/"):
        return JsonResponse(error_body(code, message, {}), status=status)
    return HttpResponse(loader.render_to_string("500.html", {"message": message}), status=status)
