"""What one file says that a surface shows."""

from array import array
from dataclasses import dataclass
from datetime import date
from functools import partial
from operator import itemgetter

from batches.readers.roles import Role
from batches.readers.source import Problem, quoted
from batches.readers.values.prices import NotAPrice, check_currency, is_blank
from rulebooks.money import Money

from .headers import currency_in
from .lines import Line
from .readings import PriceList, Reading, Readings
from .table import Table, Unusable, code_in, read_all

# The price that a row shows, its text, and whether it is the sale's.
Shown = tuple[Money | None, str, bool | None]
_PRICING = ("price", "sale_price", "sale_from", "sale_to", "currency")


def read_prices(table: Table, currency_code: str, day: date) -> PriceList:
    """`day` is the local day that sale dates are held against."""
    problems, lines = list(table.problems), table.lines
    if not lines:
        problems.append(
            Problem(table.name, table.detected["header_line"], "The file has no rows, so it prices nothing.")
        )
    reader = _RowReader(table, currency_code, day, problems, currency_in(table.headers["price"]))

    # Each distinct set of cells is read once. Rows with anything to report are then read one by one.
    careful = set(table.unusual)
    names = [name for name in _PRICING if name in table.headers]
    if names == ["price"]:
        shown = read_all(reader.shown, table.column("price"), (None, "", None), careful)
    else:
        cells = list(zip(*map(table.column, names), strict=True))
        shown = read_all(
            lambda row: reader.shown(**dict(zip(names, row, strict=True))), cells, (None, "", None), careful
        )
    stamps: list[date | None] = [None] * len(lines)
    if "stamped_on" in table.headers:
        stamps = read_all(partial(table.day, "stamped_on"), table.column("stamped_on"), None, careful)

    prices, printed, on_sale = (list(map(itemgetter(at), shown)) for at in range(3))
    rows = Readings(list(lines.column(0)), prices, array("I", lines.numbers), printed, stamps, on_sale)
    for at in sorted(careful):
        rows[at] = reader.read(lines[at])
    return PriceList.merged(table.name, table.key, rows, problems)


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
        try:
            if line.fault:
                raise Unusable(line.fault)
            price, printed, on_sale = self.shown(regular, sale, sale_from, sale_to, currency)
        except Unusable as error:
            self.report(line, f"{code}: {error}")
            # In a row that has slipped, the cell could be from a column that is not meant to be shown.
            return Reading(code, None, line.number, "" if line.fault else error.printed.strip()[:60], spoiled=True)
        return Reading(code, price, line.number, printed, self.stamp(line, stamp) if stamp else None, on_sale=on_sale)

    def shown(
        self, price: str, sale_price: str = "", sale_from: str = "", sale_to: str = "", currency: str = ""
    ) -> Shown:
        printed = sale_price
        try:
            amount = self.sale_price(sale_price, sale_from, sale_to) if sale_price else None
            # Some systems fill the sale column with the regular price while there is no sale.
            on_sale = amount is not None and sale_price != price if "sale_price" in self.table.headers else None
            if amount is None:
                printed = price
                amount = self.table.price("price", price, self.currency_code)
            if (currency or self.header_currency) and amount is not None:
                self.check_currency(currency or self.header_currency)
        except Unusable as error:
            error.printed = printed
            raise
        return amount, printed.strip(), on_sale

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
