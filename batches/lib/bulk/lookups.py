"""Ask about more values than a statement has room for parameters."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models.expressions import RawSQL

T = TypeVar("T")

# Under every database's limit on a statement's parameters.
CHUNK = 900


def chunked(values: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def among(values: Iterable[int] | Iterable[str]) -> RawSQL | list[Any]:
    """For `__in`, with any number of values: many travel as one parameter."""
    listed = list(values)
    if connection.vendor != "postgresql":
        return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(listed)])
    if len(listed) <= CHUNK:
        return listed  # PostgreSQL takes these to an index whatever its statistics say.
    return RawSQL(f"SELECT unnest(%s::{'bigint' if isinstance(listed[0], int) else 'text'}[])", [listed])
