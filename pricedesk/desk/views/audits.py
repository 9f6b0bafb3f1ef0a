from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from batches.audits.drawing import replace_absent, start_audit
from batches.audits.entries import enter
from batches.checks.observations import InvalidObservation, UnlikelyPrice
from batches.lib import clock
from batches.models import Access, Audit
from batches.selectors.audits import audits_due, items_in_walk_order
from pricedesk.accounts.access import SignedInRequest
from pricedesk.desk.forms import AuditEntryForm, NewAuditForm
from pricedesk.web import exports
from rulebooks.models import RulebookVersion

from .common import page_of, scans, visible_store


def audits(request: SignedInRequest, code: str) -> HttpResponse:
    store, rules = visible_store(request, code), RulebookVersion.objects.current().rules
    form = NewAuditForm(request.POST or None, initial={"size": rules.audit_size})
    if form.is_valid():
        try:
            size, promoted = form.cleaned_data["size"], form.cleaned_data["promoted_percent"] or 0
            return redirect("audit", start_audit(request.user, store, size, promoted).pk)
        except InvalidObservation as error:
            form.add_error(None, str(error))
    context = {
        "store": store,
        "form": form,
        "rules": rules,
        "due_on": audits_due([store]).get(store.pk),
        "today": clock.local_day(clock.now(), store.zone),
        "page": page_of(request, store.audits.select_related("started_by")),
        "may_start": request.user.can(Access.DESK, store.pk),
    }
    return render(request, "desk/audits.html", context)


@scans
def audit(request: SignedInRequest, pk: int, file_format: str = "") -> HttpResponseBase:
    found = get_object_or_404(Audit.objects.for_user(request.user).select_related("store", "rulebook"), pk=pk)
    absent = request.POST.get("absent", "").replace("\x00", "")
    form, doubted, fault = AuditEntryForm(None if absent else request.POST or None), "", ""
    try:
        if absent:
            replace_absent(request.user, found, absent)
            return redirect("audit", pk)
        if form.is_valid():
            typed = {name: form.cleaned_data[name] for name in ("code", "tag_price", "till_price")}
            enter(request.user, found, **typed, confirmed=form.is_confirmed, sending=form.sending)
            return redirect("audit", pk)
    except InvalidObservation as error:
        doubted, fault = form.typed if isinstance(error, UnlikelyPrice) else "", str(error) if absent else ""
        if not absent:
            form.add_error(error.field, str(error))
    items = items_in_walk_order(found)
    if file_format:
        return exports.export(str(found), exports.audit_columns(found.store), items, file_format)
    context = {
        "audit": found,
        "store": found.store,
        "form": form,
        "doubted": doubted,
        "fault": fault,
        "to_check": [item for item in items if item.outcome == "to_check"],
        "done": sorted(
            (item for item in items if item.outcome != "to_check"), key=lambda item: item.shown_outcome == "right"
        ),
        "may_act": request.user.can(Access.DESK, found.store_id),
    }
    return render(request, "desk/audit.html", context)
