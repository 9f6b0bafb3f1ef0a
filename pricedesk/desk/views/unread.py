"""What could not be read and still counts, and the ways to deal with it."""

from typing import Any

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from batches.findings.actions import InvalidAction, checked_text
from batches.intake import unread as service
from batches.models import CodeDecision, UnknownCode, Unread, Upload
from batches.selectors.unread import unread_files
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.accounts.models import User
from pricedesk.accounts.returning import keep_note

from .common import page_of, query_text, visible_store

SHOWN_CODES = 100


@require_safe
def unread(request: SignedInRequest) -> HttpResponse:
    store = visible_store(request, code) if (code := query_text(request, "store")) else None
    standing = Unread.objects.for_user(request.user).standing()
    page = page_of(request, unread_files(standing.filter(store=store) if store else standing))
    uploads = Upload.objects.for_user(request.user).filter(pk__in=[each.upload for each in page])
    context: dict[str, Any] = {"store": store, "page": page, "visible": set(uploads.values_list("pk", flat=True))}
    if request.user.is_head_office:
        decisions = Prefetch("decisions", CodeDecision.objects.select_related("by"))
        foreign = UnknownCode.objects.filter(foreign=True).prefetch_related(decisions)
        undecided = UnknownCode.objects.filter(foreign=False, files__in=standing.values("file")).distinct()
        context |= {"undecided": undecided[:SHOWN_CODES], "foreign": page_of(request, foreign, SHOWN_CODES, "codes")}
    return render(request, "desk/unread.html", context)


@require_POST
@head_office_only
def decide(request: SignedInRequest) -> HttpResponse:
    ids = [int(pk[:18]) for pk in request.POST.getlist("code") if pk.isdecimal()]
    codes, foreign = UnknownCode.objects.filter(pk__in=ids), "foreign" in request.POST
    try:
        if not codes:
            raise InvalidAction("Tick at least one code.")
        service.decide(codes, request.user, request.POST.get("note", ""), foreign=foreign)
        messages.success(request, f"Rows for those codes {'no longer' if foreign else 'again'} hold stores back.")
    except InvalidAction as error:
        messages.error(request, str(error))
        keep_note(request)
    return redirect("unread")


@require_POST
def dismiss(request: SignedInRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.for_user(request.user), pk=pk)
    try:
        service.dismiss(upload, request.user, checked_text(request.POST.get("note", ""), needed=True))
    except InvalidAction as error:
        messages.error(request, str(error))
    return redirect("upload", pk)


def of_upload(upload: Upload, user: User) -> dict[str, Any]:
    """For desk/parts/unread.html."""
    files = unread_files(Unread.objects.filter(file__upload=upload).standing())
    return {"unread": files, "may_dismiss": bool(files) and service.may_dismiss(upload, user)}
