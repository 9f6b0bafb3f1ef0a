"""A standalone check as JSON, and for people."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from itertools import chain, repeat
from json.encoder import encode_basestring_ascii
from operator import add, not_
from typing import Any, Generic, TypeVar

from batches.domain.reconcile import CheckedItem, Report
from batches.lib.columns import picked, where
from batches.readers.source import Problem
from rulebooks.definition import DISCLAIMER
from rulebooks.gates import Verdict
from rulebooks.money import Currency, Money
from rulebooks.routing import needs_price_decision
from rulebooks.terms import EXCEPTIONS, STAMP_FIELDS, Route, Scope, Status, Surface

from .printing import aligned, inert, inert_all, printable, problem_lines

T = TypeVar("T")
_AT_ONCE = 1000
_TEXTS = ("item_ref", "description", *(f"{surface}_printed" for surface in Surface))
_FIGURES = ("Was", "Batch", "Shelf", "Till", "Web", "Gap", "Overcharge")


def problems_json(problems: Iterable[Problem]) -> list[dict[str, Any]]:
    return [{"file": problem.file, "line": problem.line, "message": problem.message} for problem in problems]


def json_text(report: Report, **more: object) -> Iterator[str]:
    """In pieces, since a large batch's JSON is several times the size of all that it is made from."""
    yield json.dumps(_head(report) | more).removesuffix("}") + ', "items": ['
    spellings = _Remembered(lambda value: json.dumps(_plain(value, report.currency)))
    judged = _ByVerdict(lambda verdict: f", {json.dumps(_judged(verdict, report.currency))[1:]}")
    for number, (own, verdicts) in enumerate(_slices(report)):
        columns: list[Iterable[str]] = []
        for name, column in own.items():
            columns += repeat(f', "{name}": ' if columns else f', {{"{name}": '), _json(name, column, spellings)
        text = "".join(chain.from_iterable(zip(*columns, judged.of(verdicts), strict=False)))
        yield text if number else text.removeprefix(", ")
    yield "]}"


def csv_text(report: Report) -> Iterator[str]:
    spellings = _Remembered(lambda value: _plain(value, report.currency))
    judged = _ByVerdict(lambda verdict: tuple(map(inert, _judged(verdict, report.currency).values())))
    for number, (own, verdicts) in enumerate(_slices(report)):
        buffer = io.StringIO()
        writer = csv.writer(buffer)
        if not number:
            writer.writerow([*own, *_judged(verdicts[0], report.currency)])
        columns = [
            inert_all(column) if name in _TEXTS else column if name.endswith("_line") else picked(spellings, column)
            for name, column in own.items()
        ]
        writer.writerows(map(add, zip(*columns, strict=True), judged.of(verdicts)))
        yield buffer.getvalue()


def _head(report: Report) -> dict[str, Any]:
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
    }


def _slices(report: Report) -> Iterator[tuple[dict[str, list[Any]], list[Verdict]]]:
    """For some items at a time: the fields that are each item's own, by column, and their verdicts."""
    for start in range(0, len(report.verdicts), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        refs, descriptions, previous, batch, lines, *_ = zip(*report.roster.items[part], strict=True)
        own: dict[str, list[Any]] = {
            "item_ref": list(refs),
            "description": [description or None for description in descriptions],
            "previous_price": list(previous),
            "batch_price": list(batch),
            "batch_line": list(lines),
        }
        for surface, stamp_field in STAMP_FIELDS.items():
            found = report.found.get(surface)
            names = (f"{surface}_price", stamp_field, f"{surface}_line", f"{surface}_printed")
            if found is None:
                own |= dict.fromkeys(names, [None] * len(refs))
                continue
            numbers: list[int | None] = list(found.lines[part])
            printed: list[str | None] = list(found.printed[part])
            for at in where(map(not_, numbers)):
                numbers[at] = printed[at] = None
            own |= dict(zip(names, (found.prices[part], found.stamps[part], numbers, printed), strict=True))
        yield own, report.verdicts[part]


def _plain(value: Money | date | str | None, currency: Currency) -> str | None:
    if isinstance(value, int):
        return currency.format(value)
    return value.isoformat() if isinstance(value, date) else value


def _json(name: str, column: list[Any], spellings: Mapping[Any, str]) -> list[str]:
    if name.endswith("_line"):
        return [str(line) if line else "null" for line in column]
    if name in ("item_ref", "description"):
        return [encode_basestring_ascii(text) if text else "null" for text in column]
    return picked(spellings, column)


class _Remembered(dict[Any, T]):
    """For the fields that have few values: each is spelled when it is first looked up."""

    def __init__(self, spell: Callable[[Any], T]) -> None:
        self.spell = spell

    def __missing__(self, value: Any) -> T:
        return self.setdefault(value, self.spell(value))


class _ByVerdict(Generic[T]):
    """Many items share one verdict, and its identity is quicker to look up than its fields."""

    def __init__(self, work: Callable[[Verdict], T]) -> None:
        self.work = work
        self.answers: dict[int, T] = {}

    def of(self, verdicts: list[Verdict]) -> list[T]:
        keys = list(map(id, verdicts))
        for at in where(map(not_, map(self.answers.__contains__, keys))):
            if keys[at] not in self.answers:
                self.answers[keys[at]] = self.work(verdicts[at])
        return picked(self.answers, keys)


def _judged(verdict: Verdict, currency: Currency) -> dict[str, Any]:
    return {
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
    yield f"Items: {len(report.verdicts):,} ({counts})"
    yield f"Cleared on unconfirmed tags: {summary.cleared_on_unconfirmed_tags:,}"
    if roster.unread_rows:
        yield f"Lines of the batch that could not be checked: {roster.unread_rows:,}"
    if report.note:
        yield printable(f"Note: {report.note}")

    gated = [report.item(at) for at in report.facts if report.verdicts[at].listed]
    lists = {
        "Exceptions": [c for c in gated if c.verdict.status in EXCEPTIONS],
        "Records to open": [c for c in gated if c.verdict.status is Status.NOT_DETERMINABLE],
        "Advisories": [c for c in gated if c.verdict.advisory],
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
