"""A feed's refused file counts against its stores until a file at least as new is read in its place."""

from django.db.models import Exists, OuterRef, Q

from batches.captures.taken import TakenTime
from batches.domain.watchers.terms import Health
from batches.lib import bulk, clock
from batches.models import Feed, FeedAlert, FeedEvent, Store, Upload
from rulebooks.sentences import coded

from .alerts import raise_unreadable


def record(upload: Upload) -> None:
    if not (feed := upload.feed) or not feed.is_surface:
        return
    stores, refusal = list(upload.stores.all()), coded("quoted", text=upload.error)
    shared = len(stores) > 1 and not feed.chain_wide
    FeedEvent.objects.create(
        kind=FeedEvent.Kind.VERDICT,
        verdict=Health.SUSPECT,
        stored_note=refusal,
        feed=feed,
        store=None if shared or feed.chain_wide else stores[0],
        surface=feed.role,
    )
    if waiting := _unanswered(upload, feed, stores):
        # The refusal itself can name stores and quote their rows.
        raise_unreadable(feed, waiting, coded("shared_unreadable") if shared and None not in waiting else refusal)
    else:
        # A late, older file says nothing about how the feed is now.
        Upload.objects.filter(pk=upload.pk).update(dismissed_at=clock.now())


def answer(feed: Feed, stores: list[Store]) -> None:
    """Once a file for these stores has been read."""
    ids = [store.pk for store in stores]
    waiting: set[int | None] = set()
    sent = Upload.stores.through.objects.filter(upload=OuterRef("pk"), store__in=ids)
    refused = feed.uploads.filter(Exists(sent), state=Upload.State.FAILED, dismissed_at=None)
    for upload in refused.prefetch_related("files", "stores"):
        sent_to = list(upload.stores.all())
        waiting |= (unanswered := _unanswered(upload, feed, sent_to))
        # Another store's file shows that the feed works, and not what became of a stray's prices.
        if not unanswered and not _is_stray(feed, sent_to):
            Upload.objects.filter(pk=upload.pk).update(dismissed_at=clock.now())
    alerts = feed.alerts.filter(Q(store__in=ids) | Q(store=None), kind=FeedAlert.Kind.UNREADABLE, closed_at=None)
    if ended := [pk for pk, store in alerts.values_list("pk", "store") if store not in waiting]:
        FeedAlert.objects.standing().filter(pk__in=bulk.among(ended)).update(closed_at=clock.now())


def _is_stray(feed: Feed, stores: list[Store]) -> bool:
    """A file whose name fits no store is nobody's: a store that lacks its own shows that as late."""
    return bool(feed.file_pattern) and len(stores) > 1


def _unanswered(upload: Upload, feed: Feed, stores: list[Store]) -> set[int | None]:
    """The stores that have had no file since. None stands for the whole feed."""
    taken_at = TakenTime.of(upload.files.all()[0], stores).at
    captures = feed.captures.order_by() if upload.partial or feed.partial else feed.captures.filter(full=True)
    if not feed.chain_wide:
        captures = captures.filter(store__in=bulk.among(store.pk for store in stores))
    later = captures.filter(Q(taken_at__gt=taken_at) | Q(taken_at=taken_at, file__upload__gt=upload.pk))
    answered = set(later.values_list("store", flat=True).distinct())
    if feed.chain_wide or _is_stray(feed, stores):
        return set() if answered else {None}
    if not answered:
        return {store.pk for store in stores if feed.role in store.surfaces or len(stores) == 1}
    # A feed of changes has no rows for a store with none.
    if feed.partial:
        return set()
    return {store for store in captures.values_list("store", flat=True).distinct() if store not in answered}
