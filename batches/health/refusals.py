"""A feed's refused file counts against its stores until a file at least as new is read in its place."""

from django.db.models import Q

from batches import bulk, clock
from batches.intake.captures import Taken
from batches.models import Feed, FeedAlert, FeedEvent, Store, Upload
from batches.watchers.terms import Verdict

from .alerts import raise_unreadable

# The refusal itself can name stores and quote their rows.
_SHARED = "A file for several stores could not be read. Head office can see why in the feed's ledger."


def record(upload: Upload) -> None:
    if not (feed := upload.feed) or not feed.is_surface:
        return
    stores = list(upload.stores.all())
    shared = len(stores) > 1 and not feed.chain_wide
    FeedEvent.objects.create(
        kind=FeedEvent.Kind.VERDICT,
        verdict=Verdict.SUSPECT,
        note=upload.error,
        feed=feed,
        store=None if shared or feed.chain_wide else stores[0],
        surface=feed.role,
    )
    if waiting := _unanswered(upload, feed, stores):
        raise_unreadable(feed, waiting, _SHARED if shared and None not in waiting else upload.error)
    else:
        # A late, older file says nothing about how the feed is now.
        Upload.objects.filter(pk=upload.pk).update(dismissed_at=clock.now())


def answer(feed: Feed, stores: list[Store]) -> None:
    """Once a file for these stores has been read."""
    ids = bulk.among(store.pk for store in stores)
    failed = Upload.objects.filter(feed=feed, state=Upload.State.FAILED, dismissed_at=None)
    waiting: set[int | None] = set()
    # Mostly there is none, and that is far quicker to ask.
    for upload in (
        failed.filter(stores__in=ids).distinct().prefetch_related("files", "stores") if failed.exists() else ()
    ):
        sent_to = list(upload.stores.all())
        waiting |= (unanswered := _unanswered(upload, feed, sent_to))
        # Another store's file shows that the feed works, and not what became of a stray's prices.
        if not unanswered and not _is_stray(feed, sent_to):
            Upload.objects.filter(pk=upload.pk).update(dismissed_at=clock.now())
    standing = FeedAlert.objects.standing().filter(Q(store__in=ids) | Q(store=None), feed=feed)
    unreadable = standing.filter(kind=FeedAlert.Kind.UNREADABLE)
    if ended := [pk for pk, store in unreadable.values_list("pk", "store") if store not in waiting]:
        unreadable.filter(pk__in=bulk.among(ended)).update(closed_at=clock.now())


def _is_stray(feed: Feed, stores: list[Store]) -> bool:
    """A file whose name fits no store is nobody's: a store that lacks its own shows that as late."""
    return bool(feed.file_pattern) and len(stores) > 1


def _unanswered(upload: Upload, feed: Feed, stores: list[Store]) -> set[int | None]:
    """The stores that have had no file since. None stands for the whole feed."""
    taken_at = Taken.of(upload.files.all()[0], stores).at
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
