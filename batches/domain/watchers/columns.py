"""Find a surface file's columns again after they were renamed or moved."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from batches.readers.formats.text import fold
from batches.readers.profiles import Profile
from batches.readers.roles import FIELDS, FieldKind, Role
from batches.readers.tables.headers import ColumnMatch, match_columns
from batches.readers.tables.layout import Layout
from batches.readers.tables.proposal import propose
from batches.readers.values.codes import as_gtin, tidy_code
from batches.readers.values.dates import NotADate, UnclearDate, parse_date
from batches.readers.values.prices import NotAPrice, decimal_mark, is_blank, parse_price
from rulebooks.money import Money, currency

from .snapshot import Prices

Rows = Sequence[list[str]]
Positions = dict[str, int]

# A past price agrees with yesterday's capture even better than the true price does, so these must win clearly.
_LOOKALIKE = re.compile("cost|unit|^old|^was|previous|prior|lowest|compare|jedinic|grundpreis|najniz|sidren")
_LOOKALIKE_WEIGHT = 0.8
# More than one, since row numbers or a parent's code can look as familiar as the codes do.
_CODE_CANDIDATES = 3
_WORD = re.compile(r"[^\W\d_]{3}")


def columns_by_value(layout: Layout, rows: Rows, profile: Profile, healthy: Prices) -> Positions:
    """The columns of code, price and perhaps sale price that give the most of the healthy prices."""
    columns, price_of = _columns(layout, rows), dict(healthy.iter_rows())
    spelling = as_gtin if profile.code_kind == "gtin" else str
    keys = [[spelling(tidy_code(cell)) for cell in cells] for cells in columns]
    known = {at: count for at, codes in enumerate(keys) if (count := len(price_of.keys() & codes))}
    amounts = {at: _amounts(cells, profile) for at, cells in enumerate(columns)}
    weights = [_LOOKALIKE_WEIGHT if _LOOKALIKE.search(fold(header)) else 1 for header in layout.headers]

    def scored(code_at: int) -> Iterator[tuple[float, Positions]]:
        wanted = [price_of.get(key) for key in keys[code_at]]
        right = {
            at: {row for row, amount in enumerate(column) if amount and amount == wanted[row]}
            for at, column in amounts.items()
            if at != code_at
        }
        # In this order, so that of two columns that fill each other's gaps the fuller is the price.
        agreeing = sorted(filter(right.get, right), key=lambda at: -len(right[at]))
        for at in agreeing:
            yield weights[at] * len(right[at]), {"item_ref": code_at, "price": at}
            for sale_at in agreeing:
                off_sale = sum(not amounts[sale_at][row] for row in right[at])
                if off_sale and _undercuts(amounts[sale_at], amounts[at]):
                    score = min(weights[at], weights[sale_at]) * (off_sale + len(right[sale_at]))
                    yield score, {"item_ref": code_at, "price": at, "sale_price": sale_at}

    def rank(candidate: tuple[float, Positions]) -> tuple[float, int, int]:
        score, positions = candidate
        return score, -len(positions), len(positions.items() & layout.match.positions.items())

    likeliest = sorted(known, key=lambda at: -known[at])[:_CODE_CANDIDATES]
    return max((candidate for at in likeliest for candidate in scored(at)), key=rank, default=(0, {}))[1]


def store_column(layout: Layout, rows: Rows, taken: Positions, stores: Collection[str]) -> Positions:
    """The column that is mostly stores' codes. A flag or a quantity can look like one store, but hardly like many."""
    codes = {code.lower().lstrip("0") for code in stores}
    scores = {}
    for at, cells in enumerate(_columns(layout, rows)):
        known = [code for cell in cells if cell.strip() and (code := tidy_code(cell).lower().lstrip("0")) in codes]
        if at not in taken.values() and 2 * len(known) > len(cells):
            scores[at] = at == layout.match.positions.get("store"), len(known), len(set(known))
    return {"store": max(scores, key=scores.__getitem__)} if scores else {}


