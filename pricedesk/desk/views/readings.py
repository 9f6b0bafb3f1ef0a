"""The model reader's pages: one reading, the ledger of calls, and what would be sent."""

import json
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from batches.intake import llm_reading
from batches.intake.llm import ledger as calls
from batches.intake.llm.config import NotConfigured, configured, items_per_call
from batches.intake.submit import NotAccepted
from batches.models import Access, LlmCall, LlmReading, LlmTerms, Upload
from batches.readers import limits
from batches.readers.freetext.pieces import plan_reading
from batches.readers.freetext.prompt import INSTRUCTIONS, PROMPT_ID, SCHEMA, message_for
from batches.readers.freetext.slots import SURFACE_SLOTS, Slot
from batches.readers.source import Refusal, Source
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.desk.settings_forms import LlmTermsForm, RecordForm
from pricedesk.web.exports import LLM_CALLS, export_rows
from rulebooks.terms import Scope

from .common import page_of

LEDGER_DAYS = 14
_COLUMNS = ((Slot.PREVIOUS, None), (Slot.BATCH, None), *SURFACE_SLOTS.values())
_PROMPT = {"instructions": INSTRUCTIONS, "schema": json.dumps(SCHEMA, indent=1)}


def reading(request: SignedInRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.for_user(request.user), pk=pk)
    found = get_object_or_404(LlmReading.objects.select_related("file", "confirmed_by"), file__upload=upload)
    if request.method == "POST":
        try:
            if "reject" in request.POST:
                llm_reading.reject(upload, request.user)
            else:
                llm_reading.confirm(upload, request.user, request.POST.getlist("misread"))
        except (llm_reading.NothingToConfirm, NotAccepted) as error:
            messages.warning(request, str(error))
        return redirect("upload", pk)
    store, awaited = upload.stores.first(), upload.state == Upload.State.UNCONFIRMED
    context = {
        "upload": upload,
        "reading": found,
        "store": store,
        # On one page, since a confirmation covers them all.
        "rows": [_row(item) for item in sorted(found.items, key=lambda item: not (awaited and item["unconfirmed"]))],
        "awaited": awaited,
        "may_confirm": awaited and request.user.can(Access.DESK, store.pk if store else None),
        "sent": found.sent,
    }
    return render(request, "desk/reading.html", context | (_PROMPT if found.prompt_id == PROMPT_ID else {}))


@head_office_only
def ledger(request: SignedInRequest, file_format: str = "") -> HttpResponseBase:
    if file_format:
        return export_rows("model calls", LLM_CALLS, LlmCall.objects.all(), file_format)
    form = LlmTermsForm(request.POST or None, instance=LlmTerms.current())
    if form.is_valid():
        form.save()
        messages.success(request, "The cap and the rates are saved. Earlier calls keep their cost.")
        return redirect("model-ledger")
    context: dict[str, Any] = {
        "form": form,
        "cap": LlmTerms.current().daily_calls,
        "calls_today": calls.calls_today().count(),
        "days": calls.daily_totals(LEDGER_DAYS),
        "page": page_of(request, LlmCall.objects.all()),
    }
    try:
        config = configured()
        context |= {"provider": config.provider.label, "model": config.name}
    except NotConfigured as error:
        context["off"] = str(error)
    return render(request, "desk/llm_ledger.html", context)


@head_office_only
def preview(request: SignedInRequest) -> HttpResponse:
    """Nothing is stored or sent."""
    form, sent = RecordForm(*((request.POST, request.FILES) if request.method == "POST" else ())), []
    if form.is_valid():
        file = form.cleaned_data["record"]
        try:
            plan = plan_reading(Source(file.name, file.read(limits.FILE_BYTES + 1)), items_per_call())
            sent = [message_for(piece.text) for piece in plan.pieces]
        except (Refusal, NotConfigured) as error:
            form.add_error("record", str(error))
    return render(request, "desk/llm_preview.html", {"form": form, "sent": sent} | _PROMPT)


def _row(item: dict[str, Any]) -> dict[str, Any]:
    values = {value["field"]: value for value in item["values"]}
    prices = (value for value in item["values"] if value["field"] == Slot.PROMOTION)
    return item | {
        "cells": [(values.get(price), values.get(stamp)) for price, stamp in _COLUMNS],
        "promotions": list(zip(prices, map(Scope, item["promotion_scopes"]), strict=False)),
    }
