"""A surface's deals, members' prices and labels, as one column of rulebooks.prices.PriceTerms."""

from contextlib import suppress
from functools import cached_property

import polars as pl

from batches.readers.values.prices import NotAPrice, are_blank
from batches.readers.values.stated import parse_deal, parse_quantity
from batches.readers.values.units import unit_named
from rulebooks.measures import EACH, measure_of
from rulebooks.prices import PLAIN, Deal

from .amounts import Amounts, PriceCells
from .cells import ParsedColumn, as_printed, looked_up
from .price_lists import TERMS

_COLUMNS = {
    "price_unit", "deposit", "deal", "deal_quantity", "deal_price", "member_price", "unit_price", "prior_price",
}  # fmt: skip
_ENOUGH_TO_JUDGE_A_COLUMN = 20


class TermsReader:
    def __init__(self, amounts: Amounts, sale: PriceCells) -> None:
        self.amounts, self.table, self.sale = amounts, amounts.table, sale
        says_more = amounts.cells.says_more or sale.says_more or amounts.may_be_net
        self.any_stated = says_more or bool(_COLUMNS & self.table.headers.keys())

    def terms(self, *, in_sale_dates: bool) -> pl.Expr:
        """Null for a price that is only a figure."""
        if not self.any_stated:
            return pl.lit(None, TERMS)
        amounts, member = self.amounts, self._prices("member_price")
        quantity, total, paid_for = self._deal(in_sale_dates=in_sale_dates)
        on_sale = (self.sale.price > 0).fill_null(False) & in_sale_dates
        unread_deal = self._deal_fault.is_not_null()
        unread = pl.when(unread_deal).then(pl.concat_str("deal", "deal_quantity", "deal_price", separator=" "))
        stated = {
            "unit": self._unit,
            "can_state_deal": (quantity.is_not_null() | self._has_deal_column) & ~unread_deal,
            "can_state_member_price": member.fault.is_null() & ("member_price" in self.table.headers),
            "deal_quantity": quantity,
            "deal_total": pl.when(paid_for.is_null()).then(amounts.paid(total, quantity)),
            "deal_paid_for": paid_for,
            "deal_only": amounts.cells.price.is_null() & amounts.cells.deal_total.is_not_null() & ~on_sale,
            "unread_offer": as_printed(pl.coalesce(unread, pl.when(member.fault.is_not_null()).then("member_price"))),
            "member_price": pl.when(member.value > 0).then(amounts.paid(member.value)),
            "tax_added": amounts.tax_added,
            "deposit": amounts.deposit(),
            "prior_price": pl.when((prior := self._prices("prior_price").value) > 0).then(amounts.paid(prior)),
            **self._label(),
        }
        kinds = TERMS.to_schema()
        return pl.struct(
            stated.get(name, pl.lit(None)).cast(kinds[name]).fill_null(pl.lit(blank, kinds[name])).alias(name)
            for name, blank in PLAIN._asdict().items()
        )

    def fault(self) -> pl.Expr:
        """Of what goes with a price. None of these spoils the price itself."""
        if not self.any_stated:
            return pl.lit(None, pl.String)
        of_labels = (self._prices(name).fault for name in ("member_price", "unit_price", "prior_price"))
        return pl.coalesce(self._deal_fault, *of_labels)

    def single_price(self) -> pl.Expr:
        """As printed. A cell that holds only a deal has the deal's share, rounded up."""
        cells, unit = self.amounts.cells, self.amounts.minor_unit
        if not cells.says_more:
            return cells.price
        return pl.coalesce(cells.price, -(-cells.deal_total // (cells.deal_quantity * unit)) * unit)

    def _prices(self, name: str) -> ParsedColumn:
        if name not in self.table.headers:
            return ParsedColumn(pl.lit(None, pl.Int64), pl.lit(None, pl.String))
        cells = self.amounts.cells_of(name)
        return ParsedColumn(cells.price, cells.fault)

    @property
    def _unit(self) -> pl.Expr:
        return pl.coalesce(self.amounts.unit.replace("", None), self.sale.unit, pl.lit(""))

    def _deal(self, *, in_sale_dates: bool) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
        """Its quantity, total and count paid for: from the first place in the row that has one."""
        own, text, sale, code = self.amounts.cells, pl.col("deal"), self.sale, self.amounts.currency_code
        deals = {cell: deal for cell, deal in self._deal_texts.items() if deal}
        written = [
            looked_up(text, {cell: deal.quantity for cell, deal in deals.items()}, pl.Int64()),
            looked_up(
                text, {c: self.table.in_major_units(d.total, code) or None for c, d in deals.items()}, pl.Int64()
            ),
            looked_up(text, {cell: deal.paid_for or None for cell, deal in deals.items()}, pl.Int64()),
        ]
        quantity, total = self._quantity.value, self._prices("deal_price").value
        places = (
            [pl.when(quantity > 1, total > 0).then(quantity), total, pl.lit(None, pl.Int64)],
            written,
            [own.deal_quantity, own.deal_total, own.deal_paid_for],
            [pl.when(pl.lit(in_sale_dates)).then(sale.deal_quantity), sale.deal_total, sale.deal_paid_for],
        )
        first, second, third = (
            pl.coalesce(*(pl.when(place[0].is_not_null()).then(place[at].fill_null(0)) for place in places))
            for at in range(3)
        )
        return first, second, third.replace(0, None)

    @cached_property
    def _deal_texts(self) -> dict[str, Deal | None]:
        """Those that can be read."""
        deals = {}
        for text in self.table.distinct("deal"):
            with suppress(NotAPrice):
                deals[text] = parse_deal(text, self.table.decimals["price"], self.amounts.currency_code)
        return deals

    @cached_property
    def _quantity(self) -> ParsedColumn:
        return self.amounts.parsed("deal_quantity", parse_quantity, pl.Int64())

    @cached_property
    def _deal_fault(self) -> pl.Expr:
        code, total = self.amounts.currency_code, self._prices("deal_price")
        text = self.amounts.parsed(
            "deal", lambda cell: parse_deal(cell, self.table.decimals["price"], code) and None, pl.Int64()
        )
        no_deal = self._deal(in_sale_dates=True)[0].is_null()
        lacks_total = (self._quantity.value > 1) & (total.value.fill_null(0) == 0) & no_deal
        lacks_quantity = (total.value > 0) & are_blank(pl.col("deal_quantity")) & no_deal
        half = pl.when(lacks_total | lacks_quantity).then(pl.lit("A deal needs both a quantity and a total."))
        return pl.coalesce(text.fault, self._quantity.fault, total.fault, half)

    @cached_property
    def _has_deal_column(self) -> bool:
        """Whether a blank means no deal. It does not in a column that mostly holds other things."""
        if "deal" not in self.table.headers:
            return {"deal_quantity", "deal_price"} <= self.table.headers.keys()
        cells = self.table.frame["deal"]
        unread = cells.len() - cells.is_in(list(self._deal_texts)).sum()
        read = cells.is_in([text for text, deal in self._deal_texts.items() if deal]).sum()
        return unread < _ENOUGH_TO_JUDGE_A_COLUMN or read >= unread

    def _label(self) -> dict[str, pl.Expr]:
        if "unit_price" not in self.table.headers or self.table.frame.is_empty():
            return {}
        cells = self.amounts.cells_of("unit_price")
        content, per = (
            looked_up(pl.col(name), {text: unit_named(text) for text in self.table.distinct(name)}, pl.String())
            for name in ("net_content", "unit_price_unit")
        )
        # What is sold by weight has a price for its unit, whatever one pack holds.
        content = pl.when(self._unit.is_in(["", EACH])).then(content).otherwise(self._unit)
        measures = pl.struct(content=content, per=pl.coalesce(cells.unit, per))
        pairs = self.table.frame.select(measures.unique().alias("pair")).unnest("pair").rows()
        units = {f"{pack}|{unit}": _units_in(pack, unit) for pack, unit in pairs}
        key = pl.concat_str(content, pl.coalesce(cells.unit, per), separator="|")
        return {
            "net_content": content,
            "unit_price": self.amounts.paid(cells.price) if self.amounts.may_be_net else cells.price,
            "unit_price_unit": pl.coalesce(cells.unit, per),
            "units_in_pack": looked_up(key, units, pl.Float64()),
        }


def _units_in(content: str, unit: str) -> float | None:
    """The measure is never guessed: a bare figure may be a gross weight."""
    whole, part = measure_of(content), measure_of(unit)
    return float(whole.size / part.size) if whole and part and whole.kind == part.kind else None
