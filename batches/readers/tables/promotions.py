"""Promotions on file."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from batches.readers.formats.text import fold
from batches.readers.source import Problem, quoted
from batches.readers.values.prices import is_blank
from rulebooks.promotions import PromotionTerms
from rulebooks.terms import Scope

from .cells import Unusable, code_in
from .lines import Line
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
    # False if a row could not be read, and so may be a promotion that still runs.
    all_read: bool = True


def scope_named(text: str) -> Scope:
    if (scope := _SCOPES.get(fold(text))) is None:
        raise Unusable(f"The scope {quoted(text)} is none of digital, in_store, all and none.")
    return scope


def read_promotions(table: Table, currency_code: str) -> PromotionRows:
    promotions = PromotionRows(table.name, table.key, problems=list(table.problems), all_read=not table.problems)
    for line in table.lines:
        try:
            if row := _row(table, line, currency_code):
                promotions.rows.append(row)
        except Unusable as error:
            promotions.all_read &= isinstance(error, MultiBuy)
            promotions.problems.append(Problem(table.name, line.number, f"{error} The promotion is left out."))
    return promotions


def _row(table: Table, line: Line, currency_code: str) -> PromotionRow | None:
    if line.fault:
        raise Unusable(line.fault)
    cells = table.named(line)
    if not (code := code_in(cells["item_ref"])):
        raise Unusable("The row has no item code.")
    if (scope := scope_named(cells["scope"])) is Scope.NONE:
        return None
    if not is_blank(quantity := cells["min_quantity"]) and not _ONE_OR_NONE.fullmatch(quantity.strip()):
        raise MultiBuy(f"A minimum quantity of {quoted(quantity)} makes a multi-buy, not the price of one item.")
    if (price := table.price("price", cells["price"], currency_code)) is None:
        raise Unusable("The row has no price.")
    starts_on, ends_on = table.day("starts_on", cells["starts_on"]), table.day("ends_on", cells["ends_on"])
    if starts_on and ends_on and ends_on < starts_on:
        raise Unusable(f"It ends on {ends_on}, before it starts on {starts_on}.")
    return PromotionRow(code, PromotionTerms(price, scope, starts_on, ends_on), line.number, cells["price"].strip())
