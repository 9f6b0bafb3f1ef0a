"""Store what a file says about a surface."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import Enum

from batches.captures import extracts
from batches.captures.taken import TakenTime
from batches.domain.watchers.reading import snapshot_of
from batches.domain.watchers.snapshot import Snapshot
from batches.domain.watchers.terms import Health
from batches.feeds.alerts import record_verdict
from batches.feeds.judging import inherit_suspicion, judged
from batches.models import Capture, SourceFile, Store
from batches.readers.records.record import Reader
from batches.readers.roles import Role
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
    same_bytes = list(earlier.filter(file__sha256=capture.file.sha256, digest=capture.digest, full=capture.full))
    newest = earlier.filter(full=capture.full).first()
    # A suspect file that is read again from other columns is news, even if its prices are the same.
    if any(draft.taken.is_same_as(c.taken_at) and (c.columns == capture.columns or not c.suspect) for c in same_bytes):
        return (
            SaveOutcome.SET_ASIDE if newest and capture.full and newest.digest != capture.digest else SaveOutcome.KNOWN
        )

    repeated = [each for each in same_bytes if each.taken_at < capture.taken_at]
    # One surface of a record may well stand still while the record as a whole is new.
    if capture.file.role != Role.RECORD:
        last = earlier.filter(feed=capture.feed, taken_at__lt=capture.taken_at).first()
        repeated += [last] if last and last.digest == capture.digest else []
    if draft.snapshot:
        judgement = judged(capture, draft.snapshot, capture.stores(), siblings)
        capture.health, capture.repeats = judgement.verdict, judgement.repeats
        capture.figures, capture.measures = asdict(judgement.figures), [m.to_stored() for m in judgement.measures]
    inherit_suspicion(capture)
    if repeated:
        capture.news_at = min(each.news_at for each in repeated)
        capture.health = Health.SUSPECT if capture.suspect else Health.REPEAT
    capture.save()
    is_older = bool(newest and newest.full and newest.holds_from > capture.holds_from)
    record_verdict(capture)
    if capture.suspect:
        return SaveOutcome.SUSPECT
    return SaveOutcome.OLDER if is_older else SaveOutcome.REPEAT if repeated else SaveOutcome.STORED
