"""Write many rows without making a model instance for each, which takes several times as long as the write."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, models, transaction

T = TypeVar("T")
# Under every database's limit on a statement's parameters.
CHUNK = 900
_ANALYZE_FROM = 10_000
_PLAIN = (models.IntegerField, models.BooleanField, models.CharField, models.TextField, models.ForeignKey)


def chunked(values: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def insert(model: type[models.Model], rows: Iterable[dict[str, Any]], **shared: Any) -> None:
    """Insert rows by attribute name. A field that neither a row nor `shared` gives takes its default."""
    fields = [field for field in model._meta.fields if not field.primary_key]
    defaults = {field.attname: field.get_default() for field in fields} | shared
    values = _prepared(fields, ([*(defaults | row).values()] for row in rows))
    table, columns = _quote(model._meta.db_table), ", ".join(_quote(field.column) for field in fields)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        # In pieces, because `rows` may itself query the database, which cannot be done during a COPY.
        count = 0
        for chunk in chunked(values, 20_000):
            count += len(chunk)
            if connection.vendor == "postgresql":
                with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                    for row in chunk:
                        copy.write_row(row)
            else:
                cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})", chunk)
        if count >= _ANALYZE_FROM and connection.vendor == "postgresql":
            # Until autovacuum comes round, the planner would take these for one row, and join them by nested loops.
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")


def update(model: type[models.Model], objects: Iterable[models.Model], names: Sequence[str]) -> None:
    """Like bulk_update, whose CASE expressions slow down with the square of the rows."""
    fields = [field for field in model._meta.fields if field.name in names]
    rows = ([*(getattr(each, field.attname) for field in fields), each.pk] for each in objects)
    assignments = ", ".join(f"{_quote(field.column)} = %s" for field in fields)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        for chunk in chunked(_prepared(fields, rows)):
            cursor.executemany(f"UPDATE {_quote(model._meta.db_table)} SET {assignments} WHERE id = %s", chunk)


def _prepared(fields: Sequence[models.Field], rows: Iterable[list[Any]]) -> Iterator[list[Any]]:
    database = transaction.get_connection()
    adapted = [(at, field) for at, field in enumerate(fields) if not isinstance(field, _PLAIN)]
    # Neighbouring rows mostly share their timestamps and flags, so each column remembers its last value.
    last: dict[int, tuple[Any, Any]] = {}
    for row in rows:
        for at, field in adapted:
            if at not in last or last[at][0] is not row[at]:
                last[at] = row[at], field.get_db_prep_save(row[at], database)
            row[at] = last[at][1]
        yield row


def _quote(name: str | None) -> str:
    return connection.ops.quote_name(str(name))
