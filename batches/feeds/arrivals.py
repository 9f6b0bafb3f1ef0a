"""The age of each store's newest data, held against its feeds' hours."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

from django.db.models import Max, Q

from batches.captures.surfaces import expected_by, zone_for
from batches.domain.watchers.terms import Health
from batches.lib import clock
from batches.models import Capture, Feed, Store, Upload
from batches.readers.roles import Role
from rulebooks.terms import SURFACES, Surface, Term

from .briefs import Brief, active_feeds, newest_briefs, standing_faults

# These are expected every day only if their feed has an hour.
DAILY_ROLES = (Role.RECORD, Role.BATCH, Role.PROMOTIONS)


class Arrival(Term):
    FRESH = "fresh", "In"
    REPEAT = "repeat", "Repeat"
    AWAITED = "awaited", "Awaited"
    LATE = "late", "Late"
    MISSING = "missing", "Never came"
    SUSPECT = "suspect", "Suspect"
    EMPTY = "empty", "Empty"
    UNUSED = "unused", "Not in this store"


class FeedAge(NamedTuple):
    surface: Surface
    arrival: Arrival
    taken_at: datetime | None = None


class _Supply(NamedTuple):
    """The feeds that serve one surface of a store, and what the chain-wide ones last sent."""

    surface: Surface
    feeds: list[Feed]
    # Those whose hour the day's file is held to: the one of full files, or else all.
    leading: list[Feed]
    only_changes: bool
    newest: Brief | None
    newest_full: Brief | None

    @classmethod
    def of(cls, surface: Surface, serving: list[Any]) -> Self:
        feeds = [feed for feed in serving if feed.role == surface]
        newest = max((Brief.read(feed.newest) for feed in feeds if feed.newest), default=None)
        full = max((Brief.read(feed.newest_full) for feed in feeds if feed.newest_full), default=None)
        whole = [feed for feed in feeds if not feed.partial]
        return cls(surface, feeds, whole or feeds, not whole, newest, full)

    @property
    def timed_apart(self) -> list[Feed]:
        """Feeds of changes with an hour of their own, for which another feed's file cannot stand in."""
        return [feed for feed in self.feeds if feed.partial and feed.expected_by and len(self.feeds) > 1]


class _Service(NamedTuple):
    """What some feeds give a store. Most stores have the same."""

    supplies: list[_Supply]
    # The other feeds that are expected every day.
    daily: list[Feed]

    @classmethod
    def of(cls, serving: list[Feed]) -> Self:
        supplies = [_Supply.of(surface, serving) for surface in SURFACES]
        daily = [feed for feed in serving if feed.role in DAILY_ROLES and feed.expected_by]
        return cls(supplies, daily + [feed for supply in supplies for feed in supply.timed_apart])


