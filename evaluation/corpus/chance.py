"""Draws that are the same on every platform and Python version."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Chance:
    """Python promises a seed's sequence for `random()` alone, not for `choice`, `shuffle` or `randint`."""

    def __init__(self, seed: str) -> None:
        self._random = Random(seed).random

    def between(self, low: int, high: int) -> int:
        """Both ends can be drawn."""
        return low + int(self._random() * (high - low + 1))

    def one_in(self, times: int) -> bool:
        return self.between(1, times) == 1

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, things: Iterable[T]) -> list[T]:
        return sorted(things, key=lambda _: self._random())
