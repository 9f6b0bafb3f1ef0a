"""The age of each store's newest data, held against its feeds' hours."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast

from rulebooks.terms import SURFACES, Surface, Term

from . import clock
from .bulk import among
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


class _Brief(NamedTuple):
    """A capture, without the cost of a model instance."""

    pk: int
    surface: str
    health: str
    full: bool
    items: int
    taken_at: datetime
    holds_from: datetime

    @property
    def suspect(self) -> bool:
        return self.health == Verdict.SUSPECT


class Arrivals:
    def __init__(self, wanted: list[Store], now: datetime) -> None:
        self.now, stores = now, among(store.pk for store in wanted)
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
        choosy = [feed.pk for feed in feeds if not feed.serves_all]
        self.served = set(
            served.filter(feed__in=choosy, store__in=stores).values_list("feed", "store") if choosy else ()
        )
        self.chain_newest = {feed.pk: (feed.newest, feed.newest_full) for feed in feeds if feed.newest}

        # By store and surface, the newest capture that is full or a feed's, that is full, and that is a record's.
        self.whole = _newest_ids(stores, applicable.filter(Q(full=True) | Q(feed__isnull=False)))
        self.captures = _briefs(self.whole.values())
        self.full = {key: pk for key, pk in self.whole.items() if self.captures[pk].full}
        self.records: dict[tuple[int, Surface], int] = {}
        # Mostly the first is full, and then nothing older matters.
        if lacking := [each.pk for each in wanted if any((each.pk, s) not in self.full for s in each.surfaces)]:
            rest = among(lacking)
            self.full |= _newest_ids(rest, applicable.filter(full=True))
            self.records = _newest_ids(rest, applicable.filter(file__role=Role.RECORD))

        alerts = FeedAlert.objects.standing().filter(Q(store__in=stores) | Q(store=None, feed__chain_wide=True))
        # By store, or by feed where that is chain-wide.
        self.suspects: dict[tuple[int | None, int | None], list[int]] = defaultdict(list)
        self.unreadable: set[tuple[int | None, int | None]] = set()
        faults = alerts.exclude(kind=FeedAlert.Kind.LATE).order_by().values_list("store", "feed", "capture")
        for store_id, feed_id, capture_id in faults:
            if capture_id:
                self.suspects[store_id, None if store_id else feed_id].append(capture_id)
            else:
                self.unreadable.add((store_id, feed_id))
        others = (*self.chain_newest.values(), *self.suspects.values(), self.full.values(), self.records.values())
        self.captures |= _briefs({pk for ids in others for pk in ids} - self.captures.keys())
        self.any_suspect = any(capture.suspect for capture in self.captures.values())

        self.by_role = {surface: [feed for feed in self.feeds if feed.role == surface] for surface in SURFACES}
        self.daily = [feed for feed in self.feeds if feed.role in DAILY_ROLES and feed.expected_by]
        self.received = _last_received(self.daily, stores, now) if self.daily else {}

    def of_surfaces(self, store: Store) -> list[FeedAge]:
        return [self._age(store, surface, self._serving(store, feeds)) for surface, feeds in self.by_role.items()]

    def of_other_feeds(self, store: Store) -> list[tuple[Feed, Arrival]]:
        daily = self._serving(store, self.daily)
        return [(feed, arrival_of(store, [feed], self.received.get((feed.pk, store.pk)), self.now)) for feed in daily]

    def refused(self, store: Store) -> list[Surface]:
        """The surfaces whose feed's newest file could not be read."""
        if not self.unreadable:
            return []
        feeds = self._serving(store, self.feeds)
        roles = {feed.role for feed in feeds if (None if feed.chain_wide else store.pk, feed.pk) in self.unreadable}
        return [surface for surface in store.surfaces if surface in roles]

    def _serving(self, store: Store, feeds: list[Feed]) -> list[Feed]:
        return [feed for feed in feeds if feed.pk in self.serving_all or (feed.pk, store.pk) in self.served]

    def _age(self, store: Store, surface: Surface, feeds: list[Feed]) -> FeedAge:
        if surface not in store.surfaces:
            return FeedAge(surface, Arrival.UNUSED)
        # A record's few lines stand for a surface only in a store that has never had more.
        key = store.pk, surface
        own = self.whole.get(key) or (None if feeds else self.records.get(key))
        newest, full = self.captures.get(own or 0), self.captures.get(self.full.get(key, 0))
        for feed in feeds:
            if of_chain := self.chain_newest.get(feed.pk):
                newest, full = self._newer(newest, of_chain[0]), self._newer(full, of_chain[1])
        if self.any_suspect and (suspect := self._suspect_in_use(store, surface, feeds, newest, full)):
            return FeedAge(surface, Arrival.SUSPECT if suspect.items else Arrival.EMPTY, suspect.taken_at)
        # A few rows are not the day's file of a feed that sends full ones.
        newest = newest if all(feed.partial for feed in feeds) else full
        if not newest:
            return FeedAge(surface, Arrival.MISSING)
        arrival = arrival_of(store, feeds, newest.holds_from, self.now)
        repeats = arrival is Arrival.FRESH and newest.health == Verdict.REPEAT
        return FeedAge(surface, Arrival.REPEAT if repeats else arrival, newest.taken_at)

    def _newer(self, capture: _Brief | None, other: int | None) -> _Brief | None:
        return max(filter(None, (capture, self.captures.get(other or 0))), key=_recency, default=None)

    def _suspect_in_use(
        self, store: Store, surface: Surface, feeds: list[Feed], newest: _Brief | None, full: _Brief | None
    ) -> _Brief | None:
        """Only a full file replaces all that came before it."""
        keys = [(store.pk, None), *((None, feed.pk) for feed in feeds)]
        alerted = (self.captures[pk] for key in keys for pk in self.suspects.get(key, ()))
        due = [each for each in alerted if each.surface == surface and each.holds_from <= self.now]
        above = [each for each in due if not full or _recency(each) > _recency(full)]
        return next((each for each in (newest, full, *above) if each and each.suspect), None)