def other_columns(
    layout: Layout, rows: Rows, role: Role, profile: Profile, proven: Positions, had: Collection[str] | None
) -> Positions:
    """The fields that prices cannot prove, by name and then by look. A guess only restores what the feed `had`."""
    # Once one column has moved, no position in the profile can be trusted.
    moved = any(layout.match.positions.get(name) != at for name, at in proven.items() if _by_position(profile, name))
    stated = {name: column for name, column in profile.columns.items() if not (moved and _by_position(profile, name))}
    named = match_columns(layout.headers, role, replace(profile, columns=stated)).positions
    chosen = {name: at for name, at in named.items() if at not in proven.values()} | proven

    lost = [
        wanted
        for wanted in FIELDS[role]
        if wanted.name not in chosen and profile.columns.get(wanted.name) != "" and (had is None or wanted.name in had)
    ]
    guesses = propose(replace(layout, match=ColumnMatch(dict(chosen))), rows, role, ())
    chosen |= {wanted.name: guesses[wanted.name] for wanted in lost if wanted.name in guesses}
    columns = _columns(layout, rows)
    if any(wanted.name == "description" for wanted in lost):
        # A category or a brand is made of words too, but of far fewer different ones.
        chosen.pop("description", None)
        free = (at for at in range(len(columns)) if at not in chosen.values())
        variety, at = max(((len(set(filter(_WORD.search, columns[at]))), at) for at in free), default=(0, 0))
        if 2 * variety > len(rows):
            chosen["description"] = at

    def take_only(name: str, fits: Callable[[str], bool]) -> None:
        filled = {at: {cell for cell in cells if not is_blank(cell)} for at, cells in enumerate(columns)}
        free = [at for at, cells in filled.items() if at not in chosen.values() and cells and all(map(fits, cells))]
        if len(free) == 1:
            chosen[name] = free[0]

    if had and any(wanted.name == "sale_price" for wanted in lost):
        # A sale that began today agrees with no healthy price. It is the one column that undercuts some prices only.
        prices = _amounts(columns[chosen["price"]], profile)
        amounts = {at: _amounts(cells, profile) for at, cells in enumerate(columns) if at not in chosen.values()}
        sales = [at for at, each in amounts.items() if any(each) and not all(each) and _undercuts(each, prices)]
        if len(sales) == 1 and not _LOOKALIKE.search(fold(layout.headers[sales[0]])):
            chosen.setdefault("sale_price", sales[0])
    if any(wanted.name == "currency" for wanted in lost):
        take_only("currency", _is_currency)
    if len(dates := [wanted.name for wanted in lost if wanted.kind is FieldKind.DATE]) == 1:
        take_only(dates[0], _is_date)
    return chosen


def _by_position(profile: Profile, name: str) -> bool:
    return isinstance(profile.columns.get(name), int)


def _columns(layout: Layout, rows: Rows) -> list[list[str]]:
    return [[row[at] if at < len(row) else "" for row in rows] for at in range(len(layout.headers))]


def _amounts(cells: list[str], profile: Profile) -> list[Money | None]:
    mark = profile.decimal or decimal_mark(set(cells)) or "."

    def amount(cell: str) -> Money | None:
        try:
            return parse_price(cell, mark)
        except NotAPrice:
            return None

    return list(map(amount, cells))


def _undercuts(sales: list[Money | None], prices: list[Money | None]) -> bool:
    """Whether the first column is below the second at least as often as above it."""
    pairs = [(sale, price) for sale, price in zip(sales, prices, strict=True) if sale and price]
    return sum(sale < price for sale, price in pairs) >= sum(sale > price for sale, price in pairs)


def _is_currency(cell: str) -> bool:
    try:
        return bool(currency(cell))
    except ValueError:
        return False


def _is_date(cell: str) -> bool:
    try:
        return not cell.strip().isdigit() and parse_date(cell) is not None
    except NotADate as error:
        return isinstance(error, UnclearDate)
