"""A file's mapped cells, as printed. Columns that are not mapped go no further than this."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Self

from batches.lib.columns import each_once, where
from batches.readers import limits
from batches.readers.formats.text import fold
from batches.readers.profiles import Profile
from batches.readers.roles import FIELDS, FieldKind, Role
from batches.readers.source import Problem, Refusal, Source, quoted
from batches.readers.values.codes import NotACode, check_code, tidy_code
from batches.readers.values.dates import NotADate, UnclearDate, date_order, interval_ends, parse_date
from batches.readers.values.prices import NotAPrice, decimal_mark, has_unclear_comma, parse_price
from rulebooks.money import Money

from .body import has_too_many_rows, read_body
from .layout import Layout, find_layout
from .lines import Line, Lines

_DATE_HEADER = re.compile(r"date|datum|until|expir|valid|end$|^end|^bis$")


class Unusable(ValueError):
    """A cell that cannot be used. The message is a whole sentence."""

    # The cell, where a row has several that could be meant.
    printed = ""


@dataclass
class Table:
    name: str
    role: Role
    key: str
    lines: Lines
    headers: dict[str, str]
    detected: dict[str, Any]
    problems: list[Problem]
    decimals: dict[str, str] = field(default_factory=dict)
    date_orders: dict[str, str | None] = field(default_factory=dict)

    def index(self, name: str) -> int:
        return [wanted.name for wanted in FIELDS[self.role]].index(name)

    def column(self, name: str) -> list[str]:
        return self.lines.column(self.index(name))

    @property
    def unusual(self) -> Sequence[int]:
        """The positions of the rows that cannot be read by column."""
        if self.detected["format"] != "csv":
            # The number 1.995 and the text "1.995" are equal, and need not be the same price.
            for column in map(self.column, self.decimals):
                if len(set(column)) < len(set(zip(column, map(type, column), strict=True))):
                    return range(len(self.lines))
        return self.lines.unusual

    def named(self, line: Line) -> dict[str, str]:
        return {wanted.name: cell for wanted, cell in zip(FIELDS[self.role], line.cells, strict=True)}

    def price(self, name: str, text: str, currency_code: str) -> Money | None:
        try:
            return parse_price(text, self.decimals[name], currency_code)
        except NotAPrice as error:
            raise Unusable(f"The {name.replace('_', ' ')} {quoted(text)} {error}.") from None

    def day(self, name: str, text: str) -> date | None:
        try:
            return parse_date(_date_text(name, text), self.date_orders[name])
        except NotADate as error:
            raise Unusable(f"{quoted(text)} in {name} {error}.") from None

    def by_store(self) -> dict[str, Self]:
        """The rows of each store, with those that name none, or all, under ""."""
        if "store" not in self.headers:
            return {"": replace(self, problems=[])}
        groups = defaultdict(list)
        for at, store in enumerate(each_once(_store_in, self.column("store"))):
            groups[store].append(at)
        if len(groups) == 1:
            return {store: replace(self, problems=[]) for store in groups}
        return {store: replace(self, lines=self.lines.take(rows), problems=[]) for store, rows in groups.items()}


def _store_in(text: str) -> str:
    store = tidy_code(text)
    return "" if store.lower() in ("all", "*") else store


def code_in(text: str) -> str:
    """A cell's item code, or "" for a blank."""
    code = tidy_code(text)
    try:
        check_code(code)
    except NotACode as error:
        raise Unusable(f"{quoted(code)} {error}.") from None
    return code


def description_in(text: str) -> str:
    return " ".join(text[: 4 * limits.DESCRIPTION_CHARACTERS].split())[: limits.DESCRIPTION_CHARACTERS]


def descriptions_in(texts: list[str]) -> list[str]:
    joined = f" {' '.join(texts)} "
    tidy = (
        joined.isprintable() and "  " not in joined and max(map(len, texts), default=0) <= limits.DESCRIPTION_CHARACTERS
    )
    return texts if tidy or not any(texts) else list(map(description_in, texts))


def read_all(read: Callable[[Any], Any], column: Sequence[Any], blank: Any, careful: set[int]) -> list[Any]:
    """Positions that cannot be read get `blank`, and are added to `careful`."""
    unusable = set()

    def answer(value: Any) -> Any:
        try:
            return read(value)
        except Unusable:
            unusable.add(value)
            return blank

    answers = each_once(answer, column)
    if unusable:
        careful.update(where(map(unusable.__contains__, column)))
    return answers


