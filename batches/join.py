"""Find an item's rows in files that each use their own codes, and put them before the gates."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from functools import cached_property

from rulebooks.gates import Facts
from rulebooks.money import Money
from rulebooks.promotions import PromotionTerms, in_force_and_ended
from rulebooks.terms import Flag, Surface

from .readers.catalogue import Entry
from .readers.codes import as_gtin
from .readers.surfaces import PriceList, Reading, merge


class Catalogue:
    """Which codes are one item, and where it is sold. An item that it does not list has just its own code."""

    def __init__(self, entries: Mapping[str, Entry] | None = None) -> None:
        self.entries = entries or {}
        self._owners = {alias: code for code, entry in self.entries.items() for alias in entry.aliases}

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

    def identity(self, code: str, key: str = "text") -> str:
        """What two lines of one file share if they mean the same item."""
        code = self.item_code(code, key)
        return as_gtin(code) if key == "gtin" and code not in self.entries else code

    def codes(self, code: str) -> tuple[str, ...]:
        code = self.item_code(code)
        return (code, *entry.aliases) if (entry := self.entries.get(code)) else (code,)

    def barcodes(self, code: str) -> list[str]:
        """The item's codes at full length, less any that another item shares at that length."""
        spellings = dict.fromkeys(map(as_gtin, self.codes(code)))
        return [spelling for spelling in spellings if len(self._barcode_owners.get(spelling, ())) <= 1]

    def compared(self, code: str, store_surfaces: tuple[Surface, ...]) -> tuple[Surface, ...]:
        entry = self.entries.get(self.item_code(code))
        if entry is None or entry.surfaces is None:
            return store_surfaces
        return tuple(surface for surface in store_surfaces if surface in entry.surfaces)


class Finder:
    """Looks items up in one price list."""

    def __init__(self, prices: PriceList, catalogue: Catalogue) -> None:
        self.prices, self.catalogue = prices, catalogue

    @cached_property
    def _as_barcodes(self) -> dict[str, Reading]:
        if self.prices.key == "gtin":
            return self.prices.readings
        barcodes = PriceList(self.prices.file, "gtin")
        barcodes.add_all(self.prices.readings.values())
        return barcodes.readings

    def find(self, code: str, key: str = "text") -> Reading | None:
        """`key` is that of the file that the code comes from: barcodes on either side match in any length."""
        if "gtin" in (key, self.prices.key):
            readings, codes = self._as_barcodes, tuple(self.catalogue.barcodes(code))
        else:
            readings, codes = self.prices.readings, self.catalogue.codes(code)
        if len(codes) == 1:
            return readings.get(codes[0])
        found = [readings[known] for known in codes if known in readings]
        return merge(sorted(found, key=lambda reading: reading.line)) if found else None


def facts_of(
    previous: Money | None,
    batch: Money | None,
    readings: Mapping[Surface, Reading | None],
    *,
    conflicting: bool,
    promotions: Iterable[PromotionTerms],
    day: date,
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
