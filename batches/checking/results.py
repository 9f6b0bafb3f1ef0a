"""Write an assessment's results, where they have changed, and the check's totals."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Any

from django.db.models import Count, Q

from batches import bulk
from batches.models import Check, Result, Store
from batches.readers.lines import picked, where
from rulebooks.routing import summarise_tally
from rulebooks.terms import EXCEPTIONS, SURFACES, Scope, Status, Surface

from .aligned import Aligned, column
from .assess import Assessment, Outcome

WATCHED_FOR = timedelta(days=7)
STAMP_FIELDS = {
    Surface.SHELF: "shelf_confirmed_on",
    Surface.POS: "pos_activated_on",
    Surface.DIGITAL: "digital_published_on",
}
# A newer file that says the same changes nothing: the evidence stays with the first that said it.
_COMPARED = (
    "stage", "superseded_by_id", "status", "reason", "shelf_price", "pos_price", "digital_price",
    "observation_id", "promotion_price", "flags", "compared",
)  # fmt: skip
_compared = itemgetter(*_COMPARED)
_BLANK: dict[str, Any] = dict.fromkeys(_COMPARED) | {"status": "", "flags": (), "compared": ()}


def result_rows(assessment: Assessment, store: Store) -> dict[int, dict[str, Any] | None]:
    """By item id, the result that should now stand. None for an item that is waiting with nothing to show."""
    rows: dict[int, dict[str, Any] | None] = {}
    for item_id, (successor, dropped) in assessment.overtaken.items():
        batch = successor.batch
        name = (
            f"revision {successor.revision}" if batch.reference == assessment.check.batch.reference else batch.reference
        )
        row = _BLANK | {
            "stage": Result.Stage.WITHDRAWN if dropped else Result.Stage.SUPERSEDED,
            "superseded_by_id": successor.pk,
            "reason": f"{'Dropped' if dropped else 'Superseded'} by {name}, effective {batch.effective_on}.",
        }
        rows[item_id] = row | {"fingerprint": _fingerprint(row)}
    for outcome in assessment.outcomes:
        shown = not outcome.waiting or (outcome.verdict.overcharge_minor or 0) > 0
        rows[outcome.line.pk] = _row(outcome, assessment, store) if shown else None
    return rows


def save_results(assessment: Assessment, rows: dict[int, dict[str, Any] | None], now: datetime) -> dict[int, int]:
    """Return the id of the current result of each item that has an outcome."""
    check, aligned = assessment.check, assessment.aligned
    current = check.results.filter(replaced_at=None)
    wanted = {item: row and row["fingerprint"] for item, row in rows.items()} | _aligned_fingerprints(aligned)
    stored = dict(current.values_list("item", "fingerprint"))
    changed = {item for item, fingerprint in wanted.items() if stored.get(item) != fingerprint}
    if changed:
        current.filter(item__in=bulk.among(changed & stored.keys())).update(replaced_at=now)
        shared = {"batch_check_id": check.pk, "created_at": now}
        _insert_aligned(aligned, where(map(changed.__contains__, column(aligned.lines, "pk"))), wanted, shared)
        bulk.insert(
            Result, (row | {"item_id": item} for item, row in rows.items() if row and item in changed), **shared
        )
    if changed or not check.checked_at:
        _count(assessment)
    gated = bulk.among(outcome.line.pk for outcome in assessment.outcomes)
    return dict(current.filter(item__in=gated).values_list("item", "pk")) if assessment.outcomes else {}


def _aligned_fingerprints(aligned: Aligned) -> dict[int, int]:
    prices = column(aligned.lines, "batch_price")
    flags, reasons = (map(attrgetter(name), aligned.verdicts) for name in ("flags", "reason"))
    fingerprints = map(_aligned_fingerprint, prices, flags, reasons, repeat(tuple(aligned.found)))
    return dict(zip(column(aligned.lines, "pk"), fingerprints, strict=True))


@lru_cache(maxsize=2**14)
def _aligned_fingerprint(price: int, flags: tuple[str, ...], reason: str, compared: tuple[Surface, ...]) -> int:
    row = {"stage": Result.Stage.JUDGED, "status": Status.ALIGNED, "reason": reason, "flags": flags}
    return _fingerprint(_BLANK | row | {"compared": compared} | {f"{surface}_price": price for surface in compared})


def _insert_aligned(
    aligned: Aligned, positions: list[int], fingerprints: dict[int, Any], shared: dict[str, Any]
) -> None:
    if not positions:
        return
    items, verdicts = column(picked(aligned.lines, positions), "pk"), picked(aligned.verdicts, positions)
    columns: dict[str, Sequence[Any]] = {"item_id": items, "fingerprint": list(map(fingerprints.__getitem__, items))}
    columns |= {name: list(map(attrgetter(name), verdicts)) for name in ("reason", "flags")}
    for surface, found in aligned.found.items():
        own: dict[str, Sequence[Any]] = {
            f"{surface}_price": found.prices,
            f"{surface}_line": found.lines,
            f"{surface}_printed": found.printed,
        }
        own |= {STAMP_FIELDS[surface]: found.stamps} if any(found.stamps) else {}
        columns |= {
            name: values if len(positions) == len(found) else picked(values, positions) for name, values in own.items()
        }
    alike = {
        name: getattr(verdicts[0], name) for name in ("status", "worst_gap_minor", "overcharge_minor", "propagation")
    }
    captures = {f"{surface}_capture_id": capture.pk for surface, capture in aligned.captures.items()}
    bulk.insert_columns(
        Result, columns, stage=Result.Stage.JUDGED, compared=tuple(aligned.found), **alike, **captures, **shared
    )


def _fingerprint(row: dict[str, Any]) -> int:
    text = "\t".join(" ".join(value) if isinstance(value, tuple) else str(value) for value in _compared(row))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "big", signed=True)


def _count(assessment: Assessment) -> None:
    check = assessment.check
    judged = check.results.filter(replaced_at=None, stage=Result.Stage.JUDGED).order_by()
    groups: Any = judged.values_list("status", "flags", "advisory").annotate(Count("pk"))
    summary = summarise_tally({group[:3]: group[3] for group in groups}, assessment.rules, check.batch.unread_rows)
    check.last_route, check.counts, check.advisories = summary.route, summary.counts, summary.advisories
    check.unconfirmed_tags, check.cleared_on_unconfirmed_tags = (
        summary.unconfirmed_tags,
        summary.cleared_on_unconfirmed_tags,
    )
    ever = Result.objects.ever(batch_check=check).filter(status__in=sorted(EXCEPTIONS))
    faults = {f"{s}_faults": Count("item", distinct=True, filter=Q(surfaces_at_issue__contains=s)) for s in SURFACES}
    for name, count in ever.aggregate(**faults).items():
        setattr(check, name, count)


def save_check(assessment: Assessment, now: datetime, *, queued_again: bool) -> None:
    check, outcomes = assessment.check, assessment.outcomes
    check.waiting_for = tuple(s for s in SURFACES if any(s in outcome.waiting for outcome in outcomes))
    check.late = tuple(s for s in SURFACES if any(s in outcome.late for outcome in outcomes))
    check.superseded_items = len(assessment.overtaken)
    if not assessment.due:
        check.state = Check.State.NOT_DUE
    elif check.superseded_items == check.batch.item_count:
        check.state = Check.State.SUPERSEDED
    elif check.waiting_for:
        check.state = Check.State.WAITING
    else:
        check.state, check.watched_until = Check.State.DONE, check.watched_until or now + WATCHED_FOR
    if queued_again and check.state != Check.State.SUPERSEDED:
        check.state = Check.State.QUEUED

    check.checked_at, check.error = now, ""
    check.save()
    if outcomes or assessment.aligned.lines:
        check.captures.set(
            {*_captures_used(outcomes), *(capture.pk for capture in assessment.aligned.captures.values())}
        )


def reason_for(outcome: Outcome, assessment: Assessment, store: Store) -> str:
    if outcome.waiting:
        excess = store.money.format((outcome.facts.pos or 0) - (outcome.facts.shelf or 0))
        return (
            f"Still waiting for the {outcome.waiting[0].label}, but the till charges {excess} more than the tag shows."
        )
    if outcome.late:
        surfaces = " or the ".join(surface.label for surface in outcome.late)
        due = max(assessment.changes[surface].deadline for surface in outcome.late).astimezone(store.zone)
        return f"No price has come from the {surfaces} since the change; it was due by {due:%H:%M on %Y-%m-%d}."
    if outcome.facts.batch is None and assessment.check.batch.file_id is None:
        return "The regular price is unknown: no batch or earlier till file gives it. Send a batch that states it."
    return outcome.verdict.reason


def _captures_used(outcomes: list[Outcome]) -> Iterator[int]:
    for outcome in outcomes:
        yield from (seen.capture.pk for seen in outcome.seen.values() if seen and seen.capture)
        yield from (capture.pk for capture in outcome.suspect.values())


def _row(outcome: Outcome, assessment: Assessment, store: Store) -> dict[str, Any]:
    facts, verdict, shelf = outcome.facts, outcome.verdict, outcome.seen.get(Surface.SHELF)
    row: dict[str, Any] = {
        "stage": Result.Stage.WAITING if outcome.waiting else Result.Stage.JUDGED,
        "superseded_by_id": None,
        "status": "" if outcome.waiting else verdict.status,
        "reason": reason_for(outcome, assessment, store),
        "compared": facts.compared,
        "shelf_price": facts.shelf,
        "pos_price": facts.pos,
        "digital_price": facts.digital,
        "observation_id": shelf.observation.pk if shelf and shelf.observation else None,
        "promotion_scope": verdict.promotion.scope if verdict.promotion else Scope.NONE,
        "promotion_price": verdict.promotion.price if verdict.promotion else None,
        "worst_gap_minor": verdict.worst_gap_minor,
        "overcharge_minor": verdict.overcharge_minor,
        "surfaces_at_issue": () if outcome.waiting else verdict.surfaces_at_issue,
        "propagation": verdict.propagation or "",
        "advisory": verdict.advisory,
        "flags": verdict.flags,
        "evidence": _evidence(outcome),
    }
    for surface, seen in outcome.seen.items():
        if seen and seen.reading:
            row[STAMP_FIELDS[surface]] = seen.reading.stamped_on
        if seen and seen.capture:
            row[f"{surface}_capture_id"] = seen.capture.pk
            if seen.reading:
                row[f"{surface}_line"], row[f"{surface}_printed"] = seen.reading.line, seen.reading.printed
    return row | {"fingerprint": _fingerprint(row)}


def _evidence(outcome: Outcome) -> dict[str, Any]:
    readings = ((surface, seen.reading) for surface, seen in outcome.seen.items() if seen and seen.reading)
    evidence: dict[str, Any] = {surface: reading.conflict for surface, reading in readings if reading.conflict}
    if outcome.promotions:
        evidence["in_force"], evidence["ended"] = outcome.facts.in_force, outcome.facts.ended
        evidence["promotions"] = [promotion.pk for promotion in outcome.promotions]
    if outcome.suspect:
        evidence["suspect"] = list(outcome.suspect)
    return evidence
