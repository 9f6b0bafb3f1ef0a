from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from batches.captures.routing import zone_of
from batches.domain.watchers.terms import Health
from batches.intake import submit as intake
from batches.intake.llm.config import is_on
from batches.intake.withdrawing import Mistake, may_withdraw
from batches.jobs.checks import due_to_run
from batches.lib import storage
from batches.models import Capture, Check, FileProblem, LlmReading, Repair, SavedProfile, SourceFile, Store, Upload
from batches.readers.profiles import PRESETS, Profile
from batches.readers.roles import Role
from batches.selectors.readiness import store_statuses
from batches.selectors.withdrawals import earlier_batches
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.web.exports import UPLOADS, export_problems, export_rows
from pricedesk.web.submission import SubmissionForm

from . import unread
from .common import page_of, query_text

SHOWN_PROBLEMS = 50
SHOWN_STORES = 10
SHOWN_CHECKS = 100
TABS = {
    "tables": "Separate files",
    "record": "Batch record",
    "feed": "A feed's file",
    "history": "Price history",
    "lists": "Catalogue or stores",
}
_TAB_OF_ROLE = {Role.RECORD: "record", Role.HISTORY: "history", Role.CATALOGUE: "lists", Role.STORES: "lists"}


@require_safe
def uploads(request: SignedInRequest, file_format: str = "") -> HttpResponseBase:
    found = Upload.objects.for_user(request.user).select_related("feed", "sent_by").prefetch_related("files", "stores")
    if state := query_text(request, "state"):
        found = found.filter(state=state)
    if file_format:
        return export_rows("uploads", UPLOADS, found, file_format)
    return render(request, "desk/uploads.html", {"page": page_of(request, found)})


def new_upload(request: SignedInRequest) -> HttpResponse:
    initial = {"store": request.GET.getlist("store"), "feed": request.GET.get("feed")}
    if (again := request.GET.get("again", "")).isdecimal():
        initial = _as_sent(_visible_upload(request, int(again[:18])))
    bound = (request.POST, request.FILES) if request.method == "POST" else ()
    form = SubmissionForm(request.user, *bound, initial=initial)
    if form.is_valid():
        try:
            upload, is_new = intake.submit(form.submission(), request.user)
        except intake.NotAccepted as error:
            form.add_error(None, str(error))
        else:
            if not is_new:
                messages.info(request, intake.SENT_BEFORE)
            return redirect("upload", upload.pk)
    tabs = {name: label for name, label in TABS.items() if name != "lists" or request.user.is_head_office}
    tab = next(name for name in (request.GET.get("kind"), initial.get("kind"), "tables") if name in tabs)
    return render(request, "desk/upload_form.html", {"form": form, "tabs": tabs, "tab": tab, "llm_is_on": is_on()})


def _as_sent(upload: Upload) -> dict[str, Any]:
    """The form as it was filled in for an upload, less its files."""
    stores, files = list(upload.stores.all()), list(upload.files.all())
    profiles = {name: Profile(preset=name) for name in PRESETS}
    profiles |= {saved.name: saved.profile for saved in SavedProfile.objects.all()}
    # A feed's file that named no store went to all of them, and the next may name one.
    by_feed = upload.feed and len(stores) > 1 and set(stores) == set(upload.feed.served_stores())
    return {
        "kind": "feed" if upload.feed else _TAB_OF_ROLE.get(Role(files[0].role)),
        "store": [] if by_feed else [store.code for store in stores],
        "feed": upload.feed and upload.feed.code,
        "reader": upload.reader,
        "taken_at": upload.taken_at and f"{upload.taken_at.astimezone(zone_of(stores)):%Y-%m-%dT%H:%M}",
        "partial_files": upload.partial,
        "batch_ref": upload.batch_ref,
        "effective_from": f"{upload.effective_on or ''} {upload.effective_time}".strip(),
        **{f"{file.role}_profile": name for file in files for name in profiles if profiles[name] == file.profile},
    }


@require_safe
def upload(request: SignedInRequest, pk: int, file_format: str = "") -> HttpResponseBase:
    found = _visible_upload(request, pk)
    problems = FileProblem.objects.filter(file__upload=found)
    if file_format:
        return export_problems(problems, file_format)
    checks = Check.objects.for_user(request.user).filter(uploads=found).select_related("store", "batch", "rulebook")
    total, unfinished = checks.count(), checks.filter(state__in=(Check.State.QUEUED, Check.State.RUNNING)).count()
    stores = found.stores.all() if found.state == Upload.State.DONE else Store.objects.none()
    checking = due_to_run().filter(target__in=stores).exists()
    context = {
        "upload": found,
        "statuses": store_statuses(stores[:SHOWN_STORES]),
        **unread.of_upload(found, request.user),
        "parts": found.parts.select_related("feed", "sent_by").prefetch_related("files", "stores").order_by("pk"),
        "store_count": stores.count(),
        "files": found.files.annotate(problem_count=Count("problems")).order_by("pk"),
        "problems": problems.select_related("file")[:SHOWN_PROBLEMS],
        "problem_count": problems.count(),
        "checks": checks.order_by("store__code", "-pk")[:SHOWN_CHECKS],
        "check_count": total,
        "reading": LlmReading.objects.filter(file__upload=found).defer("items").first(),
        "suspects": Capture.objects.filter(file__upload=found, health=Health.SUSPECT).select_related("store")[:5],
        "repair": request.user.is_head_office
        and Repair.objects.filter(feed=found.feed, state=Repair.State.PROPOSED).first(),
        "may_withdraw": may_withdraw(found, request.user) and not Mistake.of_upload(found, request.user).obstacle(),
        "earlier_batches": earlier_batches(found, request.user).items(),
        "unfinished": unfinished,
        "finished": total - unfinished,
        "in_progress": found.in_progress or found.parts.filter(finished_at=None).exists() or unfinished or checking,
    }
    return render(request, "desk/upload.html", context)


@require_safe
@head_office_only
def original(request: SignedInRequest, pk: int) -> HttpResponseBase:
    """A whole file can hold costs, margins and names."""
    file = get_object_or_404(SourceFile, pk=pk, pruned=False)
    content = storage.opened(SourceFile.FOLDER, file.sha256)
    return FileResponse(content, as_attachment=True, filename=file.name, content_type="application/octet-stream")


def _visible_upload(request: SignedInRequest, pk: int) -> Upload:
    return get_object_or_404(Upload.objects.for_user(request.user).select_related("feed", "sent_by"), pk=pk)