def read_table(source: Source, role: Role, profile: Profile) -> Table:
    layout = find_layout(source, role, profile)
    too_many = source.data.count(b"\n") > limits.ROWS and has_too_many_rows(layout, role)
    if too_many or (lines := read_body(layout, role)) is None:
        raise limits.too_many_rows(source.name)
    headers = {name: layout.headers[at].strip() or f"Column {at + 1}" for name, at in layout.match.positions.items()}
    detected = layout.grid.detected | {"header_line": layout.line or None, "columns": headers, "key": profile.key}
    table = Table(source.name, role, profile.key, lines, headers, detected, list(layout.grid.problems))
    _report_unread_dates(table, layout, profile)
    _settle_decimals(table, profile)
    _settle_date_orders(table, profile)
    return table


def _report_unread_dates(table: Table, layout: Layout, profile: Profile) -> None:
    """A promotion whose last day goes unread would authorise its price for ever."""
    if table.role is Role.PROMOTIONS and "ends_on" not in table.headers and "ends_on" not in profile.columns:
        unread = [h for h in layout.headers if h.strip() not in table.headers.values() and _DATE_HEADER.search(fold(h))]
        if unread:
            message = (
                f"{quoted(unread[0])} is not read, so no promotion here ends. If it is the last day, map it as ends_on."
            )
            table.problems.append(Problem(table.name, layout.line or None, message))


def _distinct(table: Table, kind: FieldKind) -> dict[str, set[str]]:
    lines = table.lines.only(lambda line: not line.fault) if table.lines.faults else table.lines
    fields = enumerate(FIELDS[table.role])
    return {wanted.name: set(lines.columns[at] or ()) for at, wanted in fields if wanted.kind is kind}


def _settle_decimals(table: Table, profile: Profile) -> None:
    """A column's own values decide its mark, then the file's other price columns."""
    columns = _distinct(table, FieldKind.PRICE)
    marks = {name: profile.decimal or decimal_mark(texts) for name, texts in columns.items()}
    shared = next(filter(None, marks.values()), None)
    for name, texts in columns.items():
        mark = marks[name] or shared
        if mark is None and (unclear := set(filter(has_unclear_comma, texts))):
            advice = 'Set decimal = "," or "." in a profile.'
            raise _unclear(table, name, unclear, f"could have a decimal comma or a thousands comma. {advice}")
        table.decimals[name] = mark or "."
    if columns:
        table.detected["decimal"] = shared or "."


def _settle_date_orders(table: Table, profile: Profile) -> None:
    columns = _distinct(table, FieldKind.DATE)
    orders = {name: profile.date_order or date_order(texts) for name, texts in columns.items()}
    proven = set(filter(None, orders.values()))
    shared = table.detected["date_order"] = proven.pop() if len(proven) == 1 else None
    for name, texts in columns.items():
        table.date_orders[name] = orders[name] or shared
        if table.date_orders[name] is None and name != "stamped_on" and any(map(_is_unclear, texts)):
            deciding = replace(table, lines=table.lines.only(lambda line: _dates_decide(table, line)))
            if unclear := set(filter(_is_unclear, _distinct(deciding, FieldKind.DATE)[name])):
                advice = 'Set date_order = "dmy" or "mdy" in a profile.'
                raise _unclear(deciding, name, unclear, f"could be day first or month first. {advice}")


def _dates_decide(table: Table, line: Line) -> bool:
    cells = table.named(line)
    if "sale_price" in cells:
        return table.role is not Role.SHELF and bool(re.search("[1-9]", cells["sale_price"]))
    return fold(cells.get("scope", "")) != "none"


def _date_text(name: str, text: str) -> str:
    return interval_ends(text)[name == "sale_to"] if name in ("sale_from", "sale_to") else text


def _is_unclear(text: str) -> bool:
    try:
        parse_date(text)
    except NotADate as error:
        return isinstance(error, UnclearDate)
    return False


def _unclear(table: Table, name: str, texts: set[str], doubt: str) -> Refusal:
    at = table.index(name)
    line = next(line for line in table.lines if line.cells[at] in texts)
    return Refusal(table.name, f"{quoted(line.cells[at])} in {quoted(table.headers[name])} {doubt}", line.number)
