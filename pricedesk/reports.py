"""A standalone check as JSON, and for people."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from typing import Any

from batches.readers.source import Problem
from batches.reconcile import CheckedItem, Report
from rulebooks.definition import DISCLAIMER
from rulebooks.gates import Facts, Verdict
from rulebooks.money import Currency
from rulebooks.routing import needs_price_decision
from rulebooks.terms import EXCEPTIONS, Route, Scope, Status, Surface

from .printing import aligned, printable, problem_lines

STAMP_FIELDS = {
    Surface.SHELF: "shelf_confirmed_on",
    Surface.POS: "pos_activated_on",
    Surface.DIGITAL: "digital_published_on",
}
_FIGURES = ("Was", "Batch", "Shelf", "Till", "Web", "Gap", "Overcharge")


def problems_json(problems: Iterable[Problem]) -> list[dict[str, Any]]:
    return [{"file": problem.file, "line": problem.line, "message": problem.message} for problem in problems]


def report_json(report: Report) -> dict[str, Any]:
    summary = report.summary
    return {
        "batch_ref": report.roster.reference,
        "effective_from": _iso(report.roster.effective_from),
        "rulebook_id": report.rulebook_id,
        "rulebook_version": report.rulebook_version,
        "batch_note": report.note,
        "currency": report.currency.code or None,
        "route": summary.route,
        "needs_price_decision": needs_price_decision(summary.route),
        "counts": summary.counts,
        "advisories": summary.advisories,
        "unread_rows": report.roster.unread_rows,
        "unconfirmed_tags": summary.unconfirmed_tags,
        "cleared_on_unconfirmed_tags": summary.cleared_on_unconfirmed_tags,
        "files": {"batch": report.roster.file, **report.files},
        "problems": problems_json(report.problems),
        "items": [_item_json(checked, report.currency) for checked in report.items],
    }


def _item_json(checked: CheckedItem, currency: Currency) -> dict[str, Any]:
    item, readings, facts, verdict = checked
    row = {"item_ref": item.item_ref, "description": item.description or None, **_judged(facts, verdict, currency)}
    row["batch_line"] = item.line
    for surface, stamp_field in STAMP_FIELDS.items():
        reading = readings.get(surface)
        row[stamp_field] = _iso(reading.stamped_on) if reading else None
        row[f"{surface}_line"] = reading.line if reading else None
        row[f"{surface}_printed"] = reading.printed if reading else None
    return row


@lru_cache(maxsize=1 << 14)
def _judged(facts: Facts, verdict: Verdict, currency: Currency) -> dict[str, Any]:
    return {
        "previous_price": currency.format(facts.previous),
        "batch_price": currency.format(facts.batch),
        "shelf_price": currency.format(facts.shelf),
        "pos_price": currency.format(facts.pos),
        "digital_price": currency.format(facts.digital),
        "promotion_scope": verdict.promotion.scope if verdict.promotion else Scope.NONE,
        "promotion_price": currency.format(verdict.promotion.price) if verdict.promotion else None,
        "divergence": verdict.status,
        "worst_gap_minor": verdict.worst_gap_minor,
        "surfaces_at_issue": verdict.surfaces_at_issue,
        "propagation": verdict.propagation,
        "overcharge_minor": verdict.overcharge_minor,
        "advisory": verdict.advisory,
        "flags": verdict.flags,
        "reason": verdict.reason,
    }


def report_lines(report: Report) -> Iterator[str]:
    roster, summary = report.roster, report.summary
    effective = f", effective {roster.effective_from}" if roster.effective_from else ""
    yield printable(f"Batch {roster.reference or roster.file}{effective}")
    yield f"Route: {summary.route}" + (f" ({summary.route.label.lower()})" if summary.route is not Route.CLEAR else "")
    counts = ", ".join(f"{count:,} {status.label.lower()}" for status, count in summary.counts.items() if count)
    yield f"Items: {len(report.items):,} ({counts})"
    yield f"Cleared on unconfirmed tags: {summary.cleared_on_unconfirmed_tags:,}"
    if roster.unread_rows:
        yield f"Lines of the batch that could not be checked: {roster.unread_rows:,}"
    if report.note:
        yield printable(f"Note: {report.note}")

    lists = {
        "Exceptions": [c for c in report.items if c.verdict.status in EXCEPTIONS],
        "Records to open": [c for c in report.items if c.verdict.status is Status.NOT_DETERMINABLE],
        "Advisories": [c for c in report.items if c.verdict.advisory],
    }
    for title, listed in lists.items():
        yield f"\n{title} ({len(listed):,})"
        if listed:
            rows = (_row(checked, report.currency) for checked in listed)
            yield from aligned(("Item", "Description", *_FIGURES, "Reason"), rows, figures=_FIGURES)
    yield from problem_lines(problems_json(report.problems))
    yield "\n* marks a surface at issue. Gap and overcharge are in minor units."
    yield f"Judged by {report.rulebook_id} version {report.rulebook_version}. {DISCLAIMER}"


def _row(checked: CheckedItem, currency: Currency) -> list[object]:
    item, _, facts, verdict = checked
    prices = zip(Surface, (facts.shelf, facts.pos, facts.digital), strict=True)
    return [
        item.item_ref,
        item.description[:36],
        currency.format(facts.previous),
        currency.format(facts.batch),
        *("*" * (surface in verdict.surfaces_at_issue) + (currency.format(price) or "-") for surface, price in prices),
        verdict.worst_gap_minor,
        verdict.overcharge_minor,
        verdict.reason,
    ]


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None
