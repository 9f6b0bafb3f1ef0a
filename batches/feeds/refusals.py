"""A feed's file that was refused or cut short has an alert for as long as it is unread."""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Count, Q, QuerySet

from batches.domain.watchers.terms import Health
from batches.lib import bulk, clock
from batches.models import Feed, FeedAlert, FeedEvent, Store, Unread, Upload
from rulebooks.sentences import coded

from .alerts import raise_alerts

_ALERTS = {
    Unread.Kind.REFUSED.value: FeedAlert.Kind.UNREADABLE,
    Unread.Kind.STRAY.value: FeedAlert.Kind.UNREADABLE,
    Unread.Kind.CUT_SHORT.value: FeedAlert.Kind.CUT_SHORT,
}


def log(upload: Upload, note: str = "") -> None:
    """Write its refusal, or the coded `note`, to its feed's ledger. Only head office sees what several stores share."""
    if feed := upload.feed:
        stores: Sequence[Store] = list(upload.stores.all()[:2])
        FeedEvent.objects.create(
            kind=FeedEvent.Kind.VERDICT,
            verdict=Health.SUSPECT,
            stored_note=note or coded("quoted", text=upload.error),
            feed=feed,
            store=stores[0] if len(stores) == 1 and not feed.chain_wide else None,
            surface=feed.surface,
        )


def review(store_ids: Iterable[int] | None = None) -> None:
    """Bring these stores' alerts, or all, into line with what is unread."""
    alerts = FeedAlert.objects.standing().filter(kind__in=_ALERTS.values())
    unread = Unread.objects.filter(kind__in=_ALERTS, file__upload__feed__active=True)
    if store_ids is not None:
        near = Q(store__in=bulk.among(store_ids)) | Q(store=None)
        alerts, unread = alerts.filter(near), unread.filter(near | Q(file__upload__feed__chain_wide=True))
    # In this order, so that an alert which is raised meanwhile is not closed.
    standing, wanted = list(alerts.select_related("feed")), dict(_causes(unread.standing()))
    for alert in standing:
        if (message := wanted.pop((alert.kind, alert.feed, alert.store_id), None)) != alert.coded_message:
            alerts.filter(pk=alert.pk).update(**{"coded_message": message} if message else {"closed_at": clock.now()})
    raise_alerts(
        FeedAlert(kind=kind, feed=feed, store_id=store, surface=feed.surface, coded_message=message)
        for (kind, feed, store), message in wanted.items()
        if feed
    )


def _causes(unread: QuerySet[Unread]) -> Iterator[tuple[tuple[str, Feed | None, int | None], str]]:
    """Each alert's kind, feed and store, with its message. Oldest first, so that the newest has the last word."""
    if not (rows := list(unread.order_by("pk").values_list("kind", "file__upload", "store"))):
        return
    sent = Upload.objects.filter(pk__in=bulk.among({upload for _, upload, _ in rows})).select_related("feed")
    uploads = {upload.pk: upload for upload in sent.annotate(store_count=Count("stores"))}
    feeds = {upload.feed for upload in uploads.values() if upload.feed}
    served = {feed: {None, *feed.served_stores().values_list("pk", flat=True)} for feed in feeds}
    for kind, pk, store in rows:
        if (feed := (upload := uploads[pk]).feed) and store in served[feed]:
            message = coded("quoted", text=upload.error)
            if kind == Unread.Kind.CUT_SHORT:
                message = coded("store_cut_off")
            elif store and upload.store_count > 1 and not feed.chain_wide:
                message = coded("shared_unreadable")  # The refusal itself can name stores and quote their rows.
            yield (_ALERTS[kind], feed, None if feed.chain_wide else store), message
