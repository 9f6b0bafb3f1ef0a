"""The age of each store's newest data, held against its feeds' hours."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Q

from batches.captures.surfaces import expected_by, zone_for
from batches.domain.watchers.terms import Health
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Capture, Feed, FeedAlert, Store
from batches.readers.roles import SURFACE_ROLES, Role
from rulebooks.terms import SURFACES, Surface, Term

from . import newest

# A feed of these is expected every day if it has an hour.
DAILY_ROLES = (Role.RECORD, Role.BATCH, Role.PROMOTIONS, Role.HISTORY, *SURFACE_ROLES)


class Arrival(Term):
    FRESH = "fresh", "In"
    REPEAT = "repeat", "Repeat"
    AWAITED = "awaited", "Awaited"
    LATE = "late", "Late"
    MISSING = "missing", "Never came"
    SUSPECT = "suspect", "Suspect"
    EMPTY = "empty", "Empty"
    CLOSED = "closed", "Not due"
    UNUSED = "unused", "Not in this store"


class FeedAge(NamedTuple):
    surface: Surface
    arrival: Arrival
    taken_at: datetime | None = None


class Arrivals:
    def __init__(self, stores: list[Store], now: datetime) -> None:
        self.now, ids = now, among(store.pk for store in stores)
        self._feeds = feeds_by_store(stores)
        self._own, self._chain_wide = newest.of_stores(stores, now), list(newest.of_whole_feeds(now))
        daily = defaultdict(list)
        for store in stores:
            for feed in _timed_apart(self._feeds[store.pk]):
                daily[feed].append(store)
        self._last_files = newest.last_files(daily, now)

        stuck = FeedAlert.objects.standing().filter(kind__in=(FeedAlert.Kind.FOLDER, FeedAlert.Kind.PULL))
        self._stuck = dict(stuck.values_list("feed", "kind"))
        alerts = FeedAlert.objects.standing().filter(Q(store__in=ids) | Q(store=None, feed__chain_wide=True))
        suspects = alerts.filter(kind=FeedAlert.Kind.SUSPECT, capture__holds_from__lte=now)
        self._alerted: dict[int | None, list[Capture]] = defaultdict(list)
        for capture in newest.with_ids(list(suspects.values_list("capture", flat=True))):
            self._alerted[capture.store_id].append(capture)

    def of_surfaces(self, store: Store) -> list[FeedAge]:
        return [self._age(store, s) if s in store.surfaces else FeedAge(s, Arrival.UNUSED) for s in SURFACES]

    def of_other_feeds(self, store: Store) -> Iterator[tuple[Feed, Arrival]]:
        for feed in _timed_apart(self._feeds[store.pk]):
            if not feed.is_surface or feed.role in store.surfaces:
                last = self._last_files.get((feed.pk, None if feed.chain_wide else store.pk))
                yield feed, arrival_of(store, [feed], last, self.now)

    def stuck_feeds(self, store: Store) -> list[tuple[Feed, str]]:
        """Those whose watched folder or source may hold files that cannot be taken, with the kind of their alert."""
        return [(feed, self._stuck[feed.pk]) for feed in self._feeds[store.pk] if feed.pk in self._stuck]

    def _age(self, store: Store, surface: Surface) -> FeedAge:
        feeds = [feed for feed in self._feeds[store.pk] if feed.role == surface]
        feed_ids, own = {feed.pk for feed in feeds}, self._own[store.pk, surface]
        # A record's few lines stand for a surface only in a store that has no feed for it, and has never had more.
        captures = own[:1] if not feeds and not any(c.full for c in own) else [c for c in own if c.full or c.feed_id]
        captures += [capture for capture in self._chain_wide if capture.feed_id in feed_ids]
        latest = max(captures, key=_order, default=None)
        full = max((capture for capture in captures if capture.full), key=_order, default=None)

        alerted = self._alerted[store.pk] + [capture for capture in self._alerted[None] if capture.feed_id in feed_ids]
        # Only a full file replaces all that came before it.
        in_use = [each for each in alerted if each.surface == surface and (not full or _order(each) > _order(full))]
        for capture in (latest, full, *in_use):
            if capture and capture.suspect:
                return FeedAge(surface, Arrival.SUSPECT if capture.items else Arrival.EMPTY, capture.taken_at)

        # A few rows are not the day's file of a feed that sends full ones.
        sending_full = [feed for feed in feeds if not feed.partial]
        if not (days_file := full if sending_full else latest):
            return FeedAge(surface, Arrival.MISSING)
        arrival = arrival_of(store, sending_full or feeds, days_file.holds_from, self.now)
        repeats = days_file.health == Health.REPEAT and arrival is Arrival.FRESH
        return FeedAge(surface, Arrival.REPEAT if repeats else arrival, days_file.taken_at)


def _order(capture: Capture) -> tuple[datetime, datetime, int]:
    return capture.holds_from, capture.taken_at, capture.pk


def feeds_by_store(stores: list[Store]) -> dict[int, list[Feed]]:
    feeds, chosen = Feed.objects.filter(active=True), defaultdict(set)
    for feed_id, store_id in Feed.stores.through.objects.values_list("feed", "store"):
        chosen[feed_id].add(store_id)
    return {store.pk: [f for f in feeds if f.pk not in chosen or store.pk in chosen[f.pk]] for store in stores}


def _timed_apart(feeds: list[Feed]) -> list[Feed]:
    """Those with an hour of their own that is not their surface's: daily lists, and changes beside another feed."""
    daily, roles = [f for f in feeds if f.expected_by and f.role in DAILY_ROLES], Counter(f.role for f in feeds)
    return [feed for feed in daily if not feed.is_surface or (feed.partial and roles[feed.role] > 1)]


def arrival_of(store: Store, feeds: list[Feed], last: datetime | None, now: datetime) -> Arrival:
    """`last` is when its newest file holds from, or None if it has never sent one."""
    zone, hour = zone_for(store, feeds), expected_by(store, feeds)
    if last and clock.local_day(last, zone) == clock.local_day(now, zone):
        return Arrival.FRESH
    if store.is_closed_at(now):
        return Arrival.CLOSED
    if not last:
        return Arrival.LATE if now >= clock.local_moment(clock.local_day(now, zone), zone, hour) else Arrival.AWAITED
    next_due = store.next_open_day(clock.local_day(last, zone) + timedelta(days=1))
    if now >= clock.local_moment(next_due, zone, hour):
        return Arrival.LATE
    # The last open day's file is the newest that there can be from a feed that exports after opening time.
    return Arrival.AWAITED if hour <= store.opens_at else Arrival.FRESH
