"""Write an assessment's results, where they have changed, and the check's totals."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from batches import bulk
from batches.models import Check, Result, Store
from rulebooks.routing import summarise
from rulebooks.terms import SURFACES, Scope, Surface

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
_BLANK: dict[str, Any] = dict.fromkeys(_COMPARED) | {"status": "", "flags": (), "compared": ()}


def result_rows(assessment: Assessment, store: Store) -> dict[int, dict[str, Any] | None]:
    """By item id, the result that should now stand. None for an item that is waiting with nothing to show."""
    rows: dict[int, dict[str, Any] | None] = {}
    for item_id, (successor, dropped) in assessment.overtaken.items():
        batch = successor.batch
        name = (
            f"revision {successor.revision}" if batch.reference == assessment.check.batch.reference else batch.reference
        )
        rows[item_id] = _BLANK | {
            "stage": Result.Stage.WITHDRAWN if dropped else Result.Stage.SUPERSEDED,
            "superseded_by_id": successor.pk,
            "reason": f"{'Dropped' if dropped else 'Superseded'} by {name}, effective {batch.effective_on}.",
        }
    for outcome in assessment.outcomes:
        shown = not outcome.waiting or (outcome.verdict.overcharge_minor or 0) > 0
        rows[outcome.line.pk] = _row(outcome, assessment, store) if shown else None
    return rows


def save_results(assessment: Assessment, rows: dict[int, dict[str, Any] | None], now: datetime) -> dict[int, int]:
    """Return the id of each item's current result."""
    current = assessment.check.results.filter(replaced_at=None)
    stale, unchanged = [], set()
    for pk, item_id, *stored in current.values_list("pk", "item", *_COMPARED):
        if item_id not in rows:
            continue
        if (row := rows[item_id]) and stored == [row[name] for name in _COMPARED]:
            unchanged.add(item_id)
        else:
            stale.append(pk)
    for chunk in bulk.chunked(stale):
        Result.objects.filter(pk__in=chunk).update(replaced_at=now)
    new = (row | {"item_id": item_id} for item_id, row in rows.items() if row and item_id not in unchanged)
    bulk.insert(Result, new, batch_check_id=assessment.check.pk, created_at=now)
    return dict(current.values_list("item", "pk"))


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

    judged = check.results.filter(replaced_at=None, stage=Result.Stage.JUDGED)
    verdicts: Any = judged.values_list("status", "flags", "advisory", named=True)
    summary = summarise(verdicts, assessment.rules, unread_rows=check.batch.unread_rows)
    check.last_route, check.counts, check.advisories = summary.route, summary.counts, summary.advisories
    check.unconfirmed_tags, check.cleared_on_unconfirmed_tags = (
        summary.unconfirmed_tags,
        summary.cleared_on_unconfirmed_tags,
    )
    check.checked_at, check.error = now, ""
    check.save()
    if outcomes:
        check.captures.set(set(_captures_used(outcomes)))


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
    return (seen.capture.pk for outcome in outcomes for seen in outcome.seen.values() if seen and seen.capture)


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
    return row


def _evidence(outcome: Outcome) -> dict[str, Any]:
    evidence: dict[str, Any] = {}
    for surface, seen in outcome.seen.items():
        if seen and seen.capture:
            reading = seen.reading
            lines = (reading.conflict or [(reading.line, reading.printed)]) if reading else []
            evidence[surface] = {"capture": seen.capture.pk, "lines": lines}
    if outcome.promotions:
        evidence["in_force"], evidence["ended"] = outcome.facts.in_force, outcome.facts.ended
        evidence["promotions"] = [promotion.pk for promotion in outcome.promotions]
    return evidence
