"""Store what a file says about a surface."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from batches import clock, extracts
from batches.models import Capture, SourceFile, Store
from batches.readers.names import moment_in_name, store_in_name
from batches.readers.roles import Role
from batches.readers.surfaces import PriceList
from rulebooks.terms import Surface

from .submit import CLOCK_SKEW


@dataclass(frozen=True)
class Taken:
    at: datetime
    source: Capture.TakenFrom
    zone: ZoneInfo
    # Where the time of day is only that of arrival, the same bytes on the same day are the same capture.
    exact: bool
    holds_from: datetime

    @classmethod
    def of(cls, file: SourceFile, zone: ZoneInfo) -> Self:
        """An explicit time, else the file name's, else the arrival."""
        upload, feed = file.upload, file.upload.feed
        at, source, exact = upload.received_at, Capture.TakenFrom.ASSUMED, False
        store = store_in_name(file.name, feed.file_pattern) if feed and feed.file_pattern else None
        if upload.taken_at:
            at, source, exact = upload.taken_at, Capture.TakenFrom.STATED, True
        elif found := moment_in_name(file.name, file.profile.date_order, store or ""):
            day, time_of_day, in_utc = found
            named = clock.local_moment(day, UTC if in_utc else zone, time_of_day or datetime.min.time())
            # A name in the future gives the day that the prices are for. Believed, it would hide every later file.
            if named <= upload.received_at + CLOCK_SKEW:
                source = Capture.TakenFrom.FILE_NAME
                if time_of_day or day < clock.local_day(upload.received_at, zone):
                    at, exact = named, True
        at = min(at, upload.received_at) if exact else at
        tomorrow = clock.local_moment(clock.local_day(at, zone) + timedelta(days=1), zone)
        return cls(at, source, zone, exact, tomorrow if feed and feed.exports_tomorrow else at)

    @property
    def price_day(self) -> date:
        return clock.local_day(self.holds_from, self.zone)

    def is_same_as(self, other: datetime) -> bool:
        if self.exact:
            return other == self.at
        return clock.local_day(other, self.zone) == clock.local_day(self.at, self.zone)


def draft_captures(
    file: SourceFile, surface: Surface, prices: PriceList, stores: Sequence[Store | None], taken: Taken
) -> list[Capture]:
    upload, from_record = file.upload, file.role == Role.RECORD
    feed = None if from_record else upload.feed
    # A new confirmation date on a tag is news, even at the same price.
    extract, digest = extracts.save(prices), extracts.digest(prices, with_dates=surface is Surface.SHELF)
    return [
        Capture(
            file=file,
            feed=feed,
            store=store,
            surface=surface,
            full=not (from_record or upload.partial),
            confirms_tags=bool(feed and feed.confirms_tags),
            received_at=upload.received_at,
            taken_at=taken.at,
            taken_from=taken.source,
            holds_from=taken.holds_from,
            news_at=taken.at,
            items=len(prices.readings),
            extract=extract,
            digest=digest,
        )
        for store in stores
    ]


def save_capture(draft: Capture, taken: Taken) -> bool:
    """Return False, storing nothing, if this very capture is there already."""
    earlier = Capture.objects.filter(store=draft.store, surface=draft.surface)
    if draft.store is None:
        earlier = earlier.filter(feed=draft.feed)
    same_bytes = list(earlier.filter(file__sha256=draft.file.sha256, digest=draft.digest, full=draft.full))
    if any(taken.is_same_as(capture.taken_at) for capture in same_bytes):
        return False

    repeated = [capture for capture in same_bytes if capture.taken_at < draft.taken_at]
    # One surface of a record may well stand still while the record as a whole is new.
    if draft.file.role != Role.RECORD:
        last = earlier.filter(feed=draft.feed, taken_at__lt=draft.taken_at).newest_first().first()
        repeated += [last] if last and last.digest == draft.digest else []
    if repeated:
        draft.health, draft.news_at = Capture.Health.REPEAT, min(capture.news_at for capture in repeated)
    draft.save()
    return True
