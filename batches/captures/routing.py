"""Which store each row of a file is for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

from batches.models import Feed, Store
from batches.readers import limits
from batches.readers.source import Problem, Refusal, quoted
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
    # What its problems are filed under: a store's code, or "" where every store may see them.
    store_code: str


def store_code_in(name: str, feed: Feed | None) -> str | None:
    if not (feed and feed.file_pattern):
        return None
    # Only beside a * can a name be read in more ways than one.
    known = Store.objects.order_by().values_list("code", flat=True) if "*" in feed.file_pattern else ()
    return store_in_name(name, feed.file_pattern, known)


def zone_of(stores: Sequence[Store]) -> ZoneInfo:
    """The zone of most of the stores."""
    zones = Counter(store.time_zone for store in stores)
    return ZoneInfo(zones.most_common(1)[0][0] if zones else "UTC")


def currency_of(stores: Sequence[Store], file: str) -> str:
    if len(codes := sorted({store.currency for store in stores})) > 1:
        raise Refusal(file, f"One list of prices cannot serve stores in {' and '.join(codes)}. Send each its own.")
    return codes[0]


def share_out(table: Table, stores: Sequence[Store], *, blank_means_all: bool) -> tuple[list[Share], list[Problem]]:
    groups = table.by_store()
    if not any(groups):
        return [Share(list(stores), replace(table, problems=[]), "")], []

    index, problems = StoreIndex(stores), []
    own: dict[Store, list[pl.DataFrame]] = defaultdict(list)
    for code, group in groups.items():
        if code and (store := index.get(code)):
            own[store].append(group.frame)
        elif code or not blank_means_all:
            whose = f"are for {quoted(code)}, which is not one of this file's stores" if code else "name no store"
            message = f"{group.frame.height:,} row(s) from this line on {whose}. They are left out."
            problems.append(Problem(table.name, group.frame["line"][0], message, code[: limits.CODE_CHARACTERS] or "?"))

    common = [groups[""].frame] if blank_means_all and "" in groups else []
    shares = [
        Share(
            [store],
            replace(table, frame=pl.concat(parts + common).sort("line", maintain_order=True), problems=[]),
            store.code,
        )
        for store, parts in own.items()
    ]
    if common and (others := [store for store in stores if store not in own]):
        shares.append(Share(others, groups[""], ""))
    if not shares:
        message = (
            f"No row is for a store that the file was sent to: its column {quoted(table.headers['store'])} holds "
            f"{', '.join(map(quoted, list(groups)[:5]))}. Use the stores' own codes, or leave that column unmapped."
        )
        raise Refusal(table.name, message, table.frame["line"][0])
    return shares, problems
