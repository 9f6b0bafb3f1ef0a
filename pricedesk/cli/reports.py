"""A standalone check as JSON, as CSV, and for people."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import polars as pl

from batches.domain.comparison.outcomes import Outcome
from batches.domain.reconcile import Report
from batches.readers.source import Problem
from rulebooks.definition import DISCLAIMER
from rulebooks.judging import Verdict
from rulebooks.measures import in_words, per
from rulebooks.money import Currency
from rulebooks.price_wording import terms_as_fields, terms_as_text
from rulebooks.prices import PriceTerms
from rulebooks.routing import needs_price_decision
from rulebooks.terms import EXCEPTIONS, STAMP_FIELDS, Route, Scope, Status, Surface

from .printing import aligned, csv_lines, inert, printable, problem_lines

_FIGURES = ("Was", "Batch", "Shelf", "Till", "Web", "Gap", "Overcharge")
_TERMS = tuple(f"{surface}_terms" for surface in Surface)
_JUDGED = (
    "promotion_scope", "promotion_price", "divergence", "worst_gap_minor", "surfaces_at_issue", "propagation",
    "overcharge_minor", "advisory", "flags", "reason",
)  # fmt: skip


def problems_json(problems: Iterable[Problem]) -> list[dict[str, Any]]:
    return [{"file": problem.file, "line": problem.line, "message": problem.message} for problem in problems]


def report_json(report: Report) -> dict[str, Any]:
    """Its `items` are an iterator, since they take several times the room of all that they are made from."""
    batch, summary = report.batch, report.summary
    return {
        "batch_ref": batch and batch.reference,
        "effective_from": batch.effective_from.isoformat() if batch and batch.effective_from else None,
        "rulebook_id": report.rulebook_id,
        "rulebook_version": report.rulebook_version,
        "batch_note": report.note,
        "currency": report.currency.code or None,
        "route": summary.route,
        "needs_price_decision": needs_price_decision(summary.route),
        "counts": summary.counts,
        "advisories": summary.advisories,
        "unread_rows": report.unread_rows,
        "unconfirmed_tags": summary.unconfirmed_tags,
        "cleared_on_unconfirmed_tags": summary.cleared_on_unconfirmed_tags,
        "coverage": report.comparison.coverage._asdict(),
        "offers_unchecked": len(report.comparison.with_unchecked_offers),
        "other_items_that_disagree": report.others_that_disagree,
        "files": {"batch": batch and batch.file, **report.files},
        "problems": problems_json(report.problems),
        "items": _items(report, terms_as_fields),
    }


def report_csv(report: Report) -> Iterator[str]:
    header = [*_own_fields(report).columns, *_JUDGED, "batch_unit", *_TERMS]
    return csv_lines(chain([header], (map(inert, item.values()) for item in _items(report, terms_as_text))))


def _items(report: Report, show_terms: Callable[[PriceTerms, Currency], object]) -> Iterator[dict[str, Any]]:
    no_terms = dict.fromkeys(("batch_unit", *_TERMS))
    judged = {twin: _judged(verdict, report.currency) | no_terms for twin, verdict in report.verdicts.items()}
    own, stated = _own_fields(report), report.rows.select("twin", "batch_unit", *_TERMS)
    names = own.columns
    for values, (twin, unit, *terms) in zip(own.iter_rows(), stated.iter_rows(), strict=True):
        item = dict(zip(names, values, strict=True), **judged[twin])
        if unit or any(terms):
            shown = (each and show_terms(PriceTerms(**each), report.currency) for each in terms)
            item.update(zip(_TERMS, shown, strict=True), batch_unit=in_words(unit) if unit else None)
        yield item


def _own_fields(report: Report) -> pl.DataFrame:
    def price(name: str) -> pl.Expr:
        spelled = {amount: report.currency.format(amount) for amount in report.rows[name].drop_nulls().unique()}
        return pl.col(name).replace_strict(spelled, default=None, return_dtype=pl.String)

    on_surfaces = (
        column
        for s, stamp_field in STAMP_FIELDS.items()
        for column in (
            price(f"{s}_price"),
            pl.col(f"{s}_stamp").cast(pl.String).alias(stamp_field),
            f"{s}_line",
            f"{s}_printed",
        )
    )
    named = pl.col("code").alias("item_ref"), pl.col("description").replace("", None)
    return report.rows.select(*named, price("previous_price"), price("batch_price"), "batch_line", *on_surfaces)


def _judged(verdict: Verdict, currency: Currency) -> dict[str, Any]:
    promotion = verdict.promotion
    special = {
        "promotion_scope": promotion.scope if promotion else Scope.NONE,
        "promotion_price": currency.format(promotion.price) if promotion else None,
        "divergence": verdict.status,
    }
    return {name: special[name] if name in special else getattr(verdict, name) for name in _JUDGED}


def report_lines(report: Report) -> Iterator[str]:
    batch, summary, coverage = report.batch, report.summary, report.comparison.coverage
    if batch:
        effective = f", effective {batch.effective_from}" if batch.effective_from else ""
        yield printable(f"Batch {batch.reference or batch.file}{effective}")
    else:
        yield f"No batch: {coverage.compared:,} of {coverage.items:,} items compared"
    yield f"Route: {summary.route}" + (f" ({summary.route.label.lower()})" if summary.route is not Route.CLEAR else "")
    counts = ", ".join(f"{count:,} {status.label.lower()}" for status, count in summary.counts.items() if count)
    yield f"Items: {len(report.rows):,}" + f" ({counts})" * bool(counts)
    yield f"Cleared on unconfirmed tags: {summary.cleared_on_unconfirmed_tags:,}"
    if report.unread_rows:
        yield f"Lines of the batch that could not be checked: {report.unread_rows:,}"
    if unchecked := len(report.comparison.with_unchecked_offers):
        yield f"Items with an offer that could not be checked: {unchecked:,}"
    if others := report.others_that_disagree:
        yield f"Items outside the batch that disagree: {others:,}. Leave out --batch to list them."
    if report.note:
        yield printable(f"Note: {report.note}")

    listed = report.listed
    if not batch:
        listed.sort(
            key=lambda each: (-max(each.verdict.overcharge_minor or 0, 0), -(each.verdict.worst_gap_minor or 0))
        )
    lists = {
        "Exceptions": [each for each in listed if each.verdict.status in EXCEPTIONS],
        "Records to open": [each for each in listed if each.verdict.status is Status.NOT_DETERMINABLE],
        "Advisories": [each for each in listed if each.verdict.advisory],
    }
    figures = _FIGURES if batch else _FIGURES[2:]
    for title, outcomes in lists.items():
        yield f"\n{title} ({len(outcomes):,})"
        if outcomes:
            rows = (_row(outcome, report.currency) for outcome in outcomes)
            yield from aligned(("Item", "Description", *figures, "Reason"), rows, figures=figures)
    yield from problem_lines(report.problems)
    yield "\n* marks a surface at issue. Gap and overcharge are in minor units."
    yield f"Judged by {report.rulebook_id} version {report.rulebook_version}. {DISCLAIMER}"


def _row(outcome: Outcome, currency: Currency) -> list[object]:
    facts, verdict = outcome.facts, outcome.verdict

    def shown(price: int | None, unit: str) -> str:
        return "-" if price is None else currency.format(price) + per(unit)

    prices = {surface: shown(getattr(facts, surface), facts.terms_on(surface).unit) for surface in Surface}
    return [
        outcome.code,
        outcome.description[:36],
        *((currency.format(facts.previous), shown(facts.batch, facts.batch_unit)) if outcome.batch else ()),
        *("*" * (surface in verdict.surfaces_at_issue) + price for surface, price in prices.items()),
        verdict.worst_gap_minor,
        verdict.overcharge_minor,
        verdict.reason,
    ]
