"""Guards that pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase

from .models import User

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


class SignedInRequest(HttpRequest):
    """For annotations. SignInRequired makes it true of every view that does not opt out."""

    user: User


def head_office_only(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def guarded(request: SignedInRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_head_office:
            raise PermissionDenied("This is for head office.")
        return view(request, *args, **kwargs)

    return guarded
