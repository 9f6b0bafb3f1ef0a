"""What the ORM lacks for work on many rows at once."""

from .locks import advisory_lock
from .lookups import CHUNK, among, chunked
from .writes import insert, insert_columns, insert_objects, update

__all__ = ["CHUNK", "advisory_lock", "among", "chunked", "insert", "insert_columns", "insert_objects", "update"]
