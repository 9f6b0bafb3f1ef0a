from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from . import second_factor
from .returning import keep_note, page_behind


class SignInRequired(LoginRequiredMiddleware):
    def process_view(self, request: Any, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        # Django would first ask the database who it is, even for a page that is open to all, such as a probe.
        if not getattr(view_func, "login_required", True) or request.user.is_authenticated:
            return None
        if "HX-Request" in request.headers:
            # htmx would follow a redirect itself, and swap nothing into the page.
            return HttpResponse(headers={"HX-Redirect": redirect_to_login(page_behind(request) or request.path).url})
        if request.method == "POST":
            # Signing in leads on by GET, which an action's own address does not answer.
            messages.warning(request, "Your sign-in had ended, so nothing was recorded. Do it again once signed in.")
            keep_note(request)
            return redirect_to_login(page_behind(request) or "/")
        return super().process_view(request, view_func, view_args, view_kwargs)


class SecondFactorRequired(MiddlewareMixin):
    """Whoever must have one can do nothing else until it is set up."""

    def process_view(self, request: Any, *_: Any) -> HttpResponse | None:
        if settings.SECOND_FACTOR_FOR == "nobody" or request.resolver_match.url_name in ("second-factor", "logout"):
            return None
        user = request.user
        if user.is_authenticated and second_factor.is_required_of(user) and not second_factor.has_one(user):
            return redirect("second-factor")
        return None
