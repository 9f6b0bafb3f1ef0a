"""Set apart the items that plainly carry their batch price everywhere. Being most, they stay in columns."""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from operator import attrgetter, ne
from typing import NamedTuple

from batches.join import aligned_verdicts, off_batch
from batches.models import Capture
from batches.readers.lines import picked, where
from batches.readers.readings import Readings
from rulebooks.gates import Verdict
from rulebooks.money import Money
from rulebooks.terms import Flag, Surface

from .surfaces import Change, Layers


class Line(NamedTuple):
    """An Item's row, without the cost of a model instance."""

    pk: int
    product_id: int
    code: str
    previous_price: Money | None
    batch_price: Money | None
    conflicting: bool
    marks: tuple[Flag, ...]


@dataclass
class Aligned:
    lines: list[Line] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    found: dict[Surface, Readings] = field(default_factory=dict)
    captures: dict[Surface, Capture] = field(default_factory=dict)

    @property
    def changed(self) -> int:
        """How many of them the batch moved."""
        return sum(map(ne, column(self.lines, "previous_price"), column(self.lines, "batch_price")))


def set_apart(
    lines: list[Line],
    key: str,
    layers: Mapping[Surface, Layers],
    changes: Mapping[Surface, Change],
    special: AbstractSet[int],
) -> tuple[Aligned, list[Line]]:
    """Return those, and the rest. `special` are the products that need judging alone whatever their prices."""
    tops = {surface: own.newest_since(changes.get(surface)) for surface, own in layers.items()}
    captures = {surface: top for surface, top in tops.items() if top and not (top.suspect or top.model_read)}
    if not lines or not captures or len(captures) < len(layers):
        return Aligned(), lines
    any_layers, codes, prices = next(iter(layers.values())), column(lines, "code"), column(lines, "batch_price")
    found = {surface: layers[surface].find_all(capture, codes, key) for surface, capture in captures.items()}
    alone = {
        *off_batch(prices, found.values()),
        *any_layers.catalogue.narrowed(codes, tuple(layers)),
        *where(column(lines, "marks")),
        *where(map(special.__contains__, column(lines, "product_id"))),
    }
    plain = [at for at in range(len(lines)) if at not in alone]
    found = {surface: readings.take(plain) for surface, readings in found.items()}
    verdicts = aligned_verdicts(picked(prices, plain), found, any_layers.store.money)
    return Aligned(picked(lines, plain), verdicts, found, captures if plain else {}), picked(lines, sorted(alone))


def column(lines: Sequence[Line], name: str) -> list:
    return list(map(attrgetter(name), lines))
