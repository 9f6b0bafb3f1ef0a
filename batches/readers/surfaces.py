"""What one file says that a surface shows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from rulebooks.money import Money

from .body import Line
from .codes import as_gtin
from .headers import currency_in
from .prices import NotAPrice, check_currency, is_blank
from .roles import Role
from .source import Problem, quoted
from .table import Table, Unusable, code_in


class Reading(NamedTuple):
    """One item's price on one surface, and where it was printed."""

    code: str
    price: Money | None
    line: int
    printed: str
    stamped_on: date | None = None
    # A spoiled reading had something other than a blank for a price, so no other row may stand in for it.
    spoiled: bool = False
    # Where rows disagree: the line and the text of each.
    conflict: tuple[tuple[int, str], ...] = ()


@dataclass
class PriceList:
    """One reading for each distinct code."""

    file: str
    key: str = "text"
    readings: dict[str, Reading] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def add_all(self, readings: Iterable[Reading]) -> None:
        repeated: dict[str, list[Reading]] = {}
        barcodes = self.key == "gtin"
        for reading in readings:
            key = as_gtin(reading.code) if barcodes else reading.code
            first = self.readings.setdefault(key, reading)
            if first is not reading:
                repeated.setdefault(key, [first]).append(reading)
        for key, rows in repeated.items():
            self.readings[key] = merge(rows)
            self.problems += conflict_problems(self.file, self.readings[key])
        self.problems.sort(key=lambda problem: problem.line or 0)


def merge(rows: Sequence[Reading]) -> Reading:
    """Rows for one item: the same price is one reading, a blank adds nothing, and different prices leave none."""
    priced = [row for row in rows if row.price is not None]
    if len({row.price for row in priced}) > 1 or any(row.conflict for row in rows):
        conflict = {pair for row in rows for pair in row.conflict} | {(row.line, row.printed) for row in priced}
        return Reading(rows[0].code, None, min(conflict)[0], "", spoiled=True, conflict=tuple(sorted(conflict)))
    if spoiled := [row for row in rows if row.spoiled]:
        return spoiled[0]
    counted = priced or rows
    return counted[0]._replace(stamped_on=max((row.stamped_on for row in counted if row.stamped_on), default=None))


def conflict_problems(file: str, reading: Reading) -> list[Problem]:
    rivals = ", ".join(f"{quoted(printed)} on line {line}" for line, printed in reading.conflict[:5])
    message = f"{quoted(reading.code)} has different prices ({rivals}), so none is used."
    return [Problem(file, line, message) for line, _ in reading.conflict]


def read_prices(table: Table, currency_code: str, day: date) -> PriceList:
    """`day` is the local day that sale dates are held against."""
    prices = PriceList(table.name, table.key, problems=list(table.problems))
    if not table.lines:
        prices.problems.append(
            Problem(table.name, table.detected["header_line"], "The file has no rows, so it prices nothing.")
        )
    reader = _RowReader(table, currency_code, day, prices.problems, currency_in(table.headers["price"]))
    prices.add_all(filter(None, map(reader.read, table.lines)))
    return prices


@dataclass
class _RowReader:
    table: Table
    currency_code: str
    day: date
    problems: list[Problem]
    header_currency: str

    def read(self, line: Line) -> Reading | None:
        code, regular, sale, sale_from, sale_to, stamp, _, currency, _ = line.cells
        try:
            code = code_in(code)
            if not code and not (is_blank(regular) and is_blank(sale)):
                raise Unusable("The row has a price but no item code.")
        except Unusable as error:
            self.report(line, str(error))
            return None
        if not code:
            return None

        printed = regular
        try:
            if line.fault:
                raise Unusable(line.fault)
            if sale:
                printed = sale
                price = self.sale_price(sale, sale_from, sale_to)
            if not sale or price is None:
                printed = regular
                price = self.table.price("price", regular, self.currency_code)
            if (currency or self.header_currency) and price is not None:
                self.check_currency(currency or self.header_currency)
        except Unusable as error:
            self.report(line, f"{code}: {error}")
            # In a row that has slipped, the cell could be from a column that is not meant to be shown.
            return Reading(code, None, line.number, "" if line.fault else printed.strip()[:60], spoiled=True)
        return Reading(code, price, line.number, printed.strip(), self.stamp(line, stamp) if stamp else None)

    def sale_price(self, text: str, starts: str, ends: str) -> Money | None:
        price = self.table.price("sale_price", text, self.currency_code)
        # A tag shows what was printed, whatever the dates say.
        if not price or self.table.role is Role.SHELF:
            return price or None
        first, last = self.table.day("sale_from", starts), self.table.day("sale_to", ends)
        return price if (first or self.day) <= self.day <= (last or self.day) else None

    def check_currency(self, text: str) -> None:
        try:
            if self.currency_code and not is_blank(text):
                check_currency(text.strip()[:20], self.currency_code)
        except NotAPrice:
            raise Unusable(f"The price is in {quoted(text)}, not in {self.currency_code}.") from None

    def stamp(self, line: Line, text: str) -> date | None:
        try:
            return self.table.day("stamped_on", text)
        except Unusable as error:
            self.report(line, str(error))
            return None

    def report(self, line: Line, message: str) -> None:
        self.problems.append(Problem(self.table.name, line.number, message))
