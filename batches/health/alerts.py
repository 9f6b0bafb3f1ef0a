"""Write verdicts to the ledger, and raise and close the alerts that go with them."""

from typing import Any

from batches import clock
from batches.models import Capture, FeedAlert, FeedEvent, Store, Upload
from batches.readers.source import Refusal
from batches.watchers.terms import Verdict


def record_verdict(capture: Capture, *, is_newest: bool) -> None:
    """A late, older file says nothing about how the feed is now."""
    series = capture.series
    FeedEvent.objects.create(
        kind=FeedEvent.Kind.VERDICT, capture=capture, verdict=capture.health, note=capture.reason, **series
    )
    if not is_newest:
        return
    standing = FeedAlert.objects.standing().filter(**series)
    over = standing.exclude(kind=FeedAlert.Kind.SUSPECT) if capture.suspect else standing
    # Whether this file makes up for a late one is for the clock to say.
    over.exclude(kind=FeedAlert.Kind.LATE).update(closed_at=clock.now())
    if capture.suspect:
        _raise(FeedAlert.Kind.SUSPECT, capture.reason, capture, series)


def record_refusal(upload: Upload, stores: list[Store], refusal: Refusal) -> None:
    if not (feed := upload.feed) or not feed.is_surface:
        return
    store = stores[0] if len(stores) == 1 and not feed.chain_wide else None
    series = {"feed_id": feed.pk, "store_id": store.pk if store else None, "surface": feed.role}
    FeedEvent.objects.create(kind=FeedEvent.Kind.VERDICT, verdict=Verdict.SUSPECT, note=str(refusal), **series)
    _raise(FeedAlert.Kind.UNREADABLE, str(refusal), None, series)


def close_unreadable(upload: Upload) -> None:
    """Of the whole feed, once a file for several of its stores has been read."""
    standing = FeedAlert.objects.standing().filter(feed=upload.feed, store=None, kind=FeedAlert.Kind.UNREADABLE)
    standing.update(closed_at=clock.now())


def _raise(kind: FeedAlert.Kind, message: str, capture: Capture | None, series: dict[str, Any]) -> None:
    if not FeedAlert.objects.standing().filter(kind=kind, **series).update(message=message, capture=capture):
        FeedAlert.objects.create(kind=kind, message=message, capture=capture, **series)
