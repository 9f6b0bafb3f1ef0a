"""Score a reader's answers against labels.

Every grader runs over the labels, so a record or an item that the reader left out is wrong, never skipped.
Two things are not measured: a field with no label, and a field that the reader gave nowhere in the whole run.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rulebooks.terms import CLEARED, EXCEPTIONS, GATES, Route, Status, Surface

from .labels import BATCH_CELLS, ITEM_CELLS, Answer, Case

NO_ANSWER = "no_answer"
# By the keys of `Grades.scores`. In each, more right is better.
GRADERS = {
    "cells": "Exact cells",
    "status": "Six-way status",
    "gap": "Worst gap",
    "shelf_only_caught": "Shelf-only failures caught",
    "no_false_alarm": "Cleared items with no false alarm",
    "route": "Batch route",
}
_BATCH_FIELDS = (*BATCH_CELLS, "route")
_ITEM_FIELDS = (*ITEM_CELLS, "divergence", "worst_gap_minor")
_STATUSES = [status.value for status in GATES]


@dataclass(frozen=True)
class Score:
    right: int
    out_of: int


@dataclass(frozen=True)
class Mistake:
    case: str
    # None for a field of the batch.
    item_ref: str | None
    field: str
    labelled: Any
    answered: Any
    # Tells a field that was left out from one answered with null.
    left_out: bool


@dataclass(frozen=True)
class Grades:
    """None, for a score or a count, is not measured."""

    scores: dict[str, Score | None]
    cells_by_field: dict[str, Score | None]
    # The labelled status, then the answered one or NO_ANSWER.
    confusion: dict[str, dict[str, int]] | None
    # The worst faults: something needs attention, and the answer says that it does not.
    falsely_cleared: int | None
    falsely_cleared_batches: int | None
    # Put on the exception list though labelled as cleared, and though labelled not determinable.
    false_alarms: int | None
    misrouted_not_determinable: int | None
    # Answered as not determinable though the label has a verdict.
    needlessly_opened: int | None
    records: int
    items: int
    unanswered_records: int
    unanswered_items: int
    # Rows for an item that the labels do not list, and second rows for one that they do.
    invented_items: int
    mistakes: list[Mistake]


class _Pair(NamedTuple):
    """The label of one batch or item, and each row that the reader gave for it."""

    case: str
    item_ref: str | None
    label: Mapping[str, Any]
    rows: Sequence[Mapping[str, Any]]

    def answered(self, field: str) -> Any:
        return self.rows[0].get(field) if self.rows else None

    def gives(self, field: str) -> bool:
        return bool(self.rows) and field in self.rows[0]

    def agrees(self, field: str) -> bool:
        return self.gives(field) and self.answered(field) == self.label[field]


def grade(cases: Sequence[Case], answers: Mapping[str, Answer | None]) -> Grades:
    """`answers` go by the case's name. A record that was refused is absent, or None."""
    batches = [_Pair(case.name, None, case.labels, [a] if (a := answers.get(case.name)) else []) for case in cases]
    items = [item for batch in batches for item in _items(batch)]
    measured = {field: _measured(batches, field) for field in _BATCH_FIELDS}
    measured |= {field: _measured(items, field) for field in _ITEM_FIELDS}

    def exact(*fields: str) -> Score | None:
        return _score(pair.agrees(field) for field in fields for pair in measured[field])

    judged = measured["divergence"]
    cleared = _labelled_as(judged, CLEARED)
    undeterminable = _labelled_as(judged, {Status.NOT_DETERMINABLE})
    exceptions = _labelled_as(judged, EXCEPTIONS)
    shelf_only = [pair for pair in exceptions if pair.label.get("surfaces_at_issue") == [Surface.SHELF]]
    return Grades(
        scores={
            "cells": exact(*BATCH_CELLS, *ITEM_CELLS),
            "status": exact("divergence"),
            "gap": exact("worst_gap_minor"),
            "shelf_only_caught": _score(_status(pair) in EXCEPTIONS for pair in shelf_only),
            "no_false_alarm": _score(_status(pair) not in {*EXCEPTIONS, NO_ANSWER} for pair in cleared),
            "route": exact("route"),
        },
        cells_by_field={field: exact(field) for field in (*BATCH_CELLS, *ITEM_CELLS)},
        confusion=_confusion(judged) if judged else None,
        falsely_cleared=_count(map(_cleared_in_any_row, exceptions + undeterminable)),
        falsely_cleared_batches=_count(
            pair.answered("route") == Route.CLEAR for pair in measured["route"] if pair.label["route"] != Route.CLEAR
        ),
        false_alarms=_count(_status(pair) in EXCEPTIONS for pair in cleared),
        misrouted_not_determinable=_count(_status(pair) in EXCEPTIONS for pair in undeterminable),
        needlessly_opened=_count(_status(pair) == Status.NOT_DETERMINABLE for pair in cleared + exceptions),
        records=len(batches),
        items=len(items),
        unanswered_records=sum(not batch.rows for batch in batches),
        unanswered_items=sum(not item.rows for item in items),
        invented_items=sum(map(_invented, batches)),
        mistakes=[
            Mistake(pair.case, pair.item_ref, field, pair.label[field], pair.answered(field), not pair.gives(field))
            for field, pairs in measured.items()
            for pair in pairs
            if not pair.agrees(field)
        ],
    )


def _items(batch: _Pair) -> Iterator[_Pair]:
    rows: dict[str, list[Mapping[str, Any]]] = {}
    for row in batch.answered("items") or ():
        rows.setdefault(row.get("item_ref"), []).append(row)
    for label in batch.label.get("items", ()):
        yield _Pair(batch.case, label["item_ref"], label, rows.get(label["item_ref"], ()))


def _invented(batch: _Pair) -> int:
    """Labels that list no items say nothing about which there are."""
    if "items" not in batch.label:
        return 0
    return len(batch.answered("items") or ()) - sum(bool(item.rows) for item in _items(batch))


def _measured(pairs: list[_Pair], field: str) -> list[_Pair]:
    """A reader that answered nothing has not shown that it lacks the field, so it is measured, and wrong."""
    answered = [pair for pair in pairs if pair.rows]
    if answered and not any(pair.gives(field) for pair in answered):
        return []
    return [pair for pair in pairs if field in pair.label]


def _labelled_as(pairs: list[_Pair], statuses: Collection[Status]) -> list[_Pair]:
    return [pair for pair in pairs if pair.label["divergence"] in statuses]


def _status(pair: _Pair) -> str:
    status = pair.answered("divergence")
    return str(status) if status in _STATUSES else NO_ANSWER


def _cleared_in_any_row(pair: _Pair) -> bool:
    return any(row.get("divergence") in CLEARED for row in pair.rows)


def _confusion(judged: list[_Pair]) -> dict[str, dict[str, int]]:
    matrix = {labelled: dict.fromkeys([*_STATUSES, NO_ANSWER], 0) for labelled in _STATUSES}
    for pair in judged:
        matrix[pair.label["divergence"]][_status(pair)] += 1
    return matrix


def _score(outcomes: Iterable[bool]) -> Score | None:
    listed = list(outcomes)
    return Score(sum(listed), len(listed)) if listed else None


def _count(faults: Iterable[bool]) -> int | None:
    """With nothing that could have shown the fault, a zero would claim too much."""
    listed = list(faults)
    return sum(listed) if listed else None
