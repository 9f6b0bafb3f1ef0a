"""The age of each store's newest data, held against its feeds' hours."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery

from rulebooks.terms import SURFACES, Surface, Term

from . import clock
from .checking.surfaces import expected_by, zone_for
from .models import Capture, Feed, FeedAlert, Store, Upload
from .readers.roles import Role
from .watchers.terms import Verdict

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


class Arrivals:
    def __init__(self, stores: QuerySet[Store], now: datetime) -> None:
        self.now = now
        served = Feed.stores.through.objects
        applicable = Capture.objects.filter(holds_from__lte=now).newest_first()
        of_chain = applicable.filter(feed=OuterRef("pk"), store=None)
        feeds = Feed.objects.filter(active=True).annotate(
            newest=Subquery(of_chain.values("pk")[:1]),
            newest_full=Subquery(of_chain.filter(full=True).values("pk")[:1]),
            serves_all=~Exists(served.filter(feed=OuterRef("pk"))),
        )
        self.feeds: list[Feed] = list(feeds)
        self.serving_all = {feed.pk for feed in feeds if feed.serves_all}
        self.served = set(served.filter(store__in=stores).values_list("feed", "store"))
        self.chain_newest = {feed.pk: (feed.newest, feed.newest_full) for feed in feeds}

        newest = {}
        for surface in SURFACES:
            own = applicable.filter(store=OuterRef("pk"), surface=surface)
            newest[f"{surface}_record"] = Subquery(own.filter(file__role=Role.RECORD).values("pk")[:1])
            newest[f"{surface}_whole"] = Subquery(own.filter(Q(full=True) | Q(feed__isnull=False)).values("pk")[:1])
            newest[f"{surface}_full"] = Subquery(own.filter(full=True).values("pk")[:1])
        self.own_newest = {row.pop("pk"): row for row in stores.annotate(**newest).values("pk", *newest)}

        alerts = FeedAlert.objects.standing().filter(Q(store__in=stores) | Q(store=None, feed__chain_wide=True))
        # By store, or by feed where that is chain-wide.
        self.suspects: dict[tuple[int | None, int | None], list[int]] = defaultdict(list)
        self.unreadable: set[tuple[int | None, int | None]] = set()
        faults = alerts.exclude(kind=FeedAlert.Kind.LATE).values_list("store", "feed", "capture")
        for store_id, feed_id, capture_id in faults:
            if capture_id:
                self.suspects[store_id, None if store_id else feed_id].append(capture_id)
            else:
                self.unreadable.add((store_id, feed_id))
        rows = (*self.chain_newest.values(), *self.suspects.values(), *(r.values() for r in self.own_newest.values()))
        self.captures = Capture.objects.defer("measures", "figures").in_bulk({pk for row in rows for pk in row if pk})

        recent = Upload.objects.filter(state=Upload.State.DONE, received_at__gt=now - timedelta(days=3))
        daily = recent.filter(stores__in=stores, feed__role__in=DAILY_ROLES, feed__expected_by__isnull=False)
        last = daily.order_by().values_list("feed", "stores").annotate(Max("received_at"))
        self.received = {(feed, store): at for feed, store, at in last}

    def of_surfaces(self, store: Store) -> list[FeedAge]:
        return [self._age(store, surface) for surface in SURFACES]

    def of_other_feeds(self, store: Store) -> list[tuple[Feed, Arrival]]:
        daily = [feed for feed in self._serving(store) if feed.role in DAILY_ROLES and feed.expected_by]
        return [(feed, arrival_of(store, [feed], self.received.get((feed.pk, store.pk)), self.now)) for feed in daily]

    def refused(self, store: Store) -> list[Surface]:
        """The surfaces whose feed's newest file could not be read."""
        feeds = (f for f in self._serving(store) if (None if f.chain_wide else store.pk, f.pk) in self.unreadable)
        roles = {feed.role for feed in feeds}
        return [surface for surface in store.surfaces if surface in roles]

    def _serving(self, store: Store) -> list[Feed]:
        return [feed for feed in self.feeds if feed.pk in self.serving_all or (feed.pk, store.pk) in self.served]

    def _age(self, store: Store, surface: Surface) -> FeedAge:
        if surface not in store.surfaces:
            return FeedAge(surface, Arrival.UNUSED)
        feeds = [feed for feed in self._serving(store) if feed.role == surface]
        # A record's few lines stand for a surface only in a store that has never had more.
        known = self.own_newest[store.pk]
        own = known[f"{surface}_whole"] or (None if feeds else known[f"{surface}_record"])
        newest = self._newest(own, *(self.chain_newest[feed.pk][0] for feed in feeds))
        full = self._newest(known[f"{surface}_full"], *(self.chain_newest[feed.pk][1] for feed in feeds))
        if suspect := self._suspect_in_use(store, surface, feeds, newest, full):
            return FeedAge(surface, Arrival.SUSPECT if suspect.items else Arrival.EMPTY, suspect.taken_at)
        # A few rows are not the day's file of a feed that sends full ones.
        newest = newest if all(feed.partial for feed in feeds) else full
        if not newest:
            return FeedAge(surface, Arrival.MISSING)
        arrival = arrival_of(store, feeds, newest.holds_from, self.now)
        repeats = arrival is Arrival.FRESH and newest.health == Verdict.REPEAT
        return FeedAge(surface, Arrival.REPEAT if repeats else arrival, newest.taken_at)

    def _newest(self, *ids: int | None) -> Capture | None:
        return max((self.captures[pk] for pk in ids if pk), key=_recency, default=None)

    def _suspect_in_use(
        self, store: Store, surface: Surface, feeds: list[Feed], newest: Capture | None, full: Capture | None
    ) -> Capture | None:
        """Only a full file replaces all that came before it."""
        keys = [(store.pk, None), *((None, feed.pk) for feed in feeds)]
        alerted = (self.captures[pk] for key in keys for pk in self.suspects.get(key, ()))
        due = [each for each in alerted if each.surface == surface and each.holds_from <= self.now]
        above = [each for each in due if not full or _recency(each) > _recency(full)]
        return next((each for each in (newest, full, *above) if each and each.suspect), None)


def _recency(capture: Capture) -> tuple[datetime, datetime, int]:
    return capture.holds_from, capture.taken_at, capture.pk


def arrival_of(store: Store, feeds: list[Feed], newest: datetime | None, now: datetime) -> Arrival:
    hour, zone = expected_by(store, feeds), zone_for(store, feeds)
    today = clock.local_day(now, zone)
    days_old = (today - clock.local_day(newest, zone)).days if newest else None
    if days_old == 0:
        return Arrival.FRESH
    if days_old != 1 or now >= clock.local_moment(today, zone, hour):
        return Arrival.LATE
    # Yesterday's file is the newest that there can be from a feed that exports after opening time.
    return Arrival.AWAITED if hour <= store.opens_at else Arrival.FRESH
