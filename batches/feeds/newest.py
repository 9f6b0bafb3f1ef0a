"""The newest files of many stores, found in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta

from django.db.models import Max, OuterRef, Q, QuerySet, Subquery

from batches.lib.bulk import among
from batches.models import Capture, Feed, Store, Upload
from batches.readers.roles import Role
from rulebooks.terms import SURFACES

# All that it takes to judge a capture's age.
_FIELDS = ("store", "feed", "surface", "holds_from", "taken_at", "health", "full", "items")
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


def of_stores(stores: list[Store], now: datetime) -> dict[tuple[int | None, str], list[Capture]]:
    """By store and surface: the newest capture that is full or a feed's, the newest full one, and a record's."""
    found: dict[tuple[int | None, str], list[Capture]] = defaultdict(list)
    for kind in (Q(full=True) | Q(feed__isnull=False), Q(full=True), Q(file__role=Role.RECORD)):
        newest = (_first(now, kind, store=OuterRef("pk"), surface=surface) for surface in SURFACES)
        rows = Store.objects.filter(pk__in=among(store.pk for store in stores)).order_by().values_list(*newest)
        for capture in with_ids([pk for row in rows for pk in row if pk]):
            found[capture.store_id, capture.surface].append(capture)
        # Mostly the first is full, and then nothing older matters.
        stores = [each for each in stores if not all(any(c.full for c in found[each.pk, s]) for s in each.surfaces)]
        if not stores:
            break
    return found


def of_whole_feeds(now: datetime) -> QuerySet[Capture]:
    """Each active feed's newest chain-wide capture, and its newest full one."""
    newest = (_first(now, kind, feed=OuterRef("pk"), store=None) for kind in (Q(), Q(full=True)))
    return with_ids([pk for row in Feed.objects.filter(active=True).values_list(*newest) for pk in row if pk])


def with_ids(ids: list[int]) -> QuerySet[Capture]:
    return Capture.objects.filter(pk__in=among(ids)).only(*_FIELDS)


def last_files(served: Mapping[Feed, Collection[Store]], now: datetime) -> dict[tuple[int, int | None], datetime]:
    """By feed and store. There is no store for a chain-wide feed."""
    stores = {store for each in served.values() for store in each}
    found = _last_since(served, stores, _last_open_day(stores, now) - timedelta(days=2), now)
    # The whole past is searched only to tell a feed that has stopped from one that has not begun.
    silent = [(f, s) for f, each in served.items() for s in each if (f.pk, None if f.chain_wide else s.pk) not in found]
    return _last_since({feed for feed, _ in silent}, {store for _, store in silent}, _LONG_AGO, now) | found


def _last_since(
    feeds: Collection[Feed], stores: Collection[Store], since: datetime, now: datetime
) -> dict[tuple[int, int | None], datetime]:
    ids = among(store.pk for store in stores)
    captures = Capture.objects.filter(
        Q(store__in=ids) | Q(store=None),
        # A few rows are not the day's file of a feed that sends full ones.
        Q(full=True) | Q(feed__partial=True),
        feed__in=[feed for feed in feeds if feed.is_surface],
        holds_from__range=(since, now),
    )
    uploads = Upload.objects.filter(
        stores__in=ids,
        feed__in=[feed for feed in feeds if not feed.is_surface],
        state=Upload.State.DONE,
        received_at__gt=since,
    )
    taken = captures.values_list("feed", "store").annotate(Max("holds_from"))
    received = uploads.order_by().values_list("feed", "stores").annotate(Max("received_at"))
    return {(feed, store): at for feed, store, at in (*taken, *received)}


def _last_open_day(stores: Collection[Store], now: datetime) -> datetime:
    """This time of day on the last day before today that each of the active stores was open, at the earliest."""
    moment, shut = now, [store for store in stores if store.active]
    while shut:
        moment -= timedelta(days=1)
        shut = [store for store in shut if store.is_closed_at(moment)]
    return moment


def _first(now: datetime, kind: Q, **lookups: object) -> Subquery:
    return Subquery(Capture.objects.filter(kind, holds_from__lte=now, **lookups).newest_first().values("pk")[:1])
