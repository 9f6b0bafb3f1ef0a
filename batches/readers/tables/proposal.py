"""Guess the columns of a file with foreign headers. Only a person's confirmation turns a guess into a profile."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from batches.readers.formats.archives import unpack
from batches.readers.formats.text import fold
from batches.readers.profiles import Profile
from batches.readers.roles import FIELDS, Field, FieldKind, Role
from batches.readers.source import Source
from batches.readers.values.codes import tidy_code
from rulebooks.terms import Term

from .layout import Layout, best_layout

# A sale column can be empty for hundreds of rows.
SAMPLE_ROWS = 5000

# Parts of folded headers, in the order in which fields choose: "sale price" must be taken before "price".
_HINTS = {
    "sale_price": "sale promo special offer aktion akcij akcio poseb oferta offerta aanbieding",
    "previous_price": "old previous was alt ancien anterior vecchio oud star",
    "batch_price": "new neu nouveau nuevo nuovo nieuw nov now",
    "price": "price preis prix precio prezzo preco prijs pris cijena cena cen mpc hinta fiyat",
    "item_ref": "sku artikelnr artikelnummer artnr sifra itemcode codigo codice referen plu code kod ean gtin",
    "description": "itemnm name naziv descri nazwa nazev bezeichnung libelle designation omschrijving nombre nome",
    "store": "store filiale magasin tienda negozio winkel sklep poslovnica",
    "barcode": "barcode barkod ean gtin upc strichcode codebarre",
    "aisle": "aisle gang allee pasillo corsia",
}
# A cost, a unit price or a past price is never proposed, however well it looks the part.
_NEVER = re.compile(
    "manufactur|brand|cost|margin|einkauf|^ek|achat|nabav|coste|inkoop|"
    "unit|jedinic|grundpreis|pojm|lowest|najniz|sidren"
)
_DECIMAL = re.compile(r"\D{0,4}\d*[.,]\d{1,3}\D{0,5}")
_PLAIN_AMOUNT = re.compile(r"\d{0,9}[.,]?\d{1,4}")
_MOSTLY = 0.9
_AMOUNT = re.compile(r"\D{0,4}[\d.,' ]*\d\D{0,5}")


class Likeness(Term):
    ZEROS = "near_zeros", "differ only in leading zeros"
    SPELLING = "near_spelling", "differ only in case or punctuation"
    CHECK_DIGIT = "near_check_digit", "lack a barcode's check digit"


class NearMiss(NamedTuple):
    cause: Likeness
    codes: int
    in_file: str
    in_catalogue: str


def propose(layout: Layout, rows: Sequence[list[str]], role: Role, known_codes: Collection[str]) -> dict[str, int]:
    fields = {field.name: field for field in FIELDS[role]}
    columns = [
        [cell for row in rows if at < len(row) and (cell := row[at].strip())] for at in range(len(layout.headers))
    ]
    chosen = dict(layout.match.positions)

    def free() -> list[int]:
        return [at for at, h in enumerate(layout.headers) if at not in chosen.values() and not _NEVER.search(fold(h))]

    def choose(name: str, score: Callable[[list[str]], float]) -> None:
        best = max((at for at in free() if columns[at]), key=lambda at: score(columns[at]), default=None)
        if name in fields and name not in chosen and best is not None and score(columns[best]) >= 0.5:
            chosen[name] = best

    choose("item_ref", lambda cells: _share(tidy_code(cell) in known_codes for cell in cells))
    for name, hints in _HINTS.items():
        if name in fields and name not in chosen:
            hinted = (at for hint in hints.split() for at in free() if hint in fold(layout.headers[at]))
            fitting = [at for at in dict.fromkeys(hinted) if _fits(fields[name], columns[at])]
            if name == "price":
                fitting.sort(key=lambda at: -_looks_chosen(columns[at], len(rows)))
            if fitting:
                chosen[name] = fitting[0]
    for name in ("batch_price", "price"):
        choose(name, lambda cells: _share(map(_DECIMAL.fullmatch, cells)))
    if "sale_price" in fields and "price" in chosen and "sale_price" not in layout.match.positions:
        _choose_sale_price(chosen, rows, free())
    choose("item_ref", lambda cells: _share(" " not in cell for cell in cells) * len(set(cells)) / len(cells))
    choose("description", lambda cells: _share(" " in cell or cell.isalpha() for cell in cells))
    return chosen


def proposed_profile(source: Source, role: Role, profile: Profile) -> Profile:
    """What the mapping page would start from."""
    layout = best_layout(source, role, profile)
    chosen = propose(layout, layout.first_rows(SAMPLE_ROWS), role, ())
    columns = {field.name: layout.column_name(chosen[field.name]) for field in FIELDS[role] if field.name in chosen}
    encoding = None if unpack(source).data.isascii() else layout.grid.detected.get("encoding")
    record = profile.record or layout.grid.detected.get("record") or None
    return replace(
        profile, preset=layout.match.preset, encoding=encoding, record=record, columns={**profile.columns, **columns}
    )


def near_misses(unmatched: Iterable[str], known_codes: Collection[str]) -> list[NearMiss]:
    """Why codes that the catalogue lacks may be its own all the same."""
    likenesses: dict[Likeness, Callable[[str], str]] = {
        Likeness.ZEROS: lambda code: code.lstrip("0"),
        Likeness.SPELLING: lambda code: fold(code.removesuffix(".0")),
    }
    indexes = {cause: {alike(code): code for code in known_codes} for cause, alike in likenesses.items()}
    cause = Likeness.CHECK_DIGIT
    likenesses[cause] = lambda code: code.lstrip("0")
    indexes[cause] = {code[:-1].lstrip("0"): code for code in known_codes if code.isdigit() and len(code) >= 12}
    found = defaultdict(list)
    for code in unmatched:
        for cause, alike in likenesses.items():
            if known := indexes[cause].get(alike(code)):
                found[cause].append((code, known))
                break
    return [NearMiss(cause, len(pairs), *pairs[0]) for cause, pairs in found.items()]


def _looks_chosen(cells: list[str], rows: int) -> float:
    """People choose prices that end alike, and every item has one. A unit price is worked out, and ends in anything."""
    amounts = [amount for amount in map(_amount, cells) if amount]
    endings = Counter(round(100 * amount) % 10 for amount in amounts)
    return round(sum(count for _, count in endings.most_common(2)) / max(rows, 1), 1)


def _choose_sale_price(chosen: dict[str, int], rows: Sequence[list[str]], free: list[int]) -> None:
    """A sale column is blank or zero for most items, and otherwise no dearer than the price, or alone."""

    def cuts(at: int) -> int:
        pairs = [
            (_amount(row[at]), _amount(row[chosen["price"]])) for row in rows if max(at, chosen["price"]) < len(row)
        ]
        filled = [(sale, price) for sale, price in pairs if sale]
        # A column of flags is no column of prices.
        lower = sum((price or sale) / 5 <= sale <= (price or sale) for sale, price in filled if sale != 1)
        return lower if 2 * len(filled) < len(pairs) and lower >= _MOSTLY * len(filled) else 0

    named = chosen.get("sale_price")
    if (named is None or not cuts(named)) and (best := max(filter(cuts, free), key=cuts, default=None)) is not None:
        chosen["sale_price"] = best


def _amount(cell: str) -> float:
    return float(match[0].replace(",", ".")) if (match := _PLAIN_AMOUNT.fullmatch(cell.strip())) else 0


def _fits(wanted: Field, cells: list[str]) -> bool:
    if wanted.name == "barcode":
        return bool(cells) and _share(len(tidy_code(cell)) >= 8 for cell in cells) > 0.5
    if wanted.name == "item_ref":
        return bool(cells) and _share(" " not in cell for cell in cells) > 0.9
    return wanted.kind is not FieldKind.PRICE or all(map(_AMOUNT.fullmatch, cells[:3]))


def _share(answers: Iterable[object]) -> float:
    truths = list(map(bool, answers))
    return sum(truths) / len(truths)
