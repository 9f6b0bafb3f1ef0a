"""A batch's items as a check reads them: by column, and once for all the stores that a worker checks."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, NamedTuple, Self
from uuid import UUID

from cachetools import LRUCache, cached
from django.db.models import Q

from batches.lib.bulk import chunked
from batches.lib.columns import picked, where
from batches.models import Batch
from rulebooks.money import Money
from rulebooks.terms import Flag

_CACHED_ITEMS = 200_000


class Line(NamedTuple):
    """An Item's row, without the cost of a model instance."""

    pk: int
    product_id: int
    code: str
    previous_price: Money | None
    batch_price: Money | None
    conflicting: bool = False
    marks: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class BatchLines:
    ids: list[int] = field(default_factory=list)
    products: list[int] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    previous_prices: list[Money | None] = field(default_factory=list)
    batch_prices: list[Money | None] = field(default_factory=list)
    # By id, for the few that have either: whether its rows conflict, and its marks.
    doubts: dict[int, tuple[bool, tuple[Flag, ...]]] = field(default_factory=dict)

    @property
    def columns(self) -> tuple[list, list, list, list, list]:
        return self.ids, self.products, self.codes, self.previous_prices, self.batch_prices

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Line]:
        return (Line(*row, *self.doubts.get(row[0], ())) for row in zip(*self.columns, strict=True))

    def take(self, positions: Sequence[int]) -> Self:
        ids, products, codes, previous, prices = (picked(column, positions) for column in self.columns)
        return type(self)(ids, products, codes, previous, prices, self.doubts)


_cache: LRUCache[Hashable, BatchLines] = LRUCache(_CACHED_ITEMS, getsizeof=lambda lines: len(lines) + 100)
_cache_lock = Lock()


def _key(batch: Batch, catalogue_version: UUID | None) -> Hashable:
    # An id alone can be used again after a rollback or a restore.
    return batch.pk, batch.received_at, batch.digest, catalogue_version


def remember(batch: Batch, catalogue_version: UUID | None, codes: list[str], stored: Mapping[str, list[Any]]) -> None:
    """A batch that has just been stored from these columns need not be read back. `codes` are its products'."""
    ids = list(batch.items.values_list("pk", flat=True))
    doubted = {*where(stored["conflicting"]), *where(stored["marks"])}
    doubts = {ids[at]: (stored["conflicting"][at], stored["marks"][at]) for at in doubted}
    lines = BatchLines(ids, stored["product_id"], codes, stored["previous_price"], stored["batch_price"], doubts)
    with _cache_lock, suppress(ValueError):  # It is larger than the whole cache.
        _cache[_key(batch, catalogue_version)] = lines


@cached(_cache, key=_key, lock=_cache_lock)
def lines_of(batch: Batch, catalogue_version: UUID | None) -> BatchLines:
    """They are shared, and must not be changed. Only a new catalogue can move an item to another product."""
    doubted = batch.items.filter(Q(conflicting=True) | ~Q(marks=())).values_list("pk", "conflicting", "marks")
    lines = BatchLines(doubts={pk: (conflicting, marks) for pk, conflicting, marks in doubted})
    rows = batch.items.values_list("pk", "product", "product__code", "previous_price", "batch_price")
    for some in chunked(rows):
        for column, values in zip(lines.columns, zip(*some, strict=True), strict=True):
            column.extend(values)
    return lines
