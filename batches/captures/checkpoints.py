"""Fold a long history of frames without reading all of it again each night.

A checkpoint is only a short cut. It is named after all that went into it, so none is ever stale, and any may be lost.
"""

import hashlib
import io
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import TypeVar

import polars as pl
from django.core.cache import caches

T = TypeVar("T")
EVERY = 4


def folded(
    steps: Sequence[T],
    name: Callable[[T], object],
    load: Callable[[T], pl.DataFrame],
    fold: Callable[[Iterable[pl.DataFrame]], pl.DataFrame],
) -> pl.DataFrame:
    """`fold(map(load, steps))`, for a fold that can go on from its own result. Equal names mean equal frames."""
    cache, last = caches["checkpoints"], len(steps) - len(steps) % EVERY
    keys = list(accumulate(map(name, steps), _key_after, initial=str(fold([]).schema)))
    done, start = 0, []
    for count in range(last, 0, -EVERY):
        if kept := cache.get(keys[count]):
            done, start = count, [pl.read_ipc(kept)]
            break
    if done < last:
        start, packed = [fold([*start, *map(load, steps[done:last])])], io.BytesIO()
        start[0].write_ipc(packed, compression="zstd")
        cache.set(keys[last], packed.getvalue())
    return fold([*start, *map(load, steps[last:])])


def _key_after(key: str, name: object) -> str:
    return hashlib.sha256(f"{key} {name}".encode()).hexdigest()
