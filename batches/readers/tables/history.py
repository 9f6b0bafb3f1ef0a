"""Past prices, from a price list over time or from sales or purchase lines."""

import hashlib
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from batches.readers import limits
from batches.readers.formats.text import fold
from batches.readers.source import Problem, quoted
from batches.readers.values.codes import as_gtin, tidy_code
from batches.readers.values.dates import NotADate, parse_moment
from batches.readers.values.prices import NotAPrice, is_blank, parse_price
from batches.readers.values.units import UNITS, unit_named
from rulebooks.measures import EACH
from rulebooks.money import MAX_WHOLE_DIGITS, SCALE, Currency, Money, stored_currency

from .cells import Unusable, check_priced_in, code_in, description_in
from .headers import currency_in
from .lines import Line
from .places import name_in
from .table import Table

# A fractional quantity was weighed or measured, even where no unit says in what.
BY_WEIGHT = "weight"

_FLAGS = {
    **dict.fromkeys(("yes", "y", "true", "t", "x", "ja", "wahr", "promo", "promotion", "sale", "offer"), True),
    **dict.fromkeys(("no", "n", "false", "f", "nein", "falsch", "regular"), False),
}
_ONE_OR_ZERO = re.compile(r"-?([01])(?:[.,]0*)?")
_UNIT_AFTER_FIGURE = re.compile(r"(.*\d)\s*([^\W\d_]+)\.?\s*")
# Under this many minor units, rounding what was paid moves the price by over 2%.
_LEAST_PAID_BY_WEIGHT = 25
_TOO_LARGE = 10**MAX_WHOLE_DIGITS * SCALE
_DIGEST_CHARACTERS = 12
_SIGNS = str.maketrans("", "", "-−()")


class HistoryRow(NamedTuple):
    store: str
    item_ref: str
    description: str
    day: date
    price: Money
    unit: str
    on_promotion: bool | None
    line: int
    # Of a sales line alone. The quantity is in millionths, and the moment is naive for a local time.
    quantity: int | None = None
    paid: Money | None = None
    at: datetime | None = None
    receipt: str = ""

    @property
    def purchase(self) -> str:
        return _purchase(self.receipt, self.at)


class Reduction(NamedTuple):
    """A line that gave money back: a discount that the till prints apart, or a refund."""

    item_ref: str
    day: date
    purchase: str
    amount: Money


def _purchase(receipt: str, at: datetime | None) -> str:
    """What the lines of one customer's purchase have in common, within a day."""
    return receipt or (at.isoformat() if at else "")


