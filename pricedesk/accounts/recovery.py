"""Locked-out sign-ins, and a forgotten password."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy
from rest_framework.throttling import SimpleRateThrottle


def locked_out(request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
    minutes = round(settings.AXES_COOLOFF_TIME.total_seconds() / 60)
    return _too_many(request, f"There were too many wrong passwords for this name. Try again in {minutes} minutes.")


class _ResetThrottle(SimpleRateThrottle):
    scope, rate = "password reset", "10/hour"

    def get_cache_key(self, request: Any, view: Any) -> str:
        return f"password-reset-{request.META.get('REMOTE_ADDR')}"


class AskForReset(views.PasswordResetView):
    template_name = "accounts/reset.html"
    subject_template_name = "accounts/reset_subject.txt"
    email_template_name = "accounts/reset_mail.txt"
    success_url = reverse_lazy("login")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"no_mail": not settings.SENDS_MAIL, "button": "Send the link"}

    def form_valid(self, form: Any) -> HttpResponse:
        if not settings.SENDS_MAIL:
            return self.form_invalid(form)
        if not _ResetThrottle().allow_request(self.request, self):  # type: ignore[arg-type]
            return _too_many(self.request, "Too many links have been asked for. Try again in an hour.")
        messages.success(self.request, "If an account has that address, a link is on its way. It works for two hours.")
        return super().form_valid(form)


class ChooseNewPassword(SuccessMessageMixin, views.PasswordResetConfirmView):
    template_name = "accounts/reset.html"
    extra_context = {"button": "Set the password"}
    success_url = reverse_lazy("login")
    success_message = "Your password is set. Sign in with it."


def _too_many(request: HttpRequest, message: str) -> HttpResponse:
    return render(request, "accounts/too_many.html", {"message": message}, status=429)
