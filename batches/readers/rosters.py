"""A batch's own list of items."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from rulebooks.money import Money
from rulebooks.terms import Flag

from . import limits
from .body import Line
from .codes import tidy_code
from .prices import is_blank
from .source import Problem, Refusal, quoted
from .table import Table, Unusable, code_in, description_in


class RosterItem(NamedTuple):
    item_ref: str
    description: str
    previous_price: Money | None
    batch_price: Money | None
    line: int
    previous_printed: str = ""
    batch_printed: str = ""
    spoiled: bool = False
    conflicting: bool = False
    # Any of READING_MARKS.
    marks: tuple[Flag, ...] = ()


@dataclass
class Roster:
    file: str
    reference: str | None = None
    effective_from: date | None = None
    key: str = "text"
    items: list[RosterItem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # Lines that look like price changes but name no item. They keep the batch from being clear.
    unread_rows: int = 0

    def report(self, line: int, message: str) -> None:
        self.problems.append(Problem(self.file, line, message))

    def merge_repeats(self, identity: Callable[[str, str], str]) -> None:
        """Leave one item for each identity of a code and key. Where its lines disagree, no line wins."""
        groups: dict[str, list[RosterItem]] = {}
        for item in self.items:
            groups.setdefault(identity(item.item_ref, self.key), []).append(item)
        self.items = [rows[0] if len(rows) == 1 else self._merged(rows) for rows in groups.values()]

    def _merged(self, rows: list[RosterItem]) -> RosterItem:
        new = {row.batch_price: row for row in reversed(rows) if row.batch_price is not None}
        old = {row.previous_price: row for row in reversed(rows) if row.previous_price is not None}
        item = next((row for row in rows if row.spoiled), None) or next(iter(new.values()), rows[0])
        if len(old) > 1:
            self._report_all(rows, "previous prices")
            item = item._replace(previous_price=None, previous_printed="")
        elif old:
            [row] = old.values()
            item = item._replace(previous_price=row.previous_price, previous_printed=row.previous_printed)
        if len(new) > 1:
            self._report_all(rows, "batch prices")
            item = item._replace(batch_price=None, batch_printed="", spoiled=True, conflicting=True)
        return item._replace(item_ref=rows[0].item_ref, marks=tuple(f for f in Flag if any(f in r.marks for r in rows)))

    def _report_all(self, rows: list[RosterItem], what: str) -> None:
        where = ", ".join(str(row.line) for row in rows[:5])
        for row in rows:
            self.report(row.line, f"{quoted(row.item_ref)} has different {what} on lines {where}, so none is used.")


def read_rosters(table: Table, currency_code: str) -> list[Roster]:
    """One roster for each reference and effective day in the table. A blank continues the row above."""
    rosters: dict[tuple[str | None, date | None], Roster] = {}
    for line, reference, effective in _with_headings(table):
        if (reference, effective) not in rosters:
            rosters[reference, effective] = Roster(table.name, reference, effective, table.key)
        _add_row(rosters[reference, effective], table, line, currency_code)
    return list(rosters.values())


def combined(table: Table, rosters: list[Roster]) -> Roster:
    """All of a table's rosters as one, in the file's order."""
    references = dict.fromkeys(roster.reference for roster in rosters if roster.reference)
    return Roster(
        table.name,
        ", ".join(references) or None,
        min((roster.effective_from for roster in rosters if roster.effective_from), default=None),
        table.key,
        sorted((item for roster in rosters for item in roster.items), key=lambda item: item.line),
        [*table.problems, *(problem for roster in rosters for problem in roster.problems)],
        len(table.problems) + sum(roster.unread_rows for roster in rosters),
    )


def require_items(roster: Roster) -> None:
    if not roster.items:
        cause = f" {roster.problems[0].message}" if roster.problems else ""
        line = roster.problems[0].line if roster.problems else None
        raise Refusal(
            roster.file, f"The batch has no items, so there is nothing to check.{cause} Export it again.", line
        )


def _with_headings(table: Table) -> Iterable[tuple[Line, str | None, date | None]]:
    reference_at, effective_at = table.index("batch_ref"), table.index("effective_from")

    def reference_of(line: Line) -> str | None:
        return None if line.fault else description_in(line.cells[reference_at])[: limits.CODE_CHARACTERS] or None

    def effective_of(line: Line) -> date | None:
        try:
            text = line.cells[effective_at]
            return table.day("effective_from", text) if text and not line.fault else None
        except Unusable as error:
            raise Refusal(table.name, f"{error} Correct it: it decides when the batch is due.", line.number) from None

    reference = next(filter(None, map(reference_of, table.lines)), None)
    effective = next(filter(None, map(effective_of, table.lines)), None)
    for line in table.lines:
        reference, effective = reference_of(line) or reference, effective_of(line) or effective
        yield line, reference, effective


def _add_row(roster: Roster, table: Table, line: Line, currency_code: str) -> None:
    code, new, old, description, *_ = line.cells
    code = tidy_code(code)
    if not code:
        if not (is_blank(new) and is_blank(old)):
            roster.unread_rows += 1
            roster.report(line.number, "The row has a price but no item code, so it cannot be checked.")
        return

    previous_price = batch_price = None
    spoiled = False
    try:
        code_in(code)
        if line.fault:
            raise Unusable(line.fault)
        batch_price = table.price("batch_price", new, currency_code)
    except Unusable as error:
        roster.report(line.number, str(error))
        code, spoiled = description_in(code)[: limits.CODE_CHARACTERS], True
    if line.fault:
        new = old = description = ""
    try:
        previous_price = table.price("previous_price", old, currency_code)
    except Unusable as error:
        roster.report(line.number, str(error))
    printed = old.strip()[:60], new.strip()[:60]
    roster.items.append(
        RosterItem(code, description_in(description), previous_price, batch_price, line.number, *printed, spoiled)
    )
