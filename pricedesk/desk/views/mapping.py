"""Map a feed's columns in the browser, from a sample."""

from typing import Any

from django.contrib import messages
from django.core import signing
from django.core.files.base import ContentFile
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from batches.intake import mapping
from batches.intake.submit import Incoming, NotAccepted, Submission, submit
from batches.lib import storage
from batches.models import Feed, SourceFile
from batches.readers import limits
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal, Source
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.desk.forms import SampleForm
from pricedesk.desk.mapping_form import ColumnsForm, LayoutForm

_SALT = "mapping sample"


@require_POST
@head_office_only
def take_sample(request: SignedInRequest, code: str) -> HttpResponse:
    """The sample is a new file, or one that the feed has had, such as a rejected one."""
    feed, form = _mappable(code), SampleForm(request.POST, request.FILES)
    if (earlier := request.POST.get("file", "")).isdecimal():
        file = get_object_or_404(SourceFile, pk=int(earlier[:18]), upload__feed=feed, pruned=False)
        name, sha256 = file.name, file.sha256
    elif form.is_valid() and (sample := form.cleaned_data["sample"]).size <= limits.FILE_BYTES:
        name, sha256 = Incoming(Role(feed.role), sample).name, storage.keep(SourceFile.FOLDER, sample)
    else:
        messages.error(request, f"Choose a file of up to {limits.FILE_BYTES // limits.MEGABYTE} MB.")
        return redirect("feed", code)
    return redirect("map-columns", code, signing.dumps([name, sha256], salt=_SALT))


@head_office_only
def map_columns(request: SignedInRequest, code: str, sample: str) -> HttpResponse:
    feed = _mappable(code)
    try:
        name, sha256 = signing.loads(sample, salt=_SALT)
        source, data = Source(name, storage.fetch(SourceFile.FOLDER, sha256)), request.POST or request.GET
    except (signing.BadSignature, FileNotFoundError):
        raise Http404 from None
    layout = LayoutForm(Role(feed.role), feed.reading_profile, data)
    context: dict[str, Any] = {"feed": feed, "name": name, "layout": layout}
    # They are kept while a mistyped setting hides the columns.
    context["choices"] = {key: value for key, value in data.items() if key.startswith((ColumnsForm.prefix, "headers"))}
    try:
        if layout.is_valid() and (profile := _try(feed, source, layout, data, context)) and request.method == "POST":
            if data.get("headers") != context["sample"].signature:
                messages.warning(request, "Nothing is saved yet: the file now has other columns. Check them, and save.")
                return render(request, "desk/mapping.html", context)
            mapping.save_profile(feed, profile)
            messages.success(request, f"The mapping is saved. Every file of {feed} will be read this way.")
            return _take_in(request, feed, source) if "take_in" in data else redirect("feed", code)
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, "desk/mapping.html", context)


def _try(feed: Feed, source: Source, layout: LayoutForm, data: Any, context: dict[str, Any]) -> Profile | None:
    """Fill the context as far as the sample can be read, and return the profile if it reads."""
    role, profile = Role(feed.role), layout.profile()
    sample = mapping.sample_of(source, role, profile)
    # Choices made under another separator or sheet point at other columns.
    columns = ColumnsForm(role, sample, profile, data if data.get("headers") == sample.signature else None)
    context |= {"sample": sample, "first_rows": sample.rows[: mapping.SHOWN_ROWS], "columns": columns}
    if not columns.is_valid():
        return None
    profile = columns.applied_to(profile)
    trial = context["trial"] = mapping.try_profile(source, feed, profile)
    # What this file proves is kept, so that a later one with only "1,995" or "03/04/2026" needs no help.
    proven = {"encoding": sample.encoding, "date_order": trial.table.detected["date_order"]}
    proven["decimal"] = "," if trial.table.detected.get("decimal") == "," else None
    return Profile.from_settings(proven | profile.to_settings())


def _take_in(request: SignedInRequest, feed: Feed, source: Source) -> HttpResponse:
    try:
        incoming = Incoming(Role(feed.role), ContentFile(source.data, source.name))
        upload, _ = submit(Submission([incoming], feed=feed), request.user)
    except NotAccepted as error:
        messages.error(request, str(error))
        return redirect("feed", feed.code)
    return redirect("upload", upload.pk)


def _mappable(code: str) -> Feed:
    return get_object_or_404(Feed.objects.exclude(role=Role.RECORD), code=code)
