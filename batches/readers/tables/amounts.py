"""From what a price cell prints to what a customer pays: with tax, without a deposit, and for a known unit."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import polars as pl

from batches.readers.roles import Role
from batches.readers.source import Problem, quoted
from batches.readers.values.errors import error_in
from batches.readers.values.prices import NotAPrice
from batches.readers.values.stated import StatedPrice, parse_answer, parse_rate, parse_stated
from batches.readers.values.units import unit_named
from rulebooks.measures import measure_of
from rulebooks.money import SCALE, stored_currency

from .cells import ParsedColumn, check_priced_in, looked_up, naming, parse_each
from .headers import currency_in, says_net
from .table import Table

# The catalogue's tax rate for each of a column of codes, given how the file spells them.
TaxRates = Callable[[pl.Expr, str], pl.Expr]
_MORE_THAN_A_FIGURE = r"[/+(;]|\d.*\b(?:ea|each|per|for|or)\b|\d\D*[^\d\s.,'’]\D*\d|\d \S+ \S*\d"
_HUNDRED_PERCENT = 100 * SCALE
_ENOUGH_TO_JUDGE_A_COLUMN = 20
_NO_RATE = "The price is net of tax, and neither the file nor the catalogue gives its tax rate."
_NO_DEPOSIT = "The price includes a deposit, and the file has no column that says how much."


class PriceCells(NamedTuple):
    # As printed. Null where a cell holds only a deal.
    price: pl.Expr
    fault: pl.Expr
    unit: pl.Expr
    deposit: pl.Expr
    # Null where the cell names no deposit.
    deposit_included: pl.Expr
    deal_quantity: pl.Expr
    deal_total: pl.Expr
    deal_paid_for: pl.Expr
    says_more: bool


class Amounts:
    """One of a table's price columns, with all that the other columns say of it."""

    def __init__(self, table: Table, name: str, currency_code: str, tax_rates: TaxRates | None = None) -> None:
        self.table, self.name, self.currency_code, self._tax_rates = table, name, currency_code, tax_rates
        self.minor_unit = stored_currency(currency_code).minor_unit
        self.cells = self.cells_of(name)
        self.notes: list[Problem] = []

    def cells_of(self, name: str) -> PriceCells:
        table, column, code = self.table, pl.col(name), self.currency_code
        plain, stated = table.prices(name, code), dict[str, StatedPrice]()
        for text in table.frame.select(column.filter(column.str.contains(f"(?i){_MORE_THAN_A_FIGURE}")).unique())[name]:
            with suppress(NotAPrice):
                stated[text] = parse_stated(text, table.decimals[name], code)

        def part(of: Callable[[StatedPrice], Any], kind: pl.DataType | None = None) -> pl.Expr:
            return looked_up(column, {text: of(each) or None for text, each in stated.items()}, kind or pl.Int64())

        def amount(of: Callable[[StatedPrice], int | None]) -> pl.Expr:
            return part(lambda each: table.in_major_units(of(each) or 0, code))

        return PriceCells(
            price=pl.coalesce(plain.value, amount(attrgetter("price"))) if stated else plain.value,
            fault=pl.when(~column.is_in(list(stated))).then(plain.fault) if stated else plain.fault,
            unit=part(attrgetter("unit"), pl.String()),
            deposit=amount(attrgetter("deposit")),
            deposit_included=looked_up(
                column, {text: each.deposit_included for text, each in stated.items() if each.deposit}, pl.Boolean()
            ),
            deal_quantity=part(lambda each: each.deal and each.deal.quantity),
            deal_total=amount(lambda each: each.deal and each.deal.total),
            deal_paid_for=part(lambda each: each.deal and each.deal.paid_for),
            says_more=bool(stated),
        )

    def parsed(self, name: str, parse: Callable[[str], Any], kind: pl.DataType) -> ParsedColumn:
        def named(text: str) -> Any:
            with naming(name, text):
                if error := error_in(text):
                    raise NotAPrice(error)
                return parse(text)

        return parse_each(pl.col(name), self.table.distinct(name), named, kind)

    def paid(self, printed: pl.Expr, items: pl.Expr | int = 1, cells: PriceCells | None = None) -> pl.Expr:
        """An amount for so many items, less their deposit and with tax. `cells` are those that it stands in."""
        cells = cells or self.cells
        if cells.says_more or "deposit_included" in self.table.headers:
            included = pl.coalesce(cells.deposit_included, self._deposit_included.value, False)
            printed = printed - pl.when(included).then(self.deposit(cells) * items).otherwise(0)
        if not self.may_be_net:
            return printed
        unit, rate = self.minor_unit, self.tax_added
        gross = (printed.cast(pl.Int128) * (_HUNDRED_PERCENT + rate) + _HUNDRED_PERCENT * unit // 2) // (
            _HUNDRED_PERCENT * unit
        )
        return pl.when(self._is_net).then((gross * unit).cast(pl.Int64, strict=False)).otherwise(printed)

    def fault(self, printed: pl.Expr, cells: PriceCells | None = None) -> pl.Expr:
        """Why an amount that was read cannot be compared."""
        cells = cells or self.cells
        if not (cells.says_more or self.may_be_net or {"price_unit", "deposit_included"} & self.table.headers.keys()):
            return pl.lit(None, pl.String)
        deposit, included = self.table.prices("deposit", self.currency_code), self._deposit_included
        faults = [self._unit_column.fault, included.fault, pl.when(included.value).then(deposit.fault)]
        if "deposit" not in self.table.headers:
            faults.append(pl.when(included.value, cells.deposit.is_null()).then(pl.lit(_NO_DEPOSIT)))
        if self.may_be_net:
            no_rate = pl.when(self.tax_added.is_null()).then(pl.coalesce(self._tax_rate.fault, pl.lit(_NO_RATE)))
            faults += [self._tax_included.fault, pl.when(self._is_net).then(no_rate)]
        faults.append(pl.when(self.paid(printed, cells=cells) < 0).then(pl.lit("The deposit is above the price.")))
        return pl.when(printed.is_not_null()).then(pl.coalesce(faults))

    def single_prices(self, name: str) -> ParsedColumn:
        """For a table that has no place for a deal."""
        cells = self.cells if name == self.name else self.cells_of(name)
        is_deal = cells.deal_quantity.is_not_null()
        refused = pl.when(is_deal).then(self.table.prices(name, self.currency_code).fault)
        other_currency = pl.when(cells.price.is_not_null()).then(self.currency_fault())
        fault = pl.coalesce(cells.fault, refused, self.fault(cells.price, cells), other_currency)
        return ParsedColumn(pl.when(fault.is_null()).then(self.paid(cells.price, cells=cells)), fault)

    def currency_fault(self) -> pl.Expr:
        """Where the row or the header names another."""
        table = self.table

        def check(cell: str) -> None:
            check_priced_in(cell or currency_in(table.headers.get(self.name, "")), self.currency_code)

        cells = pl.col("currency") if "currency" in table.frame else pl.repeat("", pl.len())
        return parse_each(cells, table.distinct("currency"), check, pl.String()).fault

    def deposit(self, cells: PriceCells | None = None) -> pl.Expr:
        return pl.coalesce((cells or self.cells).deposit, self.table.prices("deposit", self.currency_code).value, 0)

    @property
    def unit(self) -> pl.Expr:
        return pl.coalesce(self.cells.unit, self._unit_column.value, pl.lit(""))

    @cached_property
    def may_be_net(self) -> bool:
        """A tag is always as printed."""
        table = self.table
        return table.role is not Role.SHELF and ("tax_included" in table.headers or self._header_says_net)

    @property
    def tax_added(self) -> pl.Expr:
        """Null where the price is not net, or its rate is unknown."""
        if not self.may_be_net:
            return pl.lit(None, pl.Int64)
        listed = [self._tax_rates(self.table.codes().value, self.table.key)] if self._tax_rates else []
        return pl.when(self._is_net, self._tax_rate.fault.is_null()).then(pl.coalesce(self._tax_rate.value, *listed))

    @property
    def _is_net(self) -> pl.Expr:
        return ~self._tax_included.value.fill_null(not self._header_says_net)

    @property
    def _header_says_net(self) -> bool:
        return says_net(self.table.headers.get(self.name, ""))

    @cached_property
    def _tax_included(self) -> ParsedColumn:
        return self.parsed("tax_included", parse_answer, pl.Boolean())

    @cached_property
    def _tax_rate(self) -> ParsedColumn:
        return self.parsed("tax_rate", parse_rate, pl.Int64())

    @cached_property
    def _deposit_included(self) -> ParsedColumn:
        return self.parsed("deposit_included", parse_answer, pl.Boolean())

    @cached_property
    def _unit_column(self) -> ParsedColumn:
        table = self.table
        if "price_unit" in table.headers and _holds_pack_sizes(table.frame["price_unit"]):
            message = (
                f"{quoted(table.headers['price_unit'])} holds the sizes of packs, not what each price is for, so it is "
                "not read as price_unit. It may be the net_content."
            )
            self.notes.append(Problem(table.name, table.detected["header_line"], message))
            return ParsedColumn(pl.lit(None, pl.String), pl.lit(None, pl.String))
        return self.parsed("price_unit", lambda text: unit_named(text) or None, pl.String())


def _holds_pack_sizes(cells: pl.Series) -> bool:
    """Nobody prices by the 330 ml."""
    odd = stated = 0
    for text, rows in cells.value_counts().iter_rows():
        if unit := unit_named(text):
            stated += rows
            odd += rows * (unit[0].isdigit() and not (measure_of(unit) and unit.lstrip("1").lstrip("0")[0].isalpha()))
    return odd >= _ENOUGH_TO_JUDGE_A_COLUMN and 5 * odd > stated
