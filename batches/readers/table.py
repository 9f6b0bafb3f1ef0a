"""A file's mapped cells, as printed. Columns that are not mapped go no further than this."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple, Self

from rulebooks.money import Money

from . import limits
from .codes import NotACode, check_code, tidy_code
from .dates import NotADate, UnclearDate, date_order, interval_ends, parse_date
from .layout import Layout, find_layout
from .prices import NotAPrice, decimal_mark, has_unclear_comma, is_blank, parse_price
from .profiles import Profile
from .roles import FIELDS, Kind, Role
from .source import Problem, Refusal, Source, quoted
from .text import fold

_FOOTER = re.compile(
    r"\W*(?:(?:grand |sub ?-?)?totals?(?: (?:rows|items|records|lines))?|sum|summe|gesamt|ukupno|count|"
    r"end of (?:report|file|list)|page \d+(?: of \d+)?|\d[\d,.]* (?:rows?|items?|records?|lines?))\W*",
    re.IGNORECASE,
)
# Two words of prose, or a label.
_REMARK = re.compile(r"[a-z]{2}[:.,]? +\S|\S +[a-z]{2}|[A-Za-z]: ")
_DATE_HEADER = re.compile(r"date|datum|until|expir|valid|end$|^end|^bis$")
_RULE = re.compile(r"[-=_*+`\s]{3,}|#\s.*", re.DOTALL)
_DECIMAL = re.compile(r"\s*\d+[.,]\d\d\s*")
_ENOUGH_TO_KNOW_THE_WIDTH = 3


class Unusable(ValueError):
    """A cell that cannot be used. The message is a whole sentence."""


class Line(NamedTuple):
    """A row's mapped cells in the order of the role's fields, with "" for a column that the file lacks."""

    number: int
    cells: tuple[str, ...]
    # Why the row's cells cannot be trusted to be in their columns.
    fault: str = ""


@dataclass
class Table:
    name: str
    role: Role
    key: str
    lines: list[Line]
    headers: dict[str, str]
    detected: dict[str, Any]
    problems: list[Problem]
    decimals: dict[str, str] = field(default_factory=dict)
    date_orders: dict[str, str | None] = field(default_factory=dict)

    def index(self, name: str) -> int:
        return [wanted.name for wanted in FIELDS[self.role]].index(name)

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
        at = self.index("store")
        groups = defaultdict(list)
        for line in self.lines:
            store = tidy_code(line.cells[at])
            groups["" if store.lower() in ("all", "*") else store].append(line)
        return {store: replace(self, lines=lines, problems=[]) for store, lines in groups.items()}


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


def read_table(source: Source, role: Role, profile: Profile) -> Table:
    layout = find_layout(source, role, profile)
    if source.data.count(b"\n") > limits.ROWS and next(islice(_lines(layout, role), limits.ROWS, None), None):
        raise limits.too_many_rows(source.name)  # Counted first, so that nothing is held.
    lines = list(islice(_lines(layout, role), limits.ROWS + 1))
    if len(lines) > limits.ROWS:
        raise limits.too_many_rows(source.name)

    headers = {name: layout.headers[at].strip() or f"Column {at + 1}" for name, at in layout.match.positions.items()}
    detected = layout.grid.detected | {"header_line": layout.line or None, "columns": headers, "key": profile.key}
    table = Table(source.name, role, profile.key, lines, headers, detected, list(layout.grid.problems))
    _drop_footer(table)
    _report_unread_dates(table, layout, profile)
    _settle_decimals(table, profile)
    _settle_date_orders(table, profile)
    return table


def _lines(layout: Layout, role: Role) -> Iterator[Line]:
    positions, headers = layout.match.positions, layout.headers
    width = len(headers)
    # A lacking column is read from a blank cell added at the end of each row.
    pick = itemgetter(*(positions.get(wanted.name, -1) for wanted in FIELDS[role]))
    repeated_header, blank = pick([*headers, ""]), pick([""] * (width + 1))
    named_at, spills = positions.get("description"), _unnamed_column_after_price(layout)
    short_rows = full_rows = 0
    pending: Line | None = None
    was_short = False
    for number, cells in layout.body():
        size, fault = len(cells), ""
        if size < width:
            cells.extend([""] * (width - size))
        elif size > width and any(cell.strip() for cell in cells[width:]):
            fault = f"The row has {size} cells where the header has {width}. A value may hold an unquoted separator."
        if size < width and named_at is not None and _DECIMAL.fullmatch(cells[named_at]):
            fault = f"The row has {size} cells where the header has {width}, and a price stands for its description."
        elif spills and cells[spills].isdigit() and cells[spills - 1].isdigit():
            fault = "The row has digits under no header, just after its price. It may have an unquoted decimal comma."
        cells.append("")
        picked = pick(cells)
        if picked in (blank, repeated_header) or (not picked[0].strip() and _is_filler(cells)):
            continue
        if pending:
            yield pending
        pending, was_short = Line(number, picked, fault), size < width
        short_rows += was_short
        full_rows += not was_short
    if pending:
        if layout.grid.ends_mid_line and was_short and short_rows == 1 and full_rows >= _ENOUGH_TO_KNOW_THE_WIDTH:
            pending = pending._replace(fault="The file ends in the middle of this row. It may have been cut short.")
        yield pending


def _unnamed_column_after_price(layout: Layout) -> int | None:
    positions = layout.match.positions
    at = positions.get("price", positions.get("batch_price", len(layout.headers))) + 1
    unnamed = at < len(layout.headers) and not layout.headers[at].strip() and at not in positions.values()
    return at if unnamed and layout.grid.detected.get("separator") == "," else None


def _report_unread_dates(table: Table, layout: Layout, profile: Profile) -> None:
    """A promotion whose last day goes unread would authorise its price for ever."""
    if table.role is Role.PROMOTIONS and "ends_on" not in table.headers and "ends_on" not in profile.columns:
        unread = [h for h in layout.headers if h.strip() not in table.headers.values() and _DATE_HEADER.search(fold(h))]
        if unread:
            message = (
                f"{quoted(unread[0])} is not read, so no promotion here ends. If it is the last day, map it as ends_on."
            )
            table.problems.append(Problem(table.name, layout.line or None, message))


def _is_filler(cells: list[str]) -> bool:
    """A row with no code that is blank, or that starts with a word like "Total"."""
    first = next((cell.strip() for cell in cells if cell.strip()), "")
    return not first or bool(_FOOTER.fullmatch(first.rstrip(":")))


def _drop_footer(table: Table) -> None:
    """Drop rules, comments and totals anywhere, and remarks at the end."""
    texts = [at for at, wanted in enumerate(FIELDS[table.role]) if at and wanted.kind is not Kind.PRICE]

    def is_ornament(line: Line) -> bool:
        code = line.cells[0].strip()
        if _RULE.fullmatch(code):
            return all(is_blank(cell) or _RULE.fullmatch(cell) for cell in line.cells[1:])
        # An item may be called TOTAL, but then it has a description or a date as well.
        return bool(_FOOTER.fullmatch(code.rstrip(":"))) and not any(line.cells[at].strip() for at in texts)

    lines = table.lines = [line for line in table.lines if line.cells[0].isdigit() or not is_ornament(line)]
    while lines and not any(map(str.strip, lines[-1].cells[1:])) and _REMARK.search(lines[-1].cells[0]):
        lines.pop()


def _distinct(table: Table, kind: Kind) -> dict[str, set[str]]:
    return {
        wanted.name: {line.cells[at] for line in table.lines if not line.fault}
        if wanted.name in table.headers
        else set()
        for at, wanted in enumerate(FIELDS[table.role])
        if wanted.kind is kind
    }


def _settle_decimals(table: Table, profile: Profile) -> None:
    """A column's own values decide its mark, then the file's other price columns."""
    columns = _distinct(table, Kind.PRICE)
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
    columns = _distinct(table, Kind.DATE)
    orders = {name: profile.date_order or date_order(texts) for name, texts in columns.items()}
    proven = set(filter(None, orders.values()))
    shared = table.detected["date_order"] = proven.pop() if len(proven) == 1 else None
    for name, texts in columns.items():
        table.date_orders[name] = orders[name] or shared
        decides_nothing = (
            name == "stamped_on"
            or table.role is Role.SHELF
            or (name.startswith("sale_") and "sale_price" not in table.headers)
        )
        if table.date_orders[name] is None and not decides_nothing and (unclear := set(filter(_is_unclear, texts))):
            advice = 'Set date_order = "dmy" or "mdy" in a profile.'
            raise _unclear(table, name, unclear, f"could be day first or month first. {advice}")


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
