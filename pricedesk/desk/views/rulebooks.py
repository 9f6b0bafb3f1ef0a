from django.contrib import messages
from django.core import signing
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from batches.jobs.checks import publish_rulebook
from batches.selectors.dry_run import dry_run
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.desk.settings_forms import DraftForm
from rulebooks import services
from rulebooks.definition import DISCLAIMER
from rulebooks.models import Frozen, RulebookVersion
from rulebooks.terms import GATES

from .common import page_of

_REVIEW = "rulebook review"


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
    }
    if not version.published_at:
        run = dry_run(version.rules)
        reviewed = signing.dumps({"definition": version.definition, "replaces": before and before.pk}, salt=_REVIEW)
        context |= {"run": run, "page": page_of(request, run.changes), "reviewed": reviewed}
    return render(request, "desk/rulebook.html", context)


@head_office_only
def edit_rulebook(request: SignedInRequest, pk: int | None = None) -> HttpResponse:
    draft = RulebookVersion.objects.filter(pk=pk, published_at=None).first() if pk else None
    if pk and not draft:
        return _no_longer_a_draft(request)
    form = DraftForm(request.POST or None, instance=draft)
    if form.is_valid():
        return redirect("rulebook", form.save().pk)
    context = {"form": form, "title": "Draft a rulebook version", "button": "Save and dry-run"}
    return render(request, "form.html", context)


@require_POST
@head_office_only
def publish(request: SignedInRequest, pk: int) -> HttpResponse:
    if not (draft := RulebookVersion.objects.filter(pk=pk).first()):
        return _no_longer_a_draft(request)
    try:
        reviewed = signing.loads(request.POST.get("reviewed", ""), salt=_REVIEW)
        draft.definition = reviewed["definition"]
        version = publish_rulebook(draft, request.user, reviewed["replaces"])
    except signing.BadSignature:
        messages.error(request, "Review the draft before you publish it.")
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
    deleted, _ = RulebookVersion.objects.filter(pk=pk, published_at=None).delete()
    if not deleted:
        return _no_longer_a_draft(request)
    messages.success(request, "The draft has been discarded.")
    return redirect("rulebooks")


def _no_longer_a_draft(request: SignedInRequest) -> HttpResponse:
    messages.warning(request, "That draft has been published or discarded meanwhile, so nothing was changed.")
    return redirect("rulebooks")
