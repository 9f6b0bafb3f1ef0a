import json

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from batches.jobs.checks import publish_rulebook
from batches.selectors.dry_run import dry_run
from pricedesk.accounts.access import SignedInRequest, head_office_only
from rulebooks import services
from rulebooks.definition import DISCLAIMER
from rulebooks.forms import RulebookForm
from rulebooks.models import Frozen, RulebookVersion
from rulebooks.terms import GATES

from .common import page_of


@require_safe
def rulebooks(request: SignedInRequest) -> HttpResponse:
    context = {
        "versions": RulebookVersion.objects.for_user(request.user).select_related("published_by"),
        "current": RulebookVersion.objects.current(),
        "gates": GATES,
        "disclaimer": DISCLAIMER,
    }
    return render(request, "desk/rulebooks.html", context)


@require_safe
def rulebook(request: SignedInRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(RulebookVersion.objects.for_user(request.user), pk=pk)
    before = services.predecessor(version)
    context: dict[str, object] = {
        "version": version,
        "before": before,
        "differences": services.differences(before.rules, version.rules) if before else [],
        "reviewed": json.dumps(version.definition, sort_keys=True),
    }
    if not version.published_at:
        run = dry_run(version.rules)
        context |= {"run": run, "page": page_of(request, run.changes)}
    return render(request, "desk/rulebook.html", context)


@head_office_only
def edit_rulebook(request: SignedInRequest, pk: int | None = None) -> HttpResponse:
    draft = get_object_or_404(RulebookVersion, pk=pk, published_at=None) if pk else None
    form = RulebookForm(request.POST or None, instance=draft)
    if form.is_valid():
        return redirect("rulebook", form.save().pk)
    context = {"form": form, "title": "Draft a rulebook version", "button": "Save and dry-run"}
    return render(request, "form.html", context)


@require_POST
@head_office_only
def publish(request: SignedInRequest, pk: int) -> HttpResponse:
    draft = get_object_or_404(RulebookVersion, pk=pk)
    try:
        if request.POST.get("reviewed") != json.dumps(draft.definition, sort_keys=True):
            raise services.DraftChanged
        version = publish_rulebook(draft, request.user)
    except (Frozen, services.DraftChanged) as error:
        messages.error(request, str(error))
    else:
        messages.success(
            request, f"{version} is published, and every store is checked again. Open batches keep their version."
        )
    return redirect("rulebook", pk)


@require_POST
@head_office_only
def discard(request: SignedInRequest, pk: int) -> HttpResponse:
    get_object_or_404(RulebookVersion, pk=pk, published_at=None).delete()
    messages.success(request, "The draft has been discarded.")
    return redirect("rulebooks")