def _last_received(feeds: list[Feed], stores: RawSQL | list[int], now: datetime) -> dict[tuple[int, int], datetime]:
    recent = Upload.objects.filter(state=Upload.State.DONE, received_at__gt=now - timedelta(days=3)).order_by()
    last = recent.filter(stores__in=stores, feed__in=feeds).values_list("feed", "stores").annotate(Max("received_at"))
    return {(feed, store): at for feed, store, at in last}


def _newest_ids(stores: RawSQL | list[int], captures: QuerySet[Capture]) -> dict[tuple[int, Surface], int]:
    own = (captures.filter(store=OuterRef("pk"), surface=surface).values("pk")[:1] for surface in SURFACES)
    rows = Store.objects.filter(pk__in=stores).order_by().values_list("pk", *(Subquery(newest) for newest in own))
    return {(store, surface): pk for store, *ids in rows for surface, pk in zip(SURFACES, ids, strict=True) if pk}


def _briefs(ids: Iterable[int | None]) -> dict[int, _Brief]:
    # As text, since Django takes ten times as long as Python to turn one into a time.
    if not (wanted := list(filter(None, ids))):
        return {}
    times = (Cast(name, TextField()) for name in ("taken_at", "holds_from"))
    rows = Capture.objects.filter(pk__in=among(wanted)).values_list(*_Brief._fields[:-2], *times)
    return {row[0]: _Brief._make((*row[:-2], _moment(row[-2]), _moment(row[-1]))) for row in rows}


def _moment(text: str) -> datetime:
    """PostgreSQL gives the offset. SQLite keeps UTC, and gives none."""
    return datetime.fromisoformat(text if text[-3] in "+-" else f"{text}Z")


def _recency(capture: _Brief) -> tuple[datetime, datetime, int]:
    return capture.holds_from, capture.taken_at, capture.pk


def arrival_of(store: Store, feeds: list[Feed], newest: datetime | None, now: datetime) -> Arrival:
    zone = zone_for(store, feeds)
    today = clock.local_day(now, zone)
    days_old = (today - clock.local_day(newest, zone)).days if newest else None
    if days_old == 0:
        return Arrival.FRESH
    hour = expected_by(store, feeds)
    if days_old != 1 or now >= clock.local_moment(today, zone, hour):
        return Arrival.LATE
    # Yesterday's file is the newest that there can be from a feed that exports after opening time.
    return Arrival.AWAITED if hour <= store.opens_at else Arrival.FRESH
