from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from copy import copy
from datetime import date
from functools import cached_property
from itertools import count
from typing import Any, Self

from django.db import models

from batches.lib import packing
from batches.lib.columns import picked, where
from rulebooks import gates
from rulebooks.money import Currency, Money
from rulebooks.terms import STAMP_FIELDS, SURFACES, Flag, Status, Surface

from .batches import Item
from .captures import Capture
from .checks import Check, Result
from .fields import SurfacesField, busy_key


class AlignedBlockQuerySet(models.QuerySet["AlignedBlock"]):
    def current(self) -> Self:
        return self.filter(replaced_at=None)

    def results_of(self, items: Iterable[Item]) -> list[Result]:
        """What these blocks say of these items."""
        if not (by_id := {item.pk: item for item in items}):
            return []
        near = self.filter(first_item__lte=max(by_id), last_item__gte=min(by_id))
        near = near.filter(batch_check__batch__in={item.batch_id for item in by_id.values()})
        blocks = near.select_related("batch_check__store", "batch_check__batch", "batch_check__rulebook")
        return [result for block in blocks for result in block.results_of(by_id)]

    def unconfirmed(self) -> Self:
        return self.filter(compared__contains=Surface.SHELF, tags_confirmed=False)

    def item_ids(self) -> list[int]:
        return [item for block in self for item in block.item_ids]


class AlignedBlock(models.Model):
    """The results of items that plainly carried their batch price everywhere, packed into one row.

    They are nearly all of a night's results, and differ only in where each price was printed.
    An item's current result in a check is a Result, or is in a block, and never both.
    """

    MOST_ITEMS = 2000

    batch_check = busy_key(Check, "aligned_blocks", indexed=True)
    created_at = models.DateTimeField()
    replaced_at = models.DateTimeField(null=True)
    compared = SurfacesField()
    tags_confirmed = models.BooleanField()
    shelf_capture = busy_key(Capture, null=True)
    pos_capture = busy_key(Capture, null=True)
    digital_capture = busy_key(Capture, null=True)

    size = models.PositiveIntegerField()
    first_item = models.BigIntegerField()
    last_item = models.BigIntegerField()
    # Columns, named as Result's fields are: the item, and each surface's line, printed text and date.
    packed = models.BinaryField()

    objects = AlignedBlockQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.size:,} aligned items"

    @cached_property
    def columns(self) -> Mapping[str, Sequence[Any]]:
        return packing.unpack(self.packed)

    @property
    def item_ids(self) -> Sequence[int]:
        return self.columns["item_id"]

    def holding(self, columns: Mapping[str, Sequence[Any]]) -> Self:
        """A block like this one, not yet stored, of these items. Dates are given in ISO format."""
        block, ids = copy(self), columns["item_id"]
        block.pk, block.size, block.first_item, block.last_item = None, len(ids), min(ids), max(ids)
        block.columns, block.packed = columns, packing.pack(columns)
        return block

    def only(self, items: Container[int]) -> Self:
        positions = where(map(items.__contains__, self.item_ids))
        return self.holding({name: picked(column, positions) for name, column in self.columns.items()})

    def verdict(self, price: Money) -> gates.Verdict:
        return gates.aligned(price, self.compared, self.tags_confirmed, self.batch_check.store.money)

    def results_of(self, items: Mapping[int, Item]) -> Iterator[Result]:
        """As they would be if each had a row. They have no id, and must not be saved."""
        alike = {f"{surface}_capture_id": getattr(self, f"{surface}_capture_id") for surface in SURFACES}
        alike |= {name: getattr(self, name) for name in ("batch_check", "created_at", "replaced_at", "compared")}
        for at, item in zip(count(), map(items.get, self.item_ids)):
            if item:
                own = {name: column[at] for name, column in self.columns.items() if name != "item_id"}
                for surface in self.compared:
                    stamp = own[STAMP_FIELDS[surface]]
                    own[STAMP_FIELDS[surface]] = stamp and date.fromisoformat(stamp)
                    own[f"{surface}_price"] = item.batch_price
                yield Result(item=item, **alike, **own, **Result.fields_for(self.verdict(item.batch_price or 0)))


def tally_of(blocks: Iterable[AlignedBlock]) -> Counter[tuple[Status, tuple[Flag, ...], bool]]:
    """How many of their items have each status, flags and advisory."""
    counts: Counter[tuple[Status, tuple[Flag, ...], bool]] = Counter()
    for block in blocks:
        verdict = gates.aligned(0, block.compared, block.tags_confirmed, Currency())
        counts[verdict.status, verdict.flags, verdict.advisory] += block.size
    return counts
