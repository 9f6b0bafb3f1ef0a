"""Which store each row of a file is for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

from batches.models import Feed, SourceFile, Store
from batches.readers.source import Problem, Refusal, quoted
from batches.readers.tables.places import Place, at_locations, by_place, rejoined
from batches.readers.tables.table import Table
from batches.readers.values.names import store_in_name


class StoreIndex:
    """Finds a store by its code in any case, and with or without zeros in front where that is unambiguous."""

    def __init__(self, stores: Iterable[Store]) -> None:
        self.exact = {store.code.lower(): store for store in stores}

    @cached_property
    def unpadded(self) -> dict[str, list[str]]:
        """Every store counts as a rival, so that the rows of store 007 never go to store 7."""
        codes = defaultdict(list)
        for code in Store.objects.values_list("code", flat=True):
            codes[code.lower().lstrip("0")].append(code.lower())
        return codes

    def get(self, code: str) -> Store | None:
        code = code.removesuffix(".0")  # As a program prints a column of numbers.
        if store := self.exact.get(code.lower()):
            return store
        rivals = self.unpadded[code.lower().lstrip("0")]
        return self.exact.get(rivals[0]) if len(rivals) == 1 else None


class Share(NamedTuple):
    """Rows, and the stores that they are for."""

    stores: list[Store]
    table: Table
    # What its problems are filed under: a `Place.audience`, which is "" where every store may see them.
    store_code: str


def store_code_in(name: str, feed: Feed | None) -> str | None:
    if not (feed and feed.file_pattern):
        return None
    # Only beside a * can a name be read in more ways than one.
    known = Store.objects.order_by().values_list("code", flat=True) if "*" in feed.file_pattern else ()
    return store_in_name(name, feed.file_pattern, known)


def is_unknown(code: str) -> bool:
    return StoreIndex(Store.objects.all()).get(code) is None


def check_name(file: SourceFile, stores: Sequence[Store]) -> None:
    """Refuse a file whose name says that it is another store's."""
    if (feed := file.upload.feed) and feed.file_pattern:
        code = store_code_in(file.name, feed)
        if code is None and len(stores) > 1:
            raise Refusal(file.name, f"The name does not fit the feed's pattern {feed.file_pattern}. Rename the file.")
        if code and not StoreIndex(stores).get(code):
            raise Refusal(file.name, f'The name says store "{code}", which is not one that the file can be for.')
        return
    # Sent any other way, a name can fit a pattern by chance, so only a real store's code counts.
    patterned = Feed.objects.filter(role=file.role).exclude(file_pattern="") if stores else ()
    codes = [code for each in patterned if (code := store_code_in(file.name, each)) and not is_unknown(code)]
    if codes and not any(map(StoreIndex(stores).get, codes)):
        advice = "Send it to that store, or rename it if the name is wrong."
        raise Refusal(file.name, f'The name says store "{codes[0]}", which is not one that it was sent to. {advice}')


def zone_of(stores: Sequence[Store]) -> ZoneInfo:
    """The zone of most of the stores."""
    zones = Counter(store.time_zone for store in stores)
    return ZoneInfo(zones.most_common(1)[0][0] if zones else "UTC")


def currency_of(stores: Sequence[Store], file: str) -> str:
    if len(codes := sorted({store.currency for store in stores})) > 1:
        raise Refusal(file, f"One list of prices cannot serve stores in {' and '.join(codes)}. Send each its own.")
    return codes[0]


def place_of(store: Store) -> Place:
    return Place(store.code, store.price_zone, store.region)


def audiences_of(store: Store) -> list[str]:
    """What the problems that a store may see are filed under."""
    return list(dict.fromkeys(place.audience for place in place_of(store).wider()))


def share_out(table: Table, stores: Sequence[Store], *, blank_means_all: bool) -> tuple[list[Share], list[Problem]]:
    """A row is for the active stores that fit all that it names. Stores that get the same rows have one share."""
    if not (active := [store for store in stores if store.active]):
        raise Refusal(table.name, "The file is only for stores that are no longer active.")
    table = at_locations(table, {store.code: store.name for store in active})
    groups = by_place(table)
    if not any(map(any, groups)):
        return [Share(active, replace(table, problems=[]), "")], []

    # Those that have closed for good count as known, whether or not the file was sent to them.
    known = [*active, *Store.objects.filter(active=False)]
    index, spellings = StoreIndex(known), defaultdict(list)
    for place in groups:
        store = index.get(place.store) if place.store else None
        if any(place) or blank_means_all:
            spellings[place._replace(store=store.code if store else place.store).folded()].append(place)
    fitting = {
        store: tuple(each for place in place_of(store).folded().wider() for each in spellings.get(place, ()))
        for store in known
    }
    alike = defaultdict(list)
    for store in (store for store in active if fitting[store]):
        alike[fitting[store]].append(store)
    if not alike:
        raise _for_no_store(table, list(groups))
    shares = [
        Share(sharing, rejoined(table, [groups[place] for place in places]), _audience(sharing[0], places))
        for places, sharing in alike.items()
    ]
    used = set[Place]().union(*fitting.values())
    unused = ((place, rows["line"]) for place, rows in groups.items() if place not in used)
    return shares, [_left_out(table, place, lines[0], len(lines)) for place, lines in unused]


def unplaced(table: Table) -> list[tuple[Place, Store | None, pl.DataFrame]]:
    """The rows that fit no store of the whole chain: what they name, and the store if only its area is off."""
    if table.headers.keys().isdisjoint(Place._fields):
        return []
    stores = list(Store.objects.all())
    index, fitting = StoreIndex(stores), {place for store in stores for place in place_of(store).folded().wider()}
    named = ((place, index.get(place.store) if place.store else None, rows) for place, rows in by_place(table).items())
    return [
        (place, store, rows)
        for place, store, rows in named
        if place._replace(store=store.code if store else place.store).folded() not in fitting
    ]


def _audience(store: Store, places: Sequence[Place]) -> str:
    """As narrow as the rows are, so that no store that lacks one of them is among it."""
    named = map(any, zip(*places, strict=True))
    return Place._make(name if used else "" for name, used in zip(place_of(store), named, strict=True)).audience


def _left_out(table: Table, place: Place, line: int, count: int) -> Problem:
    if place.zone or place.region:
        whose = f"are for {place}, which fits none of this file's stores"
    elif place.store:
        whose = f"are for {quoted(place.store)}, which is not one of this file's stores"
    else:
        whose = "name no store"
    message = f"{count:,} row(s) from this line on {whose}. They are left out."
    return Problem(table.name, line, message, place.audience or "?")


def _for_no_store(table: Table, places: list[Place]) -> Refusal:
    held = {kind: dict.fromkeys(getattr(place, kind) for place in places) for kind in Place._fields}
    columns = " and ".join(
        f"its column {quoted(table.headers[kind])} holds {', '.join(map(quoted, list(names)[:5]))}"
        for kind, names in held.items()
        if any(names)
    )
    advice = "Use the stores' own codes, zones and regions, or leave that column unmapped."
    if any(map(StoreIndex(Store.objects.all()).get, filter(None, held["store"]))):
        advice = "Send it to the store that it names, or choose the right file."
    message = f"No row is for a store that the file was sent to: {columns}. {advice}"
    return Refusal(table.name, message, table.frame["line"][0])
