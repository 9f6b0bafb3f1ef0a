"""Write verdicts to the ledger, and keep each alert standing for as long as its cause does."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from batches.captures import extracts
from batches.lib import clock
from batches.models import Capture, Event, Feed, FeedAlert, FeedEvent, Repair, Store
from rulebooks.sentences import coded


@transaction.atomic(savepoint=False)
def raise_alerts(alerts: Iterable[FeedAlert]) -> None:
    Event.objects.bulk_create(
        Event(type=Event.Type.FEED_ALERT, store_id=alert.store_id, facts={"alert": alert.pk})
        for alert in FeedAlert.objects.bulk_create(alerts)
    )


def record_verdict(capture: Capture) -> None:
    if capture.measures:
        FeedEvent.objects.create(
            kind=FeedEvent.Kind.VERDICT,
            capture=capture,
            verdict=capture.health,
            stored_note=capture.coded_reason,
            **capture.series,
        )
    review(capture)


def review(capture: Capture) -> None:
    """Bring the suspect alerts of its surface up to date, once it has been stored or accepted."""
    near = Q(store__in=[store.pk for store in capture.stores()]) | (
        Q() if capture.store_id else Q(feed=capture.feed_id)
    )
    alerts = list(FeedAlert.objects.standing().filter(near, kind=FeedAlert.Kind.SUSPECT, surface=capture.surface))
    if capture.suspect and not any((a.feed_id, a.store_id) == (capture.feed_id, capture.store_id) for a in alerts):
        alerts.append(FeedAlert(kind=FeedAlert.Kind.SUSPECT, **capture.series))
    for alert in alerts:
        if cause := _cause(alert.feed, alert.store, alert.surface):
            alert.capture, alert.coded_message = cause, cause.coded_reason
            if alert.pk:
                alert.save()
            else:
                raise_alerts([alert])
        elif alert.pk:
            FeedAlert.objects.standing().filter(pk=alert.pk).update(closed_at=clock.now())


def close_unserved() -> None:
    """No file will come to end the alerts of an inactive feed or store, or of a store that has left its feed."""
    chosen = Feed.stores.through.objects.filter(feed=OuterRef("feed"))
    left = Q(store__isnull=False) & Exists(chosen) & ~Exists(chosen.filter(store=OuterRef("store")))
    alerts = FeedAlert.objects.standing().exclude(kind=FeedAlert.Kind.FOLDER)
    alerts.filter(Q(feed__active=False) | Q(store__active=False) | left).update(closed_at=clock.now())
    proposed = Repair.objects.filter(feed__active=False, state=Repair.State.PROPOSED)
    proposed.update(state=Repair.State.OUTDATED, decided_at=clock.now())


def report_folders(troubles: set[tuple[int | None, str]]) -> None:
    """Each is a feed's id, or None, and a coded message. Any other alert about the watched folder has ended."""
    standing = FeedAlert.objects.standing().filter(kind=FeedAlert.Kind.FOLDER)
    known = {pk: (feed, message) for pk, feed, message in standing.values_list("pk", "feed", "coded_message")}
    standing.filter(pk__in=[pk for pk in known if known[pk] not in troubles]).update(closed_at=clock.now())
    new = troubles.difference(known.values())
    raise_alerts([FeedAlert(kind=FeedAlert.Kind.FOLDER, feed_id=feed, coded_message=message) for feed, message in new])


def report_pull(feed: Feed, error: str) -> None:
    """No error ends its alert."""
    standing, message = feed.alerts.filter(kind=FeedAlert.Kind.PULL, closed_at=None), coded("pull_failed", cause=error)
    if not error:
        standing.update(closed_at=clock.now())
    elif not standing.update(coded_message=message):
        raise_alerts([FeedAlert(kind=FeedAlert.Kind.PULL, feed=feed, coded_message=message)])


def _cause(feed: Feed | None, store: Store | None, surface: str) -> Capture | None:
    """The newest suspect capture of this series that nothing has replaced."""
    captures = Capture.objects.filter(surface=surface).defer("figures")
    own = captures.filter(feed=feed, store=store)
    layers = (captures.of_store(store) if store else own).readable().back_to_full()
    series = feed and feed.pk, store and store.pk
    for at, layer in enumerate(layers):
        if layer.suspect and (layer.feed_id, layer.store_id) == series and _shows_through(layer, layers[:at]):
            return layer
    # A file sent by hand mends the store's prices, and leaves the feed as broken as it was.
    newest = own.filter(full=True).newest_first().first() if feed and not feed.partial else None
    return newest if newest and newest.suspect else None


def _shows_through(capture: Capture, newer: list[Capture]) -> bool:
    """Partial files replace only their own items."""
    if capture.full:
        return True
    showing = extracts.load(capture.extract).keyed
    for each in newer:
        showing = showing.join(extracts.load(each.extract).keyed, "key", "anti")
    return not showing.is_empty()
