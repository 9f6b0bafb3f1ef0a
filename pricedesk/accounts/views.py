from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.core.signing import Signer
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from . import second_factor
from .access import PASSWORD_BACKEND, SignedInRequest, head_office_only
from .forms import FirstAccountForm, ServiceTokenForm, TokenForm
from .models import ApiToken, User
from .second_factor_views import ask_for_code
from .tokens import InvalidToken, new_service_token, new_token


def first_account_path() -> str:
    """Only whoever can read the server's output gets to make the first account."""
    return reverse("first-account", args=[Signer(salt="first account").signature("")])


class SignIn(views.LoginView):
    template_name = "accounts/login.html"
    redirect_authenticated_user = True
    extra_context = {"has_accounts": User.objects.exists, "has_openid": lambda: bool(settings.OIDC_ISSUER)}

    def form_valid(self, form: Any) -> HttpResponse:
        if second_factor.has_one(form.get_user()):
            return ask_for_code(self.request, form.get_user(), self.get_success_url())
        return super().form_valid(form)


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name = "form.html"
    extra_context = {"title": "Change your password", "button": "Change password"}
    success_url = reverse_lazy("account")
    success_message = "Your password has been changed. Your other sign-ins and all of your API tokens have ended."


@login_not_required
def first_account(request: HttpRequest, key: str) -> HttpResponse:
    if User.objects.exists() or not constant_time_compare(request.path, first_account_path()):
        raise Http404
    form = FirstAccountForm(request.POST or None, instance=User(is_head_office=True))
    if form.is_valid():
        login(request, form.save(), PASSWORD_BACKEND)
        return redirect("home")
    return render(request, "accounts/first_account.html", {"form": form})


@never_cache
def account(request: SignedInRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        asked = form.cleaned_data
        try:
            lasts, scope = timedelta(days=asked["days"]) or None, asked["scope"] or ApiToken.Scope.ALL
            form, (_, secret) = TokenForm(), new_token(request.user, asked["name"], lasts, scope)
        except InvalidToken as error:
            form.add_error(error.field, str(error))
    context = {
        "form": form,
        "secret": secret,
        "tokens": ApiToken.objects.filter(user=request.user).order_by("-created"),
        "memberships": request.user.memberships.select_related("store").order_by("store__code"),
        "has_second_factor": second_factor.has_one(request.user),
    }
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: SignedInRequest, key: str) -> HttpResponse:
    if not ApiToken.objects.filter(token_key=key).exists():
        messages.info(request, "That token has been revoked already.")
        return redirect("account")
    theirs = Q(user=request.user) | Q(user__is_service=True) if request.user.is_head_office else Q(user=request.user)
    token = get_object_or_404(ApiToken.objects.filter(theirs), token_key=key)
    token.delete()
    messages.success(request, f'The token "{token.name}" has been revoked.')
    return redirect("service-tokens" if token.user.is_service else "account")


@never_cache
@head_office_only
def service_tokens(request: SignedInRequest) -> HttpResponse:
    form, secret = ServiceTokenForm(request.POST or None), None
    if form.is_valid():
        asked = form.cleaned_data
        try:
            form, (_, secret) = ServiceTokenForm(), new_service_token(lasts=timedelta(asked.pop("days")), **asked)
        except InvalidToken as error:
            form.add_error(error.field, str(error))
    tokens = ApiToken.objects.filter(user__is_service=True).select_related("user", "feed").order_by("user", "created")
    return render(request, "accounts/service_tokens.html", {"form": form, "secret": secret, "tokens": tokens})
