"""Write an assessment's results, where they have changed."""

from datetime import datetime
from operator import itemgetter
from typing import Any

import msgpack
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from batches.lib import bulk
from batches.lib.columns import where
from batches.models import Check, Result, Store
from rulebooks import gates
from rulebooks.terms import STAMP_FIELDS, Surface

from .aligned import Aligned
from .assess import Assessment, Outcome
from .blocks import save_blocks
from .totals import count_results

# A newer file that says the same changes nothing: the evidence stays with the first that said it.
_COMPARED = (
    "stage", "superseded_by_id", "status", "reason", "shelf_price", "pos_price", "digital_price",
    "observation_id", "promotion_price", "flags", "compared",
)  # fmt: skip
_compared = itemgetter(*_COMPARED)
_BLANK: dict[str, Any] = dict.fromkeys(_COMPARED) | {"status": "", "flags": (), "compared": ()}


def result_rows(assessment: Assessment, store: Store) -> dict[int, dict[str, Any] | None]:
    """By item id, the result that should now stand. None for an item that is waiting with nothing to show."""
    rows: dict[int, dict[str, Any] | None] = dict.fromkeys(assessment.aligned_so_far.ids)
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


def save_results(
    assessment: Assessment, rows: dict[int, dict[str, Any] | None], store: Store, now: datetime
) -> dict[int, int]:
    """Return the ids of the current results by item, if any item has an outcome."""
    check, aligned = assessment.check, assessment.aligned
    wanted = {item: row["fingerprint"] if row else None for item, row in rows.items()}
    if (digest := _digest(aligned, wanted)) != check.results_digest:
        held = _current(check)
        stored = {item: fingerprint for _, item, fingerprint in held}
        wanted |= _aligned_fingerprints(aligned, stored, store)
        changed = [item for item, fingerprint in wanted.items() if stored.get(item) != fingerprint]
        if replaced := stored.keys() & changed:
            ids = (pk for pk, item, _ in held if item in replaced)
            Result.objects.filter(pk__in=bulk.among(ids)).update(replaced_at=now)
        new = (row | {"item_id": item} for item in changed if (row := rows.get(item)))
        bulk.insert(Result, new, batch_check_id=check.pk, created_at=now)
        blocks = save_blocks(check, aligned, rows.keys() | (stored.keys() - replaced), now)
        count_results(assessment, blocks)
        check.results_digest = digest
    return {item: pk for pk, item, _ in _current(check)} if assessment.outcomes else {}


def _digest(aligned: Aligned, fingerprints: dict[int, int | None]) -> str:
    """Of all that the results are made from. Most nights change nothing in an older batch, and this shows it."""
    made_from = aligned.ids, aligned.tags_confirmed, list(aligned.found), list(fingerprints.items())
    return xxh3_128_hexdigest(msgpack.packb(made_from))


def _aligned_fingerprints(aligned: Aligned, stored: dict[int, int], store: Store) -> dict[int, int]:
    """Those of the aligned items that have a row, which they keep for as long as it is true."""
    fingerprints, compared = {}, tuple(aligned.found)
    for at in where(map(stored.__contains__, aligned.ids if stored else ())):
        price = aligned.lines.batch_prices[aligned.positions[at]] or 0
        row = Result.fields_for(gates.aligned(price, compared, aligned.tags_confirmed[at], store.money))
        prices = {f"{surface}_price": price for surface in compared}
        fingerprints[aligned.ids[at]] = _fingerprint(_BLANK | row | prices | {"compared": compared})
    return fingerprints


def _fingerprint(row: dict[str, Any]) -> int:
    return xxh3_64_intdigest(msgpack.packb(_compared(row))) >> 1  # The column is signed.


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


def _row(outcome: Outcome, assessment: Assessment, store: Store) -> dict[str, Any]:
    facts, verdict, shelf = outcome.facts, outcome.verdict, outcome.seen.get(Surface.SHELF)
    row = Result.fields_for(verdict) | {
        "superseded_by_id": None,
        "reason": reason_for(outcome, assessment, store),
        "compared": facts.compared,
        "shelf_price": facts.shelf,
        "pos_price": facts.pos,
        "digital_price": facts.digital,
        "observation_id": shelf.observation.pk if shelf and shelf.observation else None,
        "evidence": _evidence(outcome),
    }
    if outcome.waiting:
        row |= {"stage": Result.Stage.WAITING, "status": "", "surfaces_at_issue": ()}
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


def _current(check: Check) -> list[tuple[int, int, int]]:
    return list(Result.objects.filter(batch_check=check, replaced_at=None).values_list("pk", "item", "fingerprint"))
