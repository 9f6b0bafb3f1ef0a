import time

import pyotp
import segno
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from batches.lib.sealing import seal, unseal

from . import second_factor
from .access import PASSWORD_BACKEND, SignedInRequest
from .forms import CodeForm, CodeWithPasswordForm
from .models import SecondFactor, User

_AWAITED, _OFFERED = "awaiting_code", "offered_secret"
_SECONDS_FOR_CODE = 600


def ask_for_code(request: HttpRequest, user: User, onward: str) -> HttpResponse:
    """The password was right, and the person is not signed in yet."""
    request.session.cycle_key()
    request.session[_AWAITED] = [user.pk, user.get_session_auth_hash(), time.time() + _SECONDS_FOR_CODE, onward]
    return redirect("sign-in-code")


@login_not_required
@never_cache
def enter_code(request: HttpRequest) -> HttpResponse:
    pk, password, until, onward = request.session.get(_AWAITED, [0, "", 0, ""])
    user = User.objects.filter(pk=pk, is_active=True, second_factor__isnull=False).first()
    if not user or time.time() > until or password != user.get_session_auth_hash():
        return redirect("login")
    form = CodeForm(request.POST or None)
    if form.is_valid():
        try:
            second_factor.verify(user, form.cleaned_data["code"])
        except second_factor.WrongCode as error:
            form.add_error("code", str(error))
        else:
            del request.session[_AWAITED]
            login(request, user, PASSWORD_BACKEND)
            return redirect(onward)
    return render(request, "accounts/code.html", {"form": form})


@never_cache
def manage(request: SignedInRequest) -> HttpResponse:
    user, is_on = request.user, second_factor.has_one(request.user)
    form = CodeWithPasswordForm(user, request.POST or None)
    secret = unseal(request.session.setdefault(_OFFERED, seal(pyotp.random_base32())))
    context = {"form": form, "is_on": is_on, "is_required": second_factor.is_required_of(user)}
    if form.is_valid() and ("switch_off" in request.POST) == is_on:
        try:
            if is_on:
                return _switch_off(request, form.cleaned_data["code"])
            context["recovery_codes"] = second_factor.set_up(user, secret, form.cleaned_data["code"])
            del request.session[_OFFERED]
            user.end_sessions(but=request.session.session_key)
        except second_factor.WrongCode as error:
            form.add_error("code", str(error))
    uri = pyotp.TOTP(secret).provisioning_uri(user.username, issuer_name="pricedesk")
    context |= {"secret": secret, "picture": segno.make(uri).svg_data_uri(scale=4, light="#fff")}
    return render(request, "accounts/second_factor.html", context)


def _switch_off(request: SignedInRequest, code: str) -> HttpResponse:
    second_factor.verify(request.user, code)
    SecondFactor.objects.filter(user=request.user).delete()
    messages.success(request, "Your second factor is off.")
    return redirect("account")
