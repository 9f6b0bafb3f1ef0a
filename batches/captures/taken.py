"""When a file was exported, and from when its prices hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from batches.lib import clock
from batches.models import Capture, Feed, SourceFile, Store
from batches.readers.values.names import moments_in_name

from .routing import store_code_in, zone_of

CLOCK_SKEW = timedelta(minutes=10)


@dataclass(frozen=True)
class TakenTime:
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

    def price_hour(self, stores: Sequence[Store]) -> time:
        """The time of day that the prices are for: when they were taken, or else when the doors open."""
        opens_at = min(store.opens_at for store in stores)
        return max(self.holds_from.astimezone(self.zone).time(), opens_at).replace(tzinfo=self.zone)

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
