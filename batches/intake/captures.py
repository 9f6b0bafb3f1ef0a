"""Store what a file says about a surface."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import Enum
from typing import Self
from zoneinfo import ZoneInfo

from batches import clock, extracts
from batches.models import Capture, Feed, SourceFile, Store
from batches.readers.names import moments_in_name
from batches.readers.readings import PriceList
from batches.readers.record import Reader
from batches.readers.roles import Role
from rulebooks.terms import Surface

from .routing import store_code_in, zone_of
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
    def of(cls, file: SourceFile, stores: Sequence[Store]) -> Self:
        """An explicit time, else the file name's, else the arrival."""
        upload, zone = file.upload, zone_of(stores)
        at, source, exact = upload.received_at, Capture.TakenFrom.ASSUMED, False
        if upload.taken_at:
            at, source, exact = min(at, upload.taken_at), Capture.TakenFrom.STATED, True
        elif named := _latest_in_name(file, zone):
            moment, has_time = named
            source = Capture.TakenFrom.FILE_NAME
            if has_time or moment.date() < clock.local_day(at, zone):
                at, exact = min(at, moment), True
        return cls(at, source, zone, exact, _holds_from(at, upload.feed, zone, min(store.opens_at for store in stores)))

    @property
    def price_day(self) -> date:
        return clock.local_day(self.holds_from, self.zone)

    def is_same_as(self, other: datetime) -> bool:
        if self.exact:
            return other == self.at
        return clock.local_day(other, self.zone) == clock.local_day(self.at, self.zone)


def _latest_in_name(file: SourceFile, zone: ZoneInfo) -> tuple[datetime, bool] | None:
    """The reading of the name that is nearest before the arrival, and whether it has a time of day.

    That settles 03-04-2026. A date to come is the day that the prices are for: believed, it would hide later files.
    """
    found = moments_in_name(file.name, file.profile.date_order, store_code_in(file.name, file.upload.feed) or "")
    moments = ((datetime.combine(day, at or time.min, (at and at.tzinfo) or zone), bool(at)) for day, at in found)
    return max((each for each in moments if each[0] <= file.upload.received_at + CLOCK_SKEW), default=None)


def _holds_from(taken_at: datetime, feed: Feed | None, zone: ZoneInfo, opens_at: time) -> datetime:
    local = taken_at.astimezone(zone)
    # An evening export that slips past midnight is still for the day about to open.
    if not (feed and feed.exports_tomorrow) or local.time() < opens_at <= (feed.expected_by or opens_at):
        return taken_at
    return clock.local_moment(local.date() + timedelta(days=1), zone)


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
            model_read=upload.reader == Reader.MODEL,
            received_at=upload.received_at,
            taken_at=taken.at,
            taken_from=taken.source,
            holds_from=taken.holds_from,
            news_at=taken.at,
            items=len(prices),
            extract=extract,
            digest=digest,
        )
        for store in stores
    ]


class Fate(Enum):
    """What became of a capture, as the end of a sentence."""

    STORED = "were stored."
    OLDER = "were stored as history only, since a newer file is in use."
    REPEAT = "repeat an earlier file, so they verify and reopen nothing."
    KNOWN = "were already stored."
    SET_ASIDE = "were already stored, and a different, newer file is in use. If this is a new export, state its time."


def save_capture(draft: Capture, taken: Taken) -> Fate:
    """Store it, unless this very capture is there already."""
    earlier = Capture.objects.filter(store=draft.store, surface=draft.surface)
    if draft.store is None:
        earlier = earlier.filter(feed=draft.feed)
    same_bytes = list(earlier.filter(file__sha256=draft.file.sha256, digest=draft.digest, full=draft.full))
    newest = earlier.filter(full=draft.full).newest_first().first()
    if any(taken.is_same_as(capture.taken_at) for capture in same_bytes):
        return Fate.SET_ASIDE if newest and draft.full and newest.digest != draft.digest else Fate.KNOWN

    repeated = [capture for capture in same_bytes if capture.taken_at < draft.taken_at]
    # One surface of a record may well stand still while the record as a whole is new.
    if draft.file.role != Role.RECORD:
        last = earlier.filter(feed=draft.feed, taken_at__lt=draft.taken_at).newest_first().first()
        repeated += [last] if last and last.digest == draft.digest else []
    if repeated:
        draft.health, draft.news_at = Capture.Health.REPEAT, min(capture.news_at for capture in repeated)
    draft.save()
    if newest and newest.full and newest.holds_from > draft.holds_from:
        return Fate.OLDER
    return Fate.REPEAT if repeated else Fate.STORED
