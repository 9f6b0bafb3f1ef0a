import zlib

from django.db import connection


def advisory_lock(name: str) -> None:
    """Wait until no other transaction holds this name, and hold it to the end of ours. SQLite's writers always do."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.encode())])
