"""Find an item's rows in files that each use their own codes, and put them before the gates."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from datetime import date
from functools import cache, cached_property
from itertools import repeat
from operator import is_, ne, not_
from uuid import UUID

from batches.lib.columns import each_once, where
from batches.readers.tables.catalogue import CatalogueEntry
from batches.readers.tables.readings import ABSENT, PriceList, Reading, Readings, merge
from batches.readers.values.codes import as_gtin
from rulebooks.gates import Facts, Verdict, aligned
from rulebooks.money import Currency, Money
from rulebooks.promotions import PromotionTerms, in_force_and_ended
from rulebooks.terms import Flag, Surface


class Catalogue:
    """Which codes are one item, and where it is sold. An item that it does not list has just its own code."""

    def __init__(self, entries: Mapping[str, CatalogueEntry] | None = None, version: UUID | None = None) -> None:
        self.entries, self.version = entries or {}, version
        self._owners = {alias: code for code, entry in self.entries.items() for alias in entry.aliases}
        # Every code of an item that has several.
        self.aliased = {*self._owners, *self._owners.values()}
        # Where the items are sold that are not sold everywhere.
        self._surfaces = {code: entry.surfaces for code, entry in self.entries.items() if entry.surfaces is not None}

    def placed(self, surfaces: Mapping[str, tuple[Surface, ...]]) -> "Catalogue":
        """As one store has it."""
        own = copy(self) if surfaces else self
        own._surfaces = self._surfaces | dict(surfaces) if surfaces else self._surfaces
        return own

    @cached_property
    def _barcode_owners(self) -> dict[str, set[str]]:
        owners = defaultdict(set)
        for code, entry in self.entries.items():
            for known in (code, *entry.aliases):
                owners[as_gtin(known)].add(code)
        return dict(owners)

    def item_code(self, code: str, key: str = "text") -> str:
        """The catalogue's own code for an item, given any of its codes."""
        if code in self._owners:
            return self._owners[code]
        if (
            key == "gtin"
            and code not in self.entries
            and len(owners := self._barcode_owners.get(as_gtin(code), ())) == 1
        ):
            return next(iter(owners))
        return code

    def item_codes(self, codes: list[str], key: str = "text") -> list[str]:
        if key == "gtin" and self.entries:
            return [self.item_code(code, key) for code in codes]
        return list(map(self._owners.get, codes, codes)) if self._owners else codes

    def identities(self, codes: list[str], key: str = "text") -> list[str]:
        """What two lines of one file share if they mean the same item."""
        codes = self.item_codes(codes, key)
        return [code if code in self.entries else as_gtin(code) for code in codes] if key == "gtin" else codes

    def narrowed(self, codes: list[str], store_surfaces: tuple[Surface, ...]) -> list[int]:
        """The positions of the items that are not sold on all of these surfaces."""
        return where(self.compared(code, store_surfaces) != store_surfaces for code in codes) if self._surfaces else []

    def codes(self, code: str) -> tuple[str, ...]:
        code = self.item_code(code)
        return (code, *entry.aliases) if (entry := self.entries.get(code)) else (code,)

    def barcodes(self, code: str) -> list[str]:
        """The item's codes at full length, less any that another item shares at that length."""
        spellings = dict.fromkeys(map(as_gtin, self.codes(code)))
        return [spelling for spelling in spellings if len(self._barcode_owners.get(spelling, ())) <= 1]

    def compared(self, code: str, store_surfaces: tuple[Surface, ...]) -> tuple[Surface, ...]:
        sold_on = self._surfaces.get(self.item_code(code))
        return store_surfaces if sold_on is None else tuple(surface for surface in store_surfaces if surface in sold_on)


class Finder:
    """Looks items up in one price list."""

    def __init__(self, prices: PriceList, catalogue: Catalogue) -> None:
        self.prices, self.catalogue = prices, catalogue

    @cached_property
    def _as_barcodes(self) -> PriceList:
        if self.prices.key == "gtin":
            return self.prices
        return PriceList.merged(self.prices.file, "gtin", self.prices.rows.take(range(len(self.prices))))

    def find(self, code: str, key: str = "text") -> Reading | None:
        """`key` is that of the file that the code comes from: barcodes on either side match in any length."""
        if "gtin" in (key, self.prices.key):
            prices, codes = self._as_barcodes, tuple(self.catalogue.barcodes(code))
        else:
            prices, codes = self.prices, self.catalogue.codes(code)
        found = [prices[known] for known in codes if known in prices.positions]
        return merge(sorted(found, key=lambda reading: reading.line)) if found[1:] else next(iter(found), None)

    def find_all(self, codes: list[str], key: str = "text") -> Readings:
        """What `find` gives for each code."""
        by_barcode = "gtin" in (key, self.prices.key)
        prices = self._as_barcodes if by_barcode else self.prices
        positions = list(map(prices.positions.get, map(as_gtin, codes) if by_barcode else codes, repeat(ABSENT)))
        found = prices.rows.take(positions, None if by_barcode else codes)
        if by_barcode and self.catalogue.entries:
            several: Sequence[int] = range(len(codes))
        else:
            several = where(map(self.catalogue.aliased.__contains__, codes)) if self.catalogue.aliased else ()
        for at in several:
            found[at] = self.find(codes[at], key)
        return found


def off_batch(batch_prices: list[Money | None], surfaces: Iterable[Readings]) -> set[int]:
    """The positions at which a surface does not show exactly the batch price.

    Anywhere else, an item with no promotion and nothing in doubt is aligned, and need not go through the gates.
    """
    found = set(where(map(is_, batch_prices, repeat(None))))
    for readings in surfaces:
        if readings.prices != batch_prices:
            found.update(where(map(ne, batch_prices, readings.prices)))
    return found


def aligned_verdicts(
    batch_prices: list[Money | None], found: Mapping[Surface, Readings], currency: Currency
) -> list[Verdict]:
    """Each item's verdict if it is plainly aligned."""
    compared, stamps = tuple(found), found[Surface.SHELF].stamps if Surface.SHELF in found else ()
    verdicts = each_once(lambda price: aligned(price or 0, compared, True, currency), batch_prices)
    unconfirmed = cache(lambda price: aligned(price or 0, compared, False, currency))
    for at in where(map(not_, stamps)):
        verdicts[at] = unconfirmed(batch_prices[at])
    return verdicts


def facts_of(
    previous: Money | None,
    batch: Money | None,
    readings: Mapping[Surface, Reading | None],
    *,
    conflicting: bool = False,
    promotions: Iterable[PromotionTerms] = (),
    day: date = date.min,
    marks: tuple[Flag, ...] = (),
    suspect: tuple[Surface, ...] = (),
) -> Facts:
    """`readings` has a key for each compared surface, with None where nothing was found."""
    shelf, pos, digital = readings.get(Surface.SHELF), readings.get(Surface.POS), readings.get(Surface.DIGITAL)
    in_force, ended = in_force_and_ended(promotions, day) if promotions else ((), ())
    return Facts(
        previous,
        batch,
        shelf.price if shelf else None,
        pos.price if pos else None,
        digital.price if digital else None,
        tuple(readings),
        bool(shelf and shelf.stamped_on),
        conflicting or any(reading and reading.conflict for reading in (shelf, pos, digital)),
        in_force,
        ended,
        marks,
        suspect,
    )
