from datetime import timedelta

from django.contrib import messages
from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.core.signing import Signer
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from .access import SignedInRequest
from .forms import FirstAccountForm, TokenForm
from .models import ApiToken, User


def first_account_path() -> str:
    """Only whoever can read the server's output gets to make the first account."""
    return reverse("first-account", args=[Signer(salt="first account").signature("")])


class SignIn(views.LoginView):
    template_name = "accounts/login.html"
    redirect_authenticated_user = True
    extra_context = {"has_accounts": User.objects.exists}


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
        login(request, form.save(), "django.contrib.auth.backends.ModelBackend")
        return redirect("home")
    return render(request, "accounts/first_account.html", {"form": form})


@never_cache
def account(request: SignedInRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        if secret := _new_token(request.user, **form.cleaned_data):
            form = TokenForm()
        else:
            form.add_error("name", "You have a token of this name, so no other was made. Revoke it, or use a new name.")
    context = {
        "form": form,
        "secret": secret,
        "tokens": ApiToken.objects.filter(user=request.user).order_by("-created"),
        "memberships": request.user.memberships.select_related("store").order_by("store__code"),
    }
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: SignedInRequest, key: str) -> HttpResponse:
    if not ApiToken.objects.filter(token_key=key).exists():
        messages.info(request, "That token has been revoked already.")
        return redirect("account")
    token = get_object_or_404(ApiToken, user=request.user, token_key=key)
    token.delete()
    messages.success(request, f'The token "{token.name}" has been revoked.')
    return redirect("account")


@transaction.atomic
def _new_token(user: User, name: str, days: int) -> str | None:
    """One for each name, so that reloading the page that shows it makes no second."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if ApiToken.objects.filter(user=user, name=name).exists():
        return None
    return str(ApiToken.objects.create(user=user, expiry=timedelta(days=days) or None, name=name)[1])