class Arrivals:
    def __init__(self, stores: list[Store], now: datetime) -> None:
        self.now, ids = now, [store.id for store in stores]
        feeds = active_feeds(now)
        chosen: dict[int, frozenset[int]] = defaultdict(frozenset)
        for store_id, feed_id in () if all(feed.serves_all for feed in feeds) else _chosen_feeds(ids):
            chosen[store_id] |= {feed_id}
        services = {
            own: _Service.of([feed for feed in feeds if feed.serves_all or feed.pk in own])
            for own in {chosen[store_id] for store_id in ids}
        }
        self.services = {store_id: services[chosen[store_id]] for store_id in ids}

        # By store and surface, the newest capture that is full or a feed's, that is full, and that is a record's.
        self.whole = newest_briefs(ids, now)
        self.full = {key: brief for key, brief in self.whole.items() if brief.full}
        self.records: dict[tuple[int, Surface], Brief] = {}
        # Mostly the first is full, and then nothing older matters.
        if lacking := {each.id for each in stores for s in each.surfaces if (each.id, s) not in self.full}:
            self.full |= newest_briefs(lacking, now, full=True)
            self.records = newest_briefs(lacking, now, of_records=True)

        # By store, or by feed where that is chain-wide.
        self.suspects: dict[tuple[int | None, int | None], list[Brief]] = defaultdict(list)
        self.unreadable: set[tuple[int | None, int | None]] = set()
        for store_id, feed_id, capture_id, text in standing_faults(ids):
            if capture_id:
                self.suspects[store_id, None if store_id else feed_id].append(Brief.read(text))
            else:
                self.unreadable.add((store_id, feed_id))
        self.last_files = _last_files({feed for each in services.values() for feed in each.daily}, ids, now)

    def of_surfaces(self, store: Store) -> list[FeedAge]:
        return [self._age(store, supply) for supply in self.services[store.id].supplies]

    def of_other_feeds(self, store: Store) -> Iterator[tuple[Feed, Arrival]]:
        for feed in self.services[store.id].daily:
            if not feed.is_surface or feed.role in store.surfaces:
                last = self.last_files.get((feed.id, None if feed.chain_wide else store.id))
                yield feed, arrival_of(store, [feed], last, self.now)

    def refused(self, store: Store) -> list[Surface]:
        """The surfaces whose feed's newest file could not be read."""
        if not self.unreadable:
            return []
        feeds = (feed for supply in self.services[store.id].supplies for feed in supply.feeds)
        roles = {feed.role for feed in feeds if (None if feed.chain_wide else store.pk, feed.pk) in self.unreadable}
        return [surface for surface in store.surfaces if surface in roles]

    def _age(self, store: Store, supply: _Supply) -> FeedAge:
        surface, key = supply.surface, (store.id, supply.surface)
        if surface not in store.surfaces:
            return FeedAge(surface, Arrival.UNUSED)
        # A record's few lines stand for a surface only in a store that has never had more.
        own = self.whole.get(key) or (None if supply.feeds else self.records.get(key))
        newest, full = _newer(own, supply.newest), _newer(self.full.get(key), supply.newest_full)
        for capture in (newest, full, *(self._alerted(store, supply, full) if self.suspects else ())):
            if capture and capture.suspect:
                return FeedAge(surface, Arrival.SUSPECT if capture.items else Arrival.EMPTY, capture.taken_at)
        # A few rows are not the day's file of a feed that sends full ones.
        newest = newest if supply.only_changes else full
        if not newest:
            return FeedAge(surface, Arrival.MISSING)
        arrival = arrival_of(store, supply.leading, newest.holds_from, self.now)
        repeats = newest.health == Health.REPEAT and arrival is Arrival.FRESH
        return FeedAge(surface, Arrival.REPEAT if repeats else arrival, newest.taken_at)

    def _alerted(self, store: Store, supply: _Supply, full: Brief | None) -> list[Brief]:
        """Those still in use. Only a full file replaces all that came before it."""
        keys = [(store.id, None), *((None, feed.id) for feed in supply.feeds)]
        alerted = (each for key in keys for each in self.suspects.get(key, ()) if each.surface == supply.surface)
        return [each for each in alerted if each.holds_from <= self.now and (not full or each > full)]


def _newer(one: Brief | None, other: Brief | None) -> Brief | None:
    return max(one, other) if one and other else one or other


def _last_files(feeds: set[Feed], store_ids: list[int], now: datetime) -> dict[tuple[int, int | None], datetime]:
    """By feed and store. There is no store for a chain-wide feed."""
    of_surfaces, since = {feed for feed in feeds if feed.is_surface}, now - timedelta(days=3)
    received = _last_received(feeds - of_surfaces, store_ids, since) if feeds - of_surfaces else []
    taken = _last_taken(of_surfaces, store_ids, since, now) if of_surfaces else []
    return {(feed_id, store_id): at for feed_id, store_id, at in received + taken}


def _last_taken(feeds: set[Feed], store_ids: list[int], since: datetime, now: datetime) -> list[Any]:
    recent = Capture.objects.filter(feed__in=feeds, holds_from__gt=since, holds_from__lte=now)
    return list(
        recent.filter(Q(store__in=store_ids) | Q(store=None)).values_list("feed", "store").annotate(Max("holds_from"))
    )


def _chosen_feeds(store_ids: list[int]) -> list[tuple[int, int]]:
    return list(Feed.stores.through.objects.filter(store__in=store_ids).values_list("store", "feed"))


def _last_received(feeds: set[Feed], store_ids: list[int], since: datetime) -> list[Any]:
    recent = Upload.objects.filter(state=Upload.State.DONE, received_at__gt=since).order_by()
    return list(
        recent.filter(stores__in=store_ids, feed__in=feeds).values_list("feed", "stores").annotate(Max("received_at"))
    )


def arrival_of(store: Store, feeds: list[Feed], newest: datetime | None, now: datetime) -> Arrival:
    zone = zone_for(store, feeds)
    today = now.astimezone(zone).date()
    days_old = (today - newest.astimezone(zone).date()).days if newest else None
    if days_old == 0:
        return Arrival.FRESH
    hour = expected_by(store, feeds)
    if days_old != 1 or now >= clock.local_moment(today, zone, hour):
        return Arrival.LATE
    # Yesterday's file is the newest that there can be from a feed that exports after opening time.
    return Arrival.AWAITED if hour <= store.opens_at else Arrival.FRESH
