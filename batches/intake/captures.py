"""Store what a file says about a surface."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from django.db.models import QuerySet, Subquery

from batches.captures import extracts
from batches.captures.taken import TakenTime
from batches.domain.watchers.reading import snapshot_of
from batches.domain.watchers.snapshot import Snapshot
from batches.feeds.alerts import record_verdict
from batches.feeds.appraisal import appraise
from batches.models import Capture, SourceFile, Store
from batches.readers.records.record import Reader
from batches.readers.tables.price_lists import PriceList
from batches.readers.tables.table import Table
from rulebooks.terms import Surface


@dataclass
class CaptureDraft:
    capture: Capture
    taken: TakenTime
    # None for a few lines sent by hand, which the watchers have nothing to compare with.
    snapshot: Snapshot | None


def draft_captures(
    file: SourceFile,
    surface: Surface,
    prices: PriceList,
    stores: Sequence[Store | None],
    taken: TakenTime,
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
            model_read=upload.reader == Reader.LLM,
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


class SaveOutcome(Enum):
    """What became of a capture. Each has a sentence in batches.domain.wording."""

    STORED = "stored"
    OLDER = "older"
    REPEAT = "repeat"
    SUSPECT = "suspect"
    KNOWN = "known"
    SET_ASIDE = "set_aside"


def save_capture(draft: CaptureDraft, siblings: Sequence[Capture]) -> SaveOutcome:
    """Judge it and store it, unless this very capture is there already. `siblings` came in the same upload."""
    capture = draft.capture
    earlier = Capture.objects.filter(store=capture.store_id, surface=capture.surface).defer("measures", "figures")
    earlier = (earlier if capture.store_id else earlier.filter(feed=capture.feed_id)).newest_first()
    newest = earlier.filter(full=capture.full).first()
    if _is_duplicate(draft, earlier):
        is_set_aside = newest and capture.full and newest.digest != capture.digest
        return SaveOutcome.SET_ASIDE if is_set_aside else SaveOutcome.KNOWN

    appraise(capture, draft.snapshot, siblings)
    capture.save()
    record_verdict(capture)
    if capture.suspect:
        return SaveOutcome.SUSPECT
    if newest and newest.full and newest.holds_from > capture.holds_from:
        return SaveOutcome.OLDER
    return SaveOutcome.STORED if capture.news_at == capture.taken_at else SaveOutcome.REPEAT


def _is_duplicate(draft: CaptureDraft, earlier: QuerySet[Capture]) -> bool:
    """Of one with the same stated time or, where none is stated, of the day's last."""
    capture = draft.capture
    same = earlier.filter(file__sha256=capture.file.sha256, digest=capture.digest, full=capture.full)
    if not draft.taken.exact:
        same = same.filter(pk=Subquery(earlier.order_by("-taken_at", "-pk").values("pk")[:1]))
    # A suspect file that is read again from other columns is news, even if its prices are the same.
    return any(draft.taken.is_same_as(c.taken_at) and (c.columns == capture.columns or not c.suspect) for c in same)