@dataclass
class HistoryRows:
    rows: list[HistoryRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    reductions: list[Reduction] = field(default_factory=list)


def read_history(table: Table, currency_code: str) -> HistoryRows:
    """Rows in the file's order. `store` is "" where a row names none."""
    history = HistoryRows(problems=list(table.problems))
    if table.frame.is_empty():
        history.problems.append(Problem(table.name, table.detected["header_line"], "The file has no rows."))
    reader = _HistoryRowReader(table, stored_currency(currency_code), history.problems)
    for line in table.lines:
        try:
            history.rows.append(reader.read(line))
        except Unusable as error:
            history.problems.append(Problem(table.name, line.number, f"{error} The line is left out."))
            with suppress(Unusable, NotAPrice):
                history.reductions += reader.reductions_in(line)
    return history


@dataclass
class _HistoryRowReader:
    table: Table
    currency: Currency
    problems: list[Problem]
    barcodes: dict[str, str] = field(default_factory=dict)

    def read(self, line: Line) -> HistoryRow:
        _, _, listed, paid, counted, unit, flag, name, priced_in, store, *_ = line.cells_in_place().values()
        item_ref, day, at, receipt = self.sale(line)
        quantity, unit_in_cell = self.quantity(counted)
        if "paid" in self.table.headers and "quantity" in self.table.headers and (quantity or not is_blank(paid)):
            price, total = self.price_paid(paid, quantity, priced_in), self.amount("paid", paid, priced_in)
        else:
            price = self.amount("price", listed, priced_in)
            total = price * (quantity or 0) // SCALE
        # A week's total may span a change of tag, and says nothing of a day's rate of sale.
        is_sale = quantity and "week" not in fold(self.table.headers["date"])
        unit = unit_named(unit) or unit_in_cell or (BY_WEIGHT if quantity and quantity % SCALE else EACH)
        return HistoryRow(
            store=name_in(store),
            item_ref=item_ref,
            description=description_in(name),
            day=day,
            price=price,
            unit=unit,
            on_promotion=self.on_promotion(line, flag),
            line=line.number,
            quantity=quantity if is_sale else None,
            paid=total if is_sale else None,
            at=at,
            receipt=receipt,
        )

    def sale(self, line: Line) -> tuple[str, date, datetime | None, str]:
        cells = line.cells_in_place()
        item_ref = _identity(cells["item_ref"], cells["description"])
        if self.table.key == "gtin":
            item_ref = self.barcodes.setdefault(as_gtin(item_ref), item_ref)
        if (day := self.table.day("date", cells["date"])) is None:
            raise Unusable("The line has no date.")
        moment = _moment(f"{day} {cells['time']}" if cells["time"] else cells["date"], self.table.date_orders["date"])
        return item_ref, day, moment, tidy_code(cells["receipt"])[: limits.CODE_CHARACTERS]

    def reductions_in(self, line: Line) -> list[Reduction]:
        cell = line.cells_in_place()["paid"]
        unsigned = type(cell)(cell.translate(_SIGNS))
        amount = parse_price(unsigned, self.table.decimals["paid"], self.currency.code) if unsigned != cell else None
        if not amount:
            return []
        item_ref, day, at, receipt = self.sale(line)
        return [Reduction(item_ref, day, _purchase(receipt, at), amount)]

    def quantity(self, text: str) -> tuple[int | None, str]:
        """Millionths, and the unit in a cell like "2.5 lb"."""
        if is_blank(text):
            return None, ""
        figure, unit = text, ""
        if (match := _UNIT_AFTER_FIGURE.fullmatch(text[:100])) and fold(match[2]) in UNITS:
            figure, unit = match[1], UNITS[fold(match[2])]
        try:
            quantity = parse_price(figure, self.table.decimals["quantity"])
        except NotAPrice as error:
            cause = "is negative, so the line is a refund" if _is_negative(error) else "is not a plain number"
            raise Unusable(f"The quantity {quoted(text)} {cause}.") from None
        if not quantity:
            raise Unusable("The line has a quantity of zero.")
        return quantity, unit

    def price_paid(self, text: str, quantity: int | None, priced_in: str) -> Money:
        paid = self.amount("paid", text, priced_in)
        if quantity is None:
            raise Unusable("The line has no quantity, so what was paid gives no price.")
        if quantity % SCALE and paid < _LEAST_PAID_BY_WEIGHT * self.currency.minor_unit:
            raise Unusable(f"{quoted(text)} is so little that its rounding hides the price.")
        if not 0 < (price := _unit_price(paid, quantity, self.currency.minor_unit)) < _TOO_LARGE:
            raise Unusable(f"{quoted(text)} for that quantity gives no usable price.")
        return price

    def amount(self, name: str, text: str, priced_in: str) -> Money:
        what = "amount paid" if name == "paid" else name
        try:
            amount = parse_price(text, self.table.decimals[name], self.currency.code)
        except NotAPrice as error:
            refund = ", so the line is a refund" if _is_negative(error) else ""
            raise Unusable(f"The {what} {quoted(text)} {error}{refund}.") from None
        if not amount:
            raise Unusable(f"The line has no {what}." if amount is None else f"The {what} is zero.")
        check_priced_in(currency_in(self.table.headers[name]) if is_blank(priced_in) else priced_in, self.currency.code)
        return amount

    def on_promotion(self, line: Line, text: str) -> bool | None:
        if is_blank(text):
            return None
        if figure := _ONE_OR_ZERO.fullmatch(tidy_code(text)):
            return figure[1] == "1"
        if (flag := _FLAGS.get(fold(text))) is None:
            message = f"{quoted(text)} in on_promotion is neither yes nor no, so it is taken as unknown."
            self.problems.append(Problem(self.table.name, line.number, message))
        return flag


@lru_cache(maxsize=4096)
def _moment(text: str, order: str | None) -> datetime | None:
    """A time that cannot be read leaves the day alone to go by."""
    try:
        return parse_moment(text, order)[1]
    except NotADate:
        return None


def _is_negative(error: NotAPrice) -> bool:
    return str(error) == "is negative"


@lru_cache(maxsize=1 << 16)
def _identity(code: str, name: str) -> str:
    """The code, or else the exact name. A source with no codes may put its names in either column."""
    code = " ".join(tidy_code(code).split())
    if is_blank(code):
        code = ""
    elif len(code) <= limits.CODE_CHARACTERS:
        return code_in(code)
    name = code or unicodedata.normalize("NFC", " ".join(name.split()))
    if is_blank(name):
        raise Unusable("The line has neither an item code nor a name.")
    if "\ufffd" in name:
        raise Unusable(f"The name {quoted(name)} has damaged characters, and no code says which item it is.")
    if len(name) <= limits.DESCRIPTION_CHARACTERS:
        return name
    # Cut to fit, yet still apart from names that differ only further on.
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:_DIGEST_CHARACTERS]
    return f"{name[: limits.DESCRIPTION_CHARACTERS - _DIGEST_CHARACTERS - 1]}…{digest}"


def _unit_price(paid: Money, quantity: int, minor_unit: Money) -> Money:
    """The price with the fewest decimals that a till would have rounded to what was paid."""
    rounding = 0 if paid % minor_unit else minor_unit * SCALE // 2
    step = minor_unit
    while True:
        price = (2 * paid * SCALE + quantity * step) // (2 * quantity * step) * step
        if step == 1 or abs(price * quantity - paid * SCALE) <= rounding:
            return price
        step //= 10
