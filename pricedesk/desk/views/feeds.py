from django.conf import settings
from django.contrib import messages
from django.db.models import Count, FilteredRelation, OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from batches.intake.feeds import NothingToPull, request_pull
from batches.models import Feed, FeedSource, Job, Upload
from batches.readers.roles import Role
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.desk.forms import SampleForm
from pricedesk.web.setup_forms import FeedForm

from .common import page_of


@require_safe
@head_office_only
def feeds(request: SignedInRequest) -> HttpResponse:
    last = Upload.objects.filter(feed=OuterRef("pk")).order_by("-pk")[:1]
    found = Feed.objects.select_related("profile").annotate(
        store_count=Count("stores", distinct=True),
        standing=FilteredRelation("alerts", condition=Q(alerts__closed_at=None)),
        alert_count=Count("standing", distinct=True),
        last_at=Subquery(last.values("received_at")),
        last_state=Subquery(last.values("state")),
    )
    return render(request, "desk/feeds.html", {"feeds": found.order_by("name")})


@require_safe
@head_office_only
def feed(request: SignedInRequest, code: str) -> HttpResponse:
    found = get_object_or_404(Feed.objects.select_related("profile"), code=code)
    uploads = found.uploads.select_related("feed", "sent_by").prefetch_related("files", "stores")
    context = {
        "feed": found,
        "page": page_of(request, uploads, size=25),
        "source": FeedSource.objects.filter(feed=found).first(),
        "pull": Job.objects.filter(kind=Job.Kind.PULL_FEED, target=found.pk).first(),
        "folder": settings.INBOX / found.code,
        "sample_form": None if found.role == Role.RECORD else SampleForm(),
    }
    return render(request, "desk/feed.html", context)


@head_office_only
def edit_feed(request: SignedInRequest, code: str = "") -> HttpResponse:
    form = FeedForm(request.POST or None, instance=get_object_or_404(Feed, code=code) if code else None)
    if form.is_valid():
        form.store()
        messages.success(request, f"The feed {form.instance} has been saved.")
        return redirect("feed", form.instance.code)
    title = f"Edit {form.instance}" if code else "Add a feed"
    return render(request, "form.html", {"form": form, "title": title, "button": "Save feed"})


@require_POST
@head_office_only
def pull(request: SignedInRequest, code: str) -> HttpResponse:
    try:
        request_pull(get_object_or_404(Feed, code=code))
    except NothingToPull as error:
        messages.error(request, str(error))
    return redirect("feed", code)
