"""Promotions on file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any, NamedTuple

import polars as pl

from batches.readers.formats.grid import JOINER
from batches.readers.formats.text import fold
from batches.readers.source import Problem, quoted
from batches.readers.values.codes import as_gtin
from batches.readers.values.stated import parse_audience, parse_deal, parse_quantity
from rulebooks.promotions import PromotionTerms
from rulebooks.terms import Audience, Scope

from .amounts import Amounts, TaxRates
from .cells import PRINTED_CHARACTERS, ParsedColumn, Unusable, code_in
from .lines import Line
from .places import specificity
from .table import Table

_SCOPES = {
    **dict.fromkeys(("digital", "digitalonly", "online", "onlineonly", "web", "webonly", "app"), Scope.DIGITAL),
    **dict.fromkeys(("instore", "instoreonly", "store", "storeonly"), Scope.IN_STORE),
    **dict.fromkeys(("all", "allchannel", "allchannels", "everywhere", "both"), Scope.ALL),
    "none": Scope.NONE,
}


class PromotionRow(NamedTuple):
    item_ref: str
    terms: PromotionTerms
    line: int
    printed: str


@dataclass
class PromotionRows:
    file: str
    key: str = "text"
    rows: list[PromotionRow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # Rows that could not be read, and so may be promotions that still run.
    unread_lines: list[int | None] = field(default_factory=list)

    @property
    def all_read(self) -> bool:
        return not self.unread_lines


def scope_named(text: str) -> Scope:
    if (scope := _SCOPES.get(fold(text))) is None:
        raise Unusable(f"The scope {quoted(text)} is none of digital, in_store, all and none.")
    return scope


def read_promotions(table: Table, currency_code: str, tax_rates: TaxRates | None = None) -> PromotionRows:
    """From rows that all apply to the same stores."""
    promotions = PromotionRows(table.name, table.key, problems=list(table.problems))
    # In XML, one promotion can list many items.
    table = replace(table, frame=table.frame.with_columns(pl.col("item_ref").str.split(JOINER)).explode("item_ref"))
    offers, ranked = _offers(Amounts(table, "price", currency_code, tax_rates)), []
    for line, offer in zip(table.lines, offers.iter_rows(named=True), strict=True):
        try:
            ranked.append((offer["rank"], _row(table, line, offer)))
        except Unusable as error:
            promotions.unread_lines.append(line.number)
            promotions.problems.append(Problem(table.name, line.number, f"{error} The promotion is left out."))
    promotions.problems += table.problems_in(offers, pl.col("note") + " The offer cannot be checked.")
    promotions.problems = list(dict.fromkeys(promotions.problems))
    spelling, by_item = as_gtin if table.key == "gtin" else str, defaultdict(list)
    for rank, row in ranked:
        by_item[spelling(row.item_ref), rank].append(row.terms)
    ranks = {rank for rank, _ in ranked}
    for rank, row in ranked:
        standing = [] if row.terms.scope is Scope.NONE else [row.terms]
        for winner in (terms for other in ranks if other > rank for terms in by_item[spelling(row.item_ref), other]):
            standing = [rest for terms in standing for rest in _left_by(winner, terms)]
        promotions.rows += [row._replace(terms=terms) for terms in standing]
    return promotions


def _left_by(winner: PromotionTerms, terms: PromotionTerms) -> Iterator[PromotionTerms]:
    """A more specific row takes the place of another on its own days, and where its own scope reaches."""
    starts, ends = terms.starts_on or date.min, terms.ends_on or date.max
    first, last = max(starts, winner.starts_on or date.min), min(ends, winner.ends_on or date.max)
    covers = winner.scope in (terms.scope, Scope.ALL, Scope.NONE)
    # A multi-buy runs beside a cut, and members' prices beside both.
    is_rival = winner.scope is Scope.NONE or (winner.quantity, winner.audience) == (terms.quantity, terms.audience)
    if first > last or not is_rival or not (covers or terms.scope is Scope.ALL):
        yield terms
        return
    if starts < first:
        yield terms._replace(ends_on=first - timedelta(days=1))
    if not covers:
        other = Scope.DIGITAL if winner.scope is Scope.IN_STORE else Scope.IN_STORE
        starts_on, ends_on = None if first == date.min else first, None if last == date.max else last
        yield terms._replace(scope=other, starts_on=starts_on, ends_on=ends_on)
    if last < ends:
        yield terms._replace(starts_on=last + timedelta(days=1))


def _offers(amounts: Amounts) -> pl.DataFrame:
    """For each row, what it offers, or the `fault` that keeps it from being read."""
    table, cells, code = amounts.table, amounts.cells, amounts.currency_code

    def of_deal(name: str) -> ParsedColumn:
        def parse(text: str) -> int | None:
            figure = getattr(parse_deal(text, table.decimals["price"], code), name, 0)
            return (table.in_major_units(figure, code) if name == "total" else figure) or None

        return amounts.parsed("deal", parse, pl.Int64())

    # Such as 1.5 kg. It is an offer all the same, and none that a file could be seen to carry.
    least, written = amounts.parsed("min_quantity", parse_quantity, pl.Int64()), of_deal("quantity")
    unreadable = least.fault.is_not_null() | written.fault.is_not_null()
    quantity = pl.coalesce(pl.when(unreadable).then(0), written.value, cells.deal_quantity, least.value)
    paid_for = of_deal("paid_for").value
    printed = pl.coalesce(
        of_deal("total").value, pl.when(paid_for.is_null()).then(pl.coalesce(cells.deal_total, cells.price))
    )
    return table.frame.select(
        "line",
        rank=specificity(table),
        price=pl.when(printed > 0).then(amounts.paid(printed, quantity)).otherwise(printed),
        unit=amounts.unit,
        quantity=quantity,
        paid_for=paid_for.fill_null(0),
        fault=pl.coalesce(cells.fault, amounts.fault(printed), amounts.currency_fault()),
        note=pl.coalesce(least.fault, written.fault),
    )


def _row(table: Table, line: Line, offer: Mapping[str, Any]) -> PromotionRow:
    cells = line.cells_in_place()
    if not (code := code_in(cells["item_ref"])):
        raise Unusable("The row has no item code.")
    if (scope := scope_named(cells["scope"])) is Scope.NONE:
        return PromotionRow(code, _no_promotion(table, cells), line.number, "")
    audience = parse_audience(cells["audience"])
    if offer["fault"] or (offer["price"] is None and offer["quantity"] == 1 and audience is Audience.ALL):
        raise Unusable(offer["fault"] or "The row has no price.")
    starts_on, ends_on = table.day("starts_on", cells["starts_on"]), table.day("ends_on", cells["ends_on"])
    if starts_on and ends_on and ends_on < starts_on:
        raise Unusable(f"It ends on {ends_on}, before it starts on {starts_on}.")
    conditions = offer["unit"], offer["quantity"], offer["paid_for"], audience
    terms = PromotionTerms(offer["price"] or 0, scope, starts_on, ends_on, *conditions)
    return PromotionRow(
        code, terms, line.number, (cells["price"].strip() or cells["deal"].strip())[:PRINTED_CHARACTERS]
    )


def _no_promotion(table: Table, cells: dict[str, str]) -> PromotionTerms:
    """Such a row matters only where it overrules another, so its dates need not be readable."""
    try:
        return PromotionTerms(
            0, Scope.NONE, table.day("starts_on", cells["starts_on"]), table.day("ends_on", cells["ends_on"])
        )
    except Unusable:
        return PromotionTerms(0, Scope.NONE)
