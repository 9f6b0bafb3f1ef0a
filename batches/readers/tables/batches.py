"""A batch's own list of items."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from itertools import chain, repeat
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from batches.lib.columns import each_once
from batches.readers import limits
from batches.readers.source import Problem, Refusal, quoted
from batches.readers.values.codes import tidy_code
from batches.readers.values.prices import is_blank
from rulebooks.money import Money
from rulebooks.terms import Flag

from .lines import Line
from .table import Table, Unusable, code_in, description_in, descriptions_in, read_all


class ParsedItem(NamedTuple):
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
class ParsedBatch:
    file: str
    reference: str | None = None
    effective_from: date | None = None
    key: str = "text"
    items: list[ParsedItem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # Lines that look like price changes but name no item. They keep the batch from being clear.
    unread_rows: int = 0

    def report(self, line: int, message: str) -> None:
        self.problems.append(Problem(self.file, line, message))

    def column(self, name: str) -> list[Any]:
        return list(map(itemgetter(ParsedItem._fields.index(name)), self.items))

    def merge_repeats(self, identities: Callable[[list[str], str], list[str]]) -> None:
        """Leave one item for each identity that its codes and key have. Where its lines disagree, no line wins."""
        meant = identities(self.column("item_ref"), self.key)
        if len(set(meant)) == len(meant):
            return
        groups: dict[str, list[ParsedItem]] = {}
        for identity, item in zip(meant, self.items, strict=True):
            groups.setdefault(identity, []).append(item)
        self.items = [rows[0] if len(rows) == 1 else self._merged(rows) for rows in groups.values()]

    def _merged(self, rows: list[ParsedItem]) -> ParsedItem:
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

    def _report_all(self, rows: list[ParsedItem], what: str) -> None:
        where = ", ".join(str(row.line) for row in rows[:5])
        for row in rows:
            self.report(row.line, f"{quoted(row.item_ref)} has different {what} on lines {where}, so none is used.")


def read_batches(table: Table, currency_code: str) -> list[ParsedBatch]:
    """One roster for each reference and effective day in the table. A blank continues the row above."""
    rosters = []
    for (reference, effective), positions in _groups(table).items():
        lines = table.lines if len(positions) == len(table.lines) else table.lines.take(positions)
        rosters.append(ParsedBatch(table.name, reference, effective, table.key))
        _add_rows(rosters[-1], replace(table, lines=lines), currency_code)
    return rosters


def combined(table: Table, rosters: list[ParsedBatch]) -> ParsedBatch:
    """All of a table's rosters as one, in the file's order."""
    references = dict.fromkeys(roster.reference for roster in rosters if roster.reference)
    return ParsedBatch(
        table.name,
        ", ".join(references) or None,
        min((roster.effective_from for roster in rosters if roster.effective_from), default=None),
        table.key,
        sorted(chain.from_iterable(roster.items for roster in rosters), key=attrgetter("line")),
        [*table.problems, *(problem for roster in rosters for problem in roster.problems)],
        len(table.problems) + sum(roster.unread_rows for roster in rosters),
    )


def require_items(roster: ParsedBatch) -> None:
    if not roster.items:
        cause = f" {roster.problems[0].message}" if roster.problems else ""
        line = roster.problems[0].line if roster.problems else None
        raise Refusal(
            roster.file, f"The batch has no items, so there is nothing to check.{cause} Export it again.", line
        )


def _groups(table: Table) -> dict[tuple[str | None, date | None], Sequence[int]]:
    """The positions of the rows under each reference and day."""
    varies = any(len(set(table.column(name))) > 1 for name in ("batch_ref", "effective_from") if name in table.headers)
    if not (varies or table.lines.faults):
        first = replace(table, lines=table.lines.take(range(len(table.lines))[:1]))
        return {(reference, day): range(len(table.lines)) for _, reference, day in _with_headings(first)}
    groups: dict[tuple[str | None, date | None], list[int]] = {}
    for at, (_, reference, day) in enumerate(_with_headings(table)):
        groups.setdefault((reference, day), []).append(at)
    return dict(groups)


def _add_rows(roster: ParsedBatch, table: Table, currency_code: str) -> None:
    """Each distinct price is read once. Rows with anything to report are then read one by one."""
    careful, lines = set(table.unusual), table.lines
    old, new = (table.column(name) for name in ("previous_price", "batch_price"))
    columns = (
        lines.column(0),
        descriptions_in(table.column("description")),
        read_all(lambda text: table.price("previous_price", text, currency_code), old, None, careful),
        read_all(lambda text: table.price("batch_price", text, currency_code), new, None, careful),
        lines.numbers,
        each_once(_as_printed, old),
        each_once(_as_printed, new),
        *(repeat(default) for default in (False, False, ())),
    )
    # Not through the class, whose own constructor is written in Python and takes several times as long.
    items: list[ParsedItem | None] = list(map(partial(tuple.__new__, ParsedItem), zip(*columns, strict=False)))
    for at in sorted(careful):
        items[at] = _item(roster, table, lines[at], currency_code)
    roster.items = list(filter(None, items))


def _as_printed(text: str) -> str:
    return text.strip()[:60]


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


def _item(roster: ParsedBatch, table: Table, line: Line, currency_code: str) -> ParsedItem | None:
    code, new, old, description, *_ = line.cells
    code = tidy_code(code)
    if not code:
        if not (is_blank(new) and is_blank(old)):
            roster.unread_rows += 1
            roster.report(line.number, "The row has a price but no item code, so it cannot be checked.")
        return None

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
    printed = _as_printed(old), _as_printed(new)
    return ParsedItem(code, description_in(description), previous_price, batch_price, line.number, *printed, spoiled)
