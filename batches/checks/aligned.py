"""Set apart the items that plainly carry their batch price everywhere. Being most, they stay in columns."""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from operator import ne
from typing import TypeVar

from batches.captures.surfaces import Change, Layers
from batches.domain.join import off_batch
from batches.lib.columns import picked, where
from batches.models import Capture
from batches.prices.lines import BatchLines
from batches.readers.tables.readings import Readings
from rulebooks.terms import Surface

T = TypeVar("T")


@dataclass
class Aligned:
    """`positions` say which of the lines, and of the readings found for them, are the aligned ones."""

    lines: BatchLines = field(default_factory=BatchLines)
    found: dict[Surface, Readings] = field(default_factory=dict)
    positions: list[int] = field(default_factory=list)
    captures: dict[Surface, Capture] = field(default_factory=dict)
    # Surfaces whose file is still to come. If there are any, the items are aligned only on the others.
    waiting_for: tuple[Surface, ...] = ()

    def of(self, column: Sequence[T]) -> list[T]:
        return picked(column, self.positions)

    @cached_property
    def ids(self) -> list[int]:
        return self.of(self.lines.ids)

    @cached_property
    def tags_confirmed(self) -> list[bool]:
        shelf = self.found.get(Surface.SHELF)
        return list(map(bool, self.of(shelf.stamps))) if shelf else [False] * len(self.positions)

    @property
    def changed(self) -> int:
        """How many of them the batch moved."""
        return sum(map(ne, self.of(self.lines.previous_prices), self.of(self.lines.batch_prices)))


def set_apart(
    lines: BatchLines,
    key: str,
    layers: Mapping[Surface, Layers],
    changes: Mapping[Surface, Change],
    special: AbstractSet[int],
) -> tuple[Aligned, BatchLines]:
    """Return those, and the rest. `special` are the products that need judging alone whatever their prices."""
    tops = {surface: own.newest_since(changes.get(surface)) for surface, own in layers.items()}
    captures = {surface: top for surface, top in tops.items() if top and not (top.suspect or top.model_read)}
    waiting_for = tuple(
        s for s, top in tops.items() if not top and s in changes and layers[s].now < changes[s].deadline
    )
    if not lines or not layers or len(captures) + len(waiting_for) < len(layers):
        return Aligned(), lines
    found = {surface: layers[surface].find_all(capture, lines.codes, key) for surface, capture in captures.items()}
    alone = {
        *off_batch(lines.batch_prices, found.values()),
        *next(iter(layers.values())).catalogue.narrowed(lines.codes, tuple(layers)),
        *where(map(lines.doubts.__contains__, lines.ids if lines.doubts else ())),
        *where(map(special.__contains__, lines.products if special else ())),
    }
    plain = list(filterfalse(alone.__contains__, range(len(lines))))
    return Aligned(lines, found, plain, captures, waiting_for) if plain else Aligned(), lines.take(sorted(alone))
