"""Work on a whole list at once."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import compress, count
from operator import itemgetter
from typing import Any, TypeVar, overload

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


@overload
def picked(values: Sequence[T], keys: Sequence[int]) -> list[T]: ...
@overload
def picked(values: Mapping[K, T], keys: Sequence[K]) -> list[T]: ...
def picked(values: Any, keys: Sequence[Any]) -> list[Any]:
    """`[values[key] for key in keys]`, in half the time."""
    return list(itemgetter(*keys)(values)) if len(keys) > 1 else [values[key] for key in keys]


def is_uniform(column: Sequence[object]) -> bool:
    return bool(column) and column[-1] == column[0] and column.count(column[0]) == len(column)


def where(truths: Iterable[Any]) -> list[int]:
    return list(compress(count(), truths))


def each_once(work: Callable[[K], T], column: Sequence[K]) -> list[T]:
    """Like map, but working each distinct value out once."""
    if is_uniform(column):
        return [work(column[0])] * len(column)
    return picked({value: work(value) for value in set(column)}, column)
