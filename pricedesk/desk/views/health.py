"""Feed health: alerts, each feed's and each capture's page, repairs and thresholds."""

from collections import defaultdict
from datetime import timedelta

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_safe

from batches.domain.history import rises
from batches.domain.watchers import thresholds as watchers
from batches.feeds import normals
from batches.feeds.thresholds import set_for_rises, set_for_watchers
from batches.findings.actions import InvalidAction
from batches.intake import repairs
from batches.lib import clock
from batches.models import Access, Capture, Feed, FeedAlert, FeedEvent, Repair, Setup
from batches.models.feeds import seen_by
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.desk.settings_forms import ThresholdsForm
from pricedesk.web.filters import visible_feeds, visible_stores

from .common import page_of

TIMELINE = 21
_TIMELINE_SINCE = timedelta(days=45)
SHOWN_STORES = 25


@require_safe
def alerts(request: SignedInRequest) -> HttpResponse:
    closed = bool(request.GET.get("closed"))
    found = FeedAlert.objects.for_user(request.user).filter(closed_at__isnull=not closed)
    context = {
        "page": page_of(request, found.select_related("feed", "store")),
        "closed": closed,
        "feeds": visible_feeds(request).filter(active=True),
        "repairs": _proposed(request).select_related("feed"),
    }
    return render(request, "desk/feed_alerts.html", context)


def feed_health(request: SignedInRequest, code: str) -> HttpResponse:
    feed = get_object_or_404(visible_feeds(request), code=code)
    captures, standing = (
        Capture.objects.for_user(request.user),
        feed.alerts.filter(seen_by(request.user), closed_at=None),
    )
    suspects = captures.filter(pk__in=standing.values("capture"), items__gt=0)
    if request.method == "POST":
        # Only those that were on the page: a file that has come since has not been looked at.
        _accept(request, list(suspects.filter(pk__lte=_number(request.POST.get("up_to", "")))))
        return redirect("feed-health", code)
    troubled = Exists(standing.filter(store=OuterRef("pk")))
    stores = feed.served_stores().filter(pk__in=visible_stores(request)).annotate(troubled=troubled)
    page = page_of(request, stores.order_by("-troubled", "code"), SHOWN_STORES)
    own = captures.filter(feed=feed, holds_from__gte=clock.now() - _TIMELINE_SINCE)
    timelines = defaultdict(list)
    for each in (own if feed.chain_wide else own.filter(store__in=list(page))).newest_first().defer("figures"):
        timelines[each.store_id].append(each)
    context = {
        "feed": feed,
        "page": None if feed.chain_wide or not feed.is_surface else page,
        "timelines": [(store, _bars(timelines[store and store.pk])) for store in ([None] if feed.chain_wide else page)],
        "alerts": standing.select_related("feed", "store")[:10],
        "alert_count": standing.count(),
        "suspects": list(suspects.order_by("-pk").values_list("pk", flat=True)) if request.user.is_head_office else [],
        "repairs": _proposed(request).filter(feed=feed),
        "ledger": page_of(
            request, feed.events.filter(seen_by(request.user)).select_related("store", "actor"), name="ledger"
        ),
    }
    return render(request, "desk/feed_health.html", context)


def capture(request: SignedInRequest, pk: int) -> HttpResponse:
    captures = Capture.with_withdrawn.for_user(request.user)
    found = get_object_or_404(captures.select_related("feed", "store", "file"), pk=pk)
    if request.method == "POST":
        _accept(request, [found])
        return redirect("capture", pk)
    series = Capture.objects.filter(**found.series).newest_first()
    around = series.filter(holds_from__lte=found.holds_from + timedelta(days=TIMELINE // 2))
    context = {
        "capture": found,
        "bars": _bars(list(around[:TIMELINE])),
        "measures": found.judged_measures,
        "obstacle": normals.obstacle(found),
        "may_accept": request.user.can(Access.MANAGER, found.store_id),
        "repairs": _proposed(request).filter(feed=found.feed_id),
        "ledger": page_of(
            request, FeedEvent.objects.filter(**found.series).select_related("store", "actor"), name="ledger"
        ),
    }
    return render(request, "desk/capture.html", context)


@head_office_only
def repair(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Repair.objects.select_related("feed", "file", "healthy__file", "decided_by"), pk=pk)
    if request.method != "POST":
        context = {"repair": found, "feed": found.feed, "left_behind": repairs.stores_left_behind(found)}
        return render(request, "desk/repair.html", context)
    try:
        if "approve" in request.POST:
            uploads = repairs.approve(found, request.user)
            messages.success(
                request,
                f"The mapping is applied, and {len(uploads):,} file{pluralize(uploads, ' is,s are')} read again.",
            )
            return redirect("upload", uploads[0].pk) if len(uploads) == 1 else redirect("feed-health", found.feed.code)
        repairs.decline(found, request.user)
    except repairs.NothingToDecide as error:
        messages.warning(request, str(error))
    return redirect("repair", pk)


@head_office_only
def thresholds(request: SignedInRequest, code: str = "") -> HttpResponse:
    feed, setup, data = get_object_or_404(Feed, code=code) if code else None, Setup.current(), request.POST or None
    if feed:
        forms = {"Feed watchers": ThresholdsForm(setup.for_watchers, feed.thresholds, data, "watchers")}
    else:
        forms = {
            "Feed watchers": ThresholdsForm(watchers.DEFAULTS, setup.watcher_thresholds, data, "watchers"),
            "Price rises": ThresholdsForm(rises.DEFAULTS, setup.rise_thresholds, data, "rises"),
        }
    if all(form.is_valid() for form in forms.values()):
        set_for_watchers(forms["Feed watchers"].cleaned_data, request.user, feed)
        if not feed:
            set_for_rises(forms["Price rises"].cleaned_data, request.user)
        messages.success(request, "The thresholds are saved.")
        return redirect(request.path)
    return render(request, "desk/thresholds.html", {"feed": feed, "forms": forms})


def _accept(request: SignedInRequest, captures: list[Capture]) -> None:
    try:
        count = normals.accept(captures, request.user, request.POST.get("note", ""))
        messages.success(
            request, f"Accepted {count:,} capture{pluralize(count)} as the new normal. The checks run again."
        )
    except InvalidAction as error:
        messages.error(request, str(error))


def _proposed(request: SignedInRequest) -> QuerySet[Repair]:
    return Repair.objects.filter(state=Repair.State.PROPOSED) if request.user.is_head_office else Repair.objects.none()


def _bars(newest_first: list[Capture]) -> list[tuple[Capture, int, int]]:
    """Oldest first, each with the top and the height of a bar for its number of items."""
    captures = newest_first[:TIMELINE][::-1]
    most = max((each.items for each in captures), default=0) or 1
    return [(each, 100 - (height := max(3, round(100 * each.items / most))), height) for each in captures]


def _number(text: str) -> int:
    return int(text[:18]) if text.isdecimal() else 0
