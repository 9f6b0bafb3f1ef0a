"""The newest value that applies to an item on each surface of a store."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from batches.domain.join import Catalogue, Finder
from batches.lib import clock
from batches.models import Capture, Feed, Observation, Store
from batches.readers.tables.readings import Reading, Readings
from rulebooks.terms import SURFACES, Surface

from . import extracts


class Seen(NamedTuple):
    """A value and its source. The reading is None where a full capture lacks the item."""

    reading: Reading | None
    holds_from: datetime
    news_at: datetime
    capture: Capture | None = None
    observation: Observation | None = None


@dataclass(frozen=True)
class Change:
    """When a batch took effect, and the moment after which one surface's silence about it is late."""

    at: datetime
    deadline: datetime


def expected_by(store: Store, feeds: Iterable[Feed]) -> time:
    """The local time by which a day's prices should be in. Tomorrow's had their hour the day before."""
    hours = (time.min if f.exports_tomorrow and f.expected_by else f.expected_by or store.opens_at for f in feeds)
    return max(hours, default=store.opens_at)


def zone_for(store: Store, feeds: Iterable[Feed]) -> ZoneInfo:
    """One web shop changes its prices at one midnight, not at each store's."""
    for feed in feeds:
        if feed.chain_wide:
            return feed.zone
    return store.zone


def applicable_captures(store: Store, surface: Surface, now: datetime, *, trusted: bool = False) -> list[Capture]:
    captures = Capture.objects.of_store(store).filter(surface=surface, holds_from__lte=now).defer("figures", "measures")
    return (captures.trusted() if trusted else captures.readable()).back_to_full()


def applicable_by_surface(store: Store, now: datetime) -> dict[Surface, list[Capture]]:
    """The same for all of its surfaces. Mostly the newest of each is full, and one query finds them."""
    newest = {capture.surface: capture for capture in reversed(_newest(store, now))}
    return {
        surface: [top] if (top := newest.get(surface)) and top.full else applicable_captures(store, surface, now)
        for surface in store.surfaces
    }


def passed_over(store: Store, newest: Capture, checked_up_to: int) -> Capture | None:
    """A file that no check has used, under a repeat of an older one. The repeat is no proof against it."""
    if newest.news_at == newest.taken_at:
        return None
    zone = zone_for(store, [newest.feed] if newest.feed else [])
    midnight = clock.local_moment(clock.local_day(newest.holds_from, zone), zone)
    captures = Capture.objects.of_store(store).trusted().filter(surface=newest.surface, news_at__gt=newest.news_at)
    under = captures.filter(holds_from__gte=midnight, holds_from__lt=newest.holds_from).newest_first().first()
    return under if under and under.pk > checked_up_to else None


class Layers:
    """One surface's captures, each opened only if an item has to be looked for in it."""

    def __init__(
        self, store: Store, captures: Sequence[Capture], catalogue: Catalogue, now: datetime, feeds: Iterable[Feed] = ()
    ) -> None:
        self.store, self.captures, self.catalogue, self.now = store, captures, catalogue, now
        sound = sorted((c for c in captures if not c.suspect), key=lambda capture: capture.holds_from, reverse=True)
        # Where full files are expected, a feed of changes does not vouch for the items that it leaves out.
        needs_full = any(not feed.partial for feed in feeds)
        speaking = (capture for capture in sound if (capture.full if needs_full else capture.speaks_for_surface))
        self.reported_at = next((capture.holds_from for capture in speaking), None)
        self._finders: dict[int, Finder] = {}

    def find(self, code: str, key: str, change: Change | None) -> Seen | None:
        """None means that nothing has been heard of the item since the change. With no change, age does not matter."""
        for capture in self.captures:
            if change and capture.holds_from < change.at and not self._older_values_hold(change):
                return None
            reading = self._finder(capture).find(code, key)
            if reading and capture.confirms_tags and not reading.stamped_on:
                reading = reading._replace(stamped_on=clock.local_day(capture.holds_from, self.store.zone))
            if reading or capture.full:
                return Seen(reading, capture.holds_from, capture.news_at, capture)
        return None

    def newest_since(self, change: Change | None) -> Capture | None:
        return next((c for c in self.captures[:1] if not change or c.holds_from >= change.at), None)

    def find_all(self, capture: Capture, codes: list[str], key: str) -> Readings:
        found = self._finder(capture).find_all(codes, key)
        if capture.confirms_tags:
            day = clock.local_day(capture.holds_from, self.store.zone)
            found.stamps = [stamp or day for stamp in found.stamps]
        return found

    def _finder(self, capture: Capture) -> Finder:
        if capture.pk not in self._finders:
            self._finders[capture.pk] = Finder(extracts.load(capture.extract), self.catalogue)
        return self._finders[capture.pk]

    def _older_values_hold(self, change: Change) -> bool:
        """A feed of changes that has reported by its hour, without the item, has left the old price standing."""
        return self.reported_at is not None and self.reported_at >= change.at and self.now >= change.deadline


def observed(observation: Observation, seen_on: date) -> Seen:
    reading = Reading("", observation.price, 0, observation.printed, seen_on)
    return Seen(reading, observation.seen_at, observation.seen_at, observation=observation)


def _newest(store: Store, now: datetime) -> list[Capture]:
    captures = Capture.objects.of_store(store).readable().filter(holds_from__lte=now).defer("figures", "measures")
    return list(captures.newest_first()[: len(SURFACES)])
