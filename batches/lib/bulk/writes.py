"""Write many rows. bulk_create and bulk_update take several times as long to build their SQL as it takes to run."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from django.db import connection, models, transaction

from .lookups import chunked

_ROWS_AT_ONCE = _ANALYZE_FROM = 5000
# The drivers take these fields' values as they are.
_PLAIN = (models.IntegerField, models.BooleanField, models.ForeignKey, models.CharField, models.TextField)


def insert(model: type[models.Model], rows: Iterable[Mapping[str, Any]], **shared: Any) -> None:
    """Insert rows by attribute name. A field that neither a row nor `shared` gives takes its default."""
    defaults = _defaults(model) | shared
    for chunk in chunked(rows, _ROWS_AT_ONCE):
        names = set().union(*chunk)
        insert_columns(model, {name: [row.get(name, defaults[name]) for row in chunk] for name in names}, **shared)


def insert_objects(model: type[models.Model], objects: Sequence[models.Model]) -> None:
    """Unlike bulk_create, this leaves their ids unset."""
    insert_columns(model, {name: list(map(attrgetter(name), objects)) for name in _defaults(model)})


def insert_columns(model: type[models.Model], columns: Mapping[str, Sequence[Any]], **shared: Any) -> None:
    if not (size := len(next(iter(columns.values())))):
        return
    fields = {field.attname: field for field in model._meta.fields}
    others = {name: value for name, value in (_defaults(model) | shared).items() if name not in columns}
    constants = tuple(fields[name].get_db_prep_save(value, connection) for name, value in others.items())
    cells = (_prepared(fields[name], column) for name, column in columns.items())
    rows = (row + constants for row in zip(*cells, strict=True))
    names = [_quote(fields[name].column) for name in (*columns, *others)]
    target = f"{_quote(model._meta.db_table)} ({', '.join(names)})"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            for chunk in chunked(rows, _ROWS_AT_ONCE):
                cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(names))})", chunk)
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        if size >= _ANALYZE_FROM:
            _analyze_if_outgrown(cursor, model, size)


def update(model: type[models.Model], objects: Iterable[models.Model], names: Sequence[str]) -> None:
    fields = [field for field in model._meta.fields if field.name in names]
    assignments = ", ".join(f"{_quote(field.column)} = %s" for field in fields)
    for chunk in chunked(objects, _ROWS_AT_ONCE):
        cells = (_prepared(field, map(attrgetter(field.attname), chunk)) for field in fields)
        rows = zip(*cells, map(attrgetter("pk"), chunk), strict=True)
        with transaction.atomic(savepoint=False), connection.cursor() as cursor:
            cursor.executemany(f"UPDATE {_quote(model._meta.db_table)} SET {assignments} WHERE id = %s", list(rows))


def _analyze_if_outgrown(cursor: Any, model: type[models.Model], added: int) -> None:
    """Until autovacuum comes round, the planner would take the new rows for a few, and join them by nested loops."""
    cursor.execute("SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [_quote(model._meta.db_table)])
    if 10 * added > cursor.fetchone()[0]:
        keys = [_quote(field.column) for field in model._meta.fields if field.is_relation or field.null]
        cursor.execute("SET LOCAL default_statistics_target = 10")  # A small sample will do until then.
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {_quote(model._meta.db_table)} ({', '.join(['id', *keys[:6]])})")


def _defaults(model: type[models.Model]) -> dict[str, Any]:
    return {field.attname: field.get_default() for field in model._meta.fields if not field.primary_key}


def _prepared(field: models.Field, values: Iterable[Any]) -> Iterable[Any]:
    database = transaction.get_connection()
    return values if isinstance(field, _PLAIN) else (field.get_db_prep_save(value, database) for value in values)


def _quote(name: str | None) -> str:
    return connection.ops.quote_name(str(name))
