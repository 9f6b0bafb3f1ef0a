"""Promotions on file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from batches.readers.formats.text import fold
from batches.readers.source import Problem, quoted
from batches.readers.values.codes import as_gtin
from batches.readers.values.prices import is_blank
from rulebooks.promotions import PromotionTerms
from rulebooks.terms import Scope

from .cells import Unusable, code_in
from .lines import Line
from .places import specificity
from .table import Table

_SCOPES = {
    **dict.fromkeys(("digital", "digitalonly", "online", "onlineonly", "web", "webonly", "app"), Scope.DIGITAL),
    **dict.fromkeys(("instore", "instoreonly", "store", "storeonly"), Scope.IN_STORE),
    **dict.fromkeys(("all", "allchannel", "allchannels", "everywhere", "both"), Scope.ALL),
    "none": Scope.NONE,
}
_ONE_OR_NONE = re.compile(r"0*[01](?:[.,]0*)?")


class MultiBuy(Unusable):
    """Left out on purpose, not for being unreadable."""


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


def read_promotions(table: Table, currency_code: str) -> PromotionRows:
    """From rows that all apply to the same stores."""
    promotions = PromotionRows(table.name, table.key, problems=list(table.problems))
    ranked = []
    for line, rank in zip(table.lines, table.frame.select(specificity(table)).to_series(), strict=True):
        try:
            ranked.append((rank, _row(table, line, currency_code)))
        except Unusable as error:
            if not isinstance(error, MultiBuy):
                promotions.unread_lines.append(line.number)
            promotions.problems.append(Problem(table.name, line.number, f"{error} The promotion is left out."))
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
    if first > last or not (covers or terms.scope is Scope.ALL):
        yield terms
        return
    if starts < first:
        yield terms._replace(ends_on=first - timedelta(days=1))
    if not covers:
        other = Scope.DIGITAL if winner.scope is Scope.IN_STORE else Scope.IN_STORE
        yield PromotionTerms(
            terms.price, other, None if first == date.min else first, None if last == date.max else last
        )
    if last < ends:
        yield terms._replace(starts_on=last + timedelta(days=1))


def _row(table: Table, line: Line, currency_code: str) -> PromotionRow:
    cells = line.cells_in_place()
    if not (code := code_in(cells["item_ref"])):
        raise Unusable("The row has no item code.")
    if (scope := scope_named(cells["scope"])) is Scope.NONE:
        return PromotionRow(code, _no_promotion(table, cells), line.number, "")
    if not is_blank(quantity := cells["min_quantity"]) and not _ONE_OR_NONE.fullmatch(quantity.strip()):
        raise MultiBuy(f"A minimum quantity of {quoted(quantity)} makes a multi-buy, not the price of one item.")
    if (price := table.price("price", cells["price"], currency_code)) is None:
        raise Unusable("The row has no price.")
    starts_on, ends_on = table.day("starts_on", cells["starts_on"]), table.day("ends_on", cells["ends_on"])
    if starts_on and ends_on and ends_on < starts_on:
        raise Unusable(f"It ends on {ends_on}, before it starts on {starts_on}.")
    return PromotionRow(code, PromotionTerms(price, scope, starts_on, ends_on), line.number, cells["price"].strip())


def _no_promotion(table: Table, cells: dict[str, str]) -> PromotionTerms:
    """Such a row matters only where it overrules another, so its dates need not be readable."""
    try:
        return PromotionTerms(0, Scope.NONE, *(table.day(name, cells[name]) for name in ("starts_on", "ends_on")))
    except Unusable:
        return PromotionTerms(0, Scope.NONE)
