"""Whom a table's rows are for: a store, a price zone, a region, or all."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import polars as pl

from batches.readers import limits
from batches.readers.roles import SURFACE_ROLES
from batches.readers.source import Refusal, quoted
from batches.readers.values.codes import tidy_code

from .cells import description_in, parse_each
from .table import Table

_LISTED = 20


class Place(NamedTuple):
    """What a row names, or what a store has. A row with "" is for any."""

    store: str = ""
    zone: str = ""
    region: str = ""

    def folded(self) -> "Place":
        return Place(*(name_in(name).casefold() for name in self))

    def wider(self) -> Iterator["Place"]:
        """All that a row can name and still be for this place."""
        return map(Place._make, dict.fromkeys(product(*((name, "") for name in self))))

    @property
    def audience(self) -> str:
        """What problems with its rows are filed under. A store's code has no space, so it is no zone's or region's."""
        areas = (f"{kind} {name}" for kind, name in self.folded()._asdict().items() if name)
        return (self.store or ", ".join(areas))[: limits.CODE_CHARACTERS]

    def __str__(self) -> str:
        return " in ".join(f"{kind} {quoted(name)}" for kind, name in self._asdict().items() if name)


def name_in(text: str) -> str:
    name = description_in(tidy_code(text))
    return "" if name.lower() in ("all", "*") else name


def names(table: Table, kind: str) -> pl.Expr:
    """The store, zone or region that each row names, or "" for none or all."""
    if kind not in table.headers:
        return pl.repeat("", pl.len())
    return parse_each(pl.col(kind), table.distinct(kind), name_in, pl.String()).value


def specificity(table: Table) -> pl.Expr:
    """Higher for a row that names a store than a zone, for a zone than a region, and for a region than none."""
    store, zone, region = (names(table, kind) != "" for kind in Place._fields)
    return pl.when(store).then(4).otherwise(2 * zone + region)


def by_place(table: Table) -> dict[Place, pl.DataFrame]:
    """The rows for each place, with their positions in the table as `index`."""
    rows = table.frame.with_row_index()
    if table.headers.keys().isdisjoint(Place._fields):
        return {Place(): rows}
    keys = {f"_{kind}": names(table, kind) for kind in Place._fields}
    groups = rows.with_columns(**keys).partition_by(list(keys), as_dict=True, include_key=False)
    return {Place._make(named): own for named, own in groups.items()}


def rejoined(table: Table, parts: list[pl.DataFrame]) -> Table:
    """Some of the groups of `by_place` as one table, without the whole file's problems."""
    return replace(table, frame=pl.concat(parts).sort("index").drop("index"), problems=[])


def at_locations(table: Table, stores: Mapping[str, str]) -> Table:
    """Give each store, by its code or its name, the rows of its own location in a vendor's export."""
    rows = {code: own for code, name in stores.items() if (own := table.rows_at(code, name)) is not None}
    if not rows:
        return table
    for_others = {} if "store" in table.headers else dict.fromkeys(stores, table.frame.lazy())
    return table.as_stores(for_others | rows)


def rows_for(table: Table, store: str | None = None, zone: str | None = None, region: str | None = None) -> Table:
    """The rows that apply to one store. One store's price must never answer for another's, nor one zone's."""
    table = at_locations(table, {store: ""} if store else {})
    given = dict(zip(Place._fields, (store, zone, region), strict=True))
    for kind in (kind for kind in given if kind in table.headers):
        if (name := given[kind]) is not None:
            fitting = [text for text in table.distinct(kind) if name_in(text).casefold() in ("", name.casefold())]
            if kind == "store" and not fitting and table.role in SURFACE_ROLES and table.frame.height:
                message = f"The file has no row for store {name}. It has {some_of(_named(table, kind))}."
                raise Refusal(table.name, message)
            table = table.only(pl.col(kind).is_in(fitting))
    for kind in (kind for kind in given if kind in table.headers and given[kind] is None):
        # Beside a store's code, a zone or a region only describes that store.
        deciding = table if kind == "store" else table.only(names(table, "store") == "")
        listed = _named(deciding, kind)
        if len(listed) > 1:
            message = f"The file covers {len(listed)} {kind}s ({some_of(listed)}). Choose one with --{kind}."
            raise Refusal(table.name, message)
        # Its rows would win over those for all, whichever store is meant.
        if listed and "" in map(name_in, deciding.distinct(kind)) and "zone" in table.frame:
            message = f"Some rows are for {kind} {listed[0]} alone. Say which {kind} is meant with --{kind}."
            raise Refusal(table.name, message)
    return table


def _named(table: Table, kind: str) -> list[str]:
    return list({name.casefold(): name for name in sorted(map(name_in, table.distinct(kind))) if name}.values())


def some_of(names: list[str]) -> str:
    return ", ".join(names[:_LISTED]) + (" and more" if len(names) > _LISTED else "")
