"""Say what withdrawing a mistake will change, ask why, and do it."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from batches.findings.actions import InvalidAction, NothingToWithdraw
from batches.intake.withdrawing import Mistake, withdraw
from batches.models import Batch, Observation, Store, Upload
from batches.selectors.withdrawals import consequences
from pricedesk.accounts.access import SignedInRequest

from .common import visible_store


def upload(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Upload.objects.for_user(request.user), pk=pk)
    return _confirm(request, Mistake.of_upload(found, request.user), f"upload {pk}", reverse("upload", args=[pk]))


def batch(request: SignedInRequest, pk: int) -> HttpResponse:
    """From the stores that the address names, or else from all that the user works."""
    found, back = get_object_or_404(Batch.objects.for_user(request.user), pk=pk), reverse("batch", args=[pk])
    sent_to = {store.code: store for store in Store.objects.for_user(request.user).filter(checks__batch=found)}
    codes = request.GET["store"].split(",") if "store" in request.GET else []
    if not sent_to.keys() >= set(codes):
        raise Http404
    mistake = Mistake.of_batch(found, request.user, [sent_to[code] for code in codes])
    return _confirm(request, mistake, f"batch {found}", back)


def observation(request: SignedInRequest, code: str, pk: int) -> HttpResponse:
    look = get_object_or_404(Observation.with_withdrawn, store=visible_store(request, code), pk=pk)
    name = f"the tag entered for {look.product.description or look.product.code}"
    return _confirm(request, Mistake.of_observation(look, request.user), name, reverse("walk", args=[code]))


def _confirm(request: SignedInRequest, mistake: Mistake, name: str, back: str) -> HttpResponse:
    error = ""
    if request.method == "POST":
        try:
            withdraw(mistake, request.POST.get("note", ""))
        except InvalidAction as invalid:
            error = str(invalid)
        except NothingToWithdraw as obstacle:
            messages.warning(request, str(obstacle))
            return redirect(back)
        else:
            messages.success(request, f"You withdrew {name}. Findings are being worked out again without it.")
            return redirect(back)
    context = {
        "name": name,
        "back": back,
        "error": error,
        "withdrawal": mistake.withdrawal,
        "stores": sorted(mistake.stores, key=lambda store: store.code),
        "obstacle": mistake.obstacle(),
        "changes": consequences(mistake),
        "heirs": mistake.inheritance.heirs,
        "visible": Upload.objects.for_user(request.user).filter(pk__in=mistake.inheritance.heirs),
    }
    return render(request, "desk/withdraw.html", context)
