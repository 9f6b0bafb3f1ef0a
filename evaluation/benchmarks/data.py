"""Seeded files, with the statuses that they were built to have."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from random import Random

from rulebooks.terms import SURFACES, Status

_NAMES = ("Whole milk", "Rye crackers", "Olive oil", "Ground coffee", "Bin liners", "Red lentils", "Dish soap")
# The share of a batch's items on which one surface is stale, has another price, or lacks the item.
_STALE, _OTHER, _ABSENT = 0.03, 0.01, 0.005
# The share of the other items on which one surface has another price.
_STRAY = 0.001

Labels = dict[str, Status]


@dataclass
class Range:
    """A shop's items, and their prices in cents."""

    chance: Random
    prices: dict[str, int]

    @classmethod
    def of(cls, size: int, seed: int) -> "Range":
        chance = Random(seed)
        codes = (f"SKU-{number:07}" for number in chance.sample(range(10**7), size))
        return cls(chance, {code: max(49, round(chance.lognormvariate(6, 0.9))) for code in codes})

    def change(self, codes: Sequence[str]) -> dict[str, int]:
        """Move these prices by up to a tenth. Returns what they were."""
        before = {code: self.prices[code] for code in codes}
        for code, cents in before.items():
            self.prices[code] += self.chance.choice((-1, 1)) * self.chance.randint(2, max(2, cents // 10))
        return before


def write_batch(path: Path, shop: Range, previous: dict[str, int], reference: str, day: date) -> None:
    header = ("batch_ref", "effective_from", "item_ref", "description", "previous_price", "batch_price")
    rows = (
        (reference, day, code, f"{_NAMES[n % len(_NAMES)]} {code[-3:]}g", _text(cents), _text(shop.prices[code]))
        for n, (code, cents) in enumerate(previous.items())
    )
    _write(path, header, rows)


def write_surfaces(
    folder: Path, shop: Range, previous: dict[str, int], chance: Random, day: date, prefix: str = ""
) -> Labels:
    """Each file in an order of its own. Returns the items that are not aligned."""
    shown, labels = {surface: dict(shop.prices) for surface in SURFACES}, {}
    for code, was in previous.items():
        draw, prices = chance.random(), shown[chance.choice(SURFACES)]
        if draw < _STALE and was != prices[code]:
            prices[code], labels[code] = was, Status.NOT_PROPAGATED
        elif _STALE <= draw < _STALE + _OTHER:
            prices[code], labels[code] = max(was, prices[code]) + 10, Status.DIVERGED
        elif _STALE + _OTHER <= draw < _STALE + _OTHER + _ABSENT:
            del prices[code]
            labels[code] = Status.NOT_DETERMINABLE
    others = [code for code in shop.prices if code not in previous]
    for code in chance.sample(others, round(_STRAY * len(others))):
        # Further off than any earlier price of the item's.
        shown[chance.choice(SURFACES)][code], labels[code] = shop.prices[code] * 5 // 4 + 10, Status.DIVERGED
    for surface, prices in shown.items():
        rows = [(code, _text(cents), day) for code, cents in prices.items()]
        chance.shuffle(rows)
        _write(folder / f"{prefix}{surface}.csv", ("item_ref", "price", "stamped_on"), rows)
    return labels


def one_store(folder: Path, items: int, seed: int, day: date) -> Labels:
    """A batch, and three files with a fifth more rows."""
    folder.mkdir(parents=True)
    shop = Range.of(items * 6 // 5, seed)
    previous = shop.change(list(shop.prices)[:items])
    write_batch(folder / "batch.csv", shop, previous, "BENCH", day)
    return write_surfaces(folder, shop, previous, shop.chance, day)


def write_stores(path: Path, count: int) -> list[str]:
    codes = [f"S{number:03}" for number in range(count)]
    _write(path, ("store", "region", "currency", "time_zone"), ((code, code[-1], "EUR", "UTC") for code in codes))
    return codes


def _text(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
