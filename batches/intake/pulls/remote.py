"""What each kind of source offers."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple


class Listed(NamedTuple):
    name: str
    # Changes whenever the file does.
    version: str
    size: int
    modified_at: datetime | None
    # It could still be being written, so it is taken only once its version has stood still.
    may_grow: bool
    chunks: Callable[[], Iterable[bytes]]


class Changed(Exception):
    """The file changed or went while it was being fetched."""


CHUNK_BYTES = 1024 * 1024
