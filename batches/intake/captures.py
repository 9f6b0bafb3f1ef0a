"""Store what a file says about a surface."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import Enum
from typing import Any, Self
from zoneinfo import ZoneInfo

from django.db.models import Q, QuerySet

from batches import clock, extracts
from batches.health.alerts import record_verdict
from batches.health.judging import inherit_suspicion, judged
from batches.history.ahead import prepare_change
from batches.models import Capture, Feed, SourceFile, Store
from batches.models.captures import CaptureQuerySet
from batches.prepared import prepared
from batches.readers.names import moments_in_name
from batches.readers.readings import PriceList
from batches.readers.record import Reader
from batches.readers.roles import Role
from batches.readers.table import Table
from batches.watchers.reading import snapshot_of
from batches.watchers.snapshot import Snapshot
from batches.watchers.terms import Verdict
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


@dataclass
class CaptureDraft:
    capture: Capture
    taken: Taken
    # None for a few lines sent by hand, which the watchers have nothing to compare with.
    snapshot: Snapshot | None


def draft_captures(
    file: SourceFile,
    surface: Surface,
    prices: PriceList,
    stores: Sequence[Store | None],
    taken: Taken,
    table: Table | None = None,
) -> list[CaptureDraft]:
    """There is no `table` for a record."""
    upload, feed = file.upload, file.upload.feed if table else None
    full = bool(table) and not upload.partial
    # A new confirmation date on a tag is news, even at the same price.
    extract, digest = extracts.save(prices), extracts.digest(prices, with_dates=surface is Surface.SHELF)
    snapshot = snapshot_of(table, prices, full=full, digest=digest) if table and (full or feed) else None
    captures = (
        Capture(
            file=file,
            feed=feed,
            store=store,
            surface=surface,
            full=full,
            confirms_tags=bool(feed and feed.confirms_tags),
            model_read=upload.reader == Reader.MODEL,
            received_at=upload.received_at,
            taken_at=taken.at,
            taken_from=taken.source,
            holds_from=taken.holds_from,
            news_at=taken.at,
            columns=table.headers if table else {},
            items=len(prices),
            extract=extract,
            digest=digest,
        )
        for store in stores
    )
    return [CaptureDraft(capture, taken, snapshot) for capture in captures]


class Fate(Enum):
    """What became of a capture, as the end of a sentence."""

    STORED = "were stored."
    OLDER = "were stored as history only, since a newer file is in use."
    REPEAT = "repeat an earlier file, so they verify and reopen nothing."
    SUSPECT = "are suspect, so they clear nothing. Their feed's health page says why."
    KNOWN = "were already stored."
    SET_ASIDE = "were already stored, and a different, newer file is in use. If this is a new export, state its time."


def save_capture(draft: CaptureDraft, siblings: Sequence[Capture]) -> Fate:
    """Judge it and store it, unless this very capture is there already. `siblings` came in the same upload."""
    capture = draft.capture
    place = capture.store_id, capture.feed_id, capture.surface
    # On most nights no capture has had these very prices, and nothing is asked about repeats.
    known = bool(_any_with_digest(capture.store_id, capture.surface, capture.digest))
    same = {"file__sha256": capture.file.sha256, "digest": capture.digest, "full": capture.full}
    same_bytes = list(_earlier(*place).filter(**same)) if known else []
    newest = next(iter(_newest(*place, full=capture.full)), None)
    # A suspect file that is read again from other columns is news, even if its prices are the same.
    if any(draft.taken.is_same_as(c.taken_at) and (c.columns == capture.columns or not c.suspect) for c in same_bytes):
        return Fate.SET_ASIDE if newest and capture.full and newest.digest != capture.digest else Fate.KNOWN

    repeated = [each for each in same_bytes if each.taken_at < capture.taken_at]
    # One surface of a record may well stand still while the record as a whole is new.
    if known and capture.file.role != Role.RECORD:
        last = _earlier(*place).filter(feed=capture.feed, taken_at__lt=capture.taken_at).first()
        repeated += [last] if last and last.digest == capture.digest else []
    if draft.snapshot:
        judgement = judged(capture, draft.snapshot, capture.stores(), siblings)
        capture.health, capture.repeats = judgement.verdict, judgement.repeats
        capture.figures, capture.measures = judgement.figures.to_json(), [m.to_json() for m in judgement.measures]
    if known:
        inherit_suspicion(capture)
    if repeated:
        capture.news_at = min(each.news_at for each in repeated)
        capture.health = Verdict.SUSPECT if capture.suspect else Verdict.REPEAT
    prepare_change(capture, newest)
    capture.save()
    is_older = bool(newest and newest.full and newest.holds_from > capture.holds_from)
    record_verdict(capture)
    if capture.suspect:
        return Fate.SUSPECT
    return Fate.OLDER if is_older else Fate.REPEAT if repeated else Fate.STORED


def _earlier(store_id: int | None, feed_id: int | None, surface: str) -> CaptureQuerySet:
    captures = Capture.objects.filter(store=store_id, surface=surface).defer("measures", "figures").newest_first()
    return captures.filter(feed=feed_id) if store_id is None else captures


@prepared
def _newest(store_id: int | None, feed_id: int | None, surface: str, *, full: bool) -> QuerySet[Capture]:
    return _earlier(store_id, feed_id, surface).filter(full=full)[:1]


@prepared
def _any_with_digest(store_id: int | None, surface: str, digest: str) -> QuerySet[Capture, Any]:
    return Capture.objects.filter(Q(store=store_id) | Q(store=None), surface=surface, digest=digest).values("pk")[:1]
