"""Write many rows without making a model instance for each, which takes several times as long as the write."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import Any, TypeVar

from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL

from batches.lib.columns import each_once, is_uniform

T = TypeVar("T")
Columns = list[Sequence[Any]]

# Under every database's limit on a statement's parameters.
CHUNK = 900
_FEW = 20
_ROWS_AT_ONCE = _ANALYZE_FROM = 5000
_NUMBERS = (models.IntegerField, models.BooleanField, models.ForeignKey)
_TEXTS = (models.CharField, models.TextField)
_COPY_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def chunked(values: Iterable[T], size: int = CHUNK) -> Iterator[list[T]]:
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def among(values: Iterable[int] | Iterable[str]) -> RawSQL | list[Any]:
    """For `__in`, with any number of values: many travel as one parameter."""
    listed = list(values)
    if connection.vendor != "postgresql":
        return RawSQL("SELECT value FROM json_each(%s)", [as_array(listed)])
    if len(listed) <= CHUNK:
        return _spelled(listed)  # PostgreSQL takes these to an index whatever its statistics say.
    return RawSQL(f"SELECT unnest(%s::{'bigint' if isinstance(listed[0], int) else 'text'}[])", [as_array(listed)])


def as_array(values: list[Any]) -> str:
    """Ids or texts, as the database reads many values from one."""
    if connection.vendor != "postgresql":
        return json.dumps(values)
    if not values or isinstance(values[0], int):
        return "{" + ",".join(map(str, values)) + "}"
    return '{"' + '","'.join(str(text).replace("\\", "\\\\").replace('"', '\\"') for text in values) + '"}'


def _spelled(values: list[Any]) -> RawSQL | list[Any]:
    """Django and the driver take as long over some hundreds of parameters as the server does over the query."""
    many_ids = len(values) > _FEW and set(map(type, values)) == {int}
    return RawSQL(",".join(map(str, values)), []) if many_ids else values


def advisory_lock(name: str) -> None:
    """Wait until no other transaction holds this name, and hold it to the end of ours. SQLite's writers always do."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.encode())])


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
    # Each value that is sent takes time, so one that all rows share is sent once, and a null not at all.
    varying = {name: column for name, column in columns.items() if not is_uniform(column)} or columns
    alike = _defaults(model) | shared | {name: column[0] for name, column in columns.items()}
    constants = {
        name: _prepared(fields[name], [value])[0]
        for name, value in alike.items()
        if name not in varying and value is not None
    }
    names = ", ".join(_quote(fields[name].column) for name in (*varying, *constants))
    parts = (
        [_prepared(fields[name], column[start : start + _ROWS_AT_ONCE]) for name, column in varying.items()]
        for start in range(0, size, _ROWS_AT_ONCE)
    )
    write = _copy if connection.vendor == "postgresql" else _insert_values
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        write(cursor, f"{_quote(model._meta.db_table)} ({names})", parts, list(constants.values()))
        if size >= _ANALYZE_FROM and connection.vendor == "postgresql":
            _analyze_if_outgrown(cursor, model, size)


def update(model: type[models.Model], objects: Iterable[models.Model], names: Sequence[str]) -> None:
    """Like bulk_update, whose CASE expressions slow down with the square of the rows."""
    fields = [field for field in model._meta.fields if field.name in names]
    write = _update_at_once if connection.vendor == "postgresql" else _update_each
    for chunk in chunked(objects, _ROWS_AT_ONCE):
        columns = [_prepared(field, list(map(attrgetter(field.attname), chunk))) for field in fields]
        rows = list(zip(*columns, map(attrgetter("pk"), chunk), strict=True))
        with transaction.atomic(savepoint=False), connection.cursor() as cursor:
            write(cursor, _quote(model._meta.db_table), fields, rows)


def _update_each(cursor: Any, table: str, fields: list[models.Field], rows: list[tuple[Any, ...]]) -> None:
    assignments = ", ".join(f"{_quote(field.column)} = %s" for field in fields)
    cursor.executemany(f"UPDATE {table} SET {assignments} WHERE id = %s", rows)


def _update_at_once(cursor: Any, table: str, fields: list[models.Field], rows: list[tuple[Any, ...]]) -> None:
    """PostgreSQL would plan a statement for each row."""
    # A cast to a text of limited length would cut it short, where an assignment refuses it.
    kinds = ("text" if isinstance(field, _TEXTS) else field.cast_db_type(connection) for field in fields)
    values = ", ".join(f"(cells ->> {at})::{kind}" for at, kind in enumerate(kinds))
    names = ", ".join(_quote(field.column) for field in fields)
    source = "FROM jsonb_array_elements(%s) AS cells WHERE id = (cells ->> -1)::bigint"
    cursor.execute(f"UPDATE {table} SET ({names}) = ROW({values}) {source}", [json.dumps(rows, default=str)])


def _copy(cursor: Any, target: str, parts: Iterable[Columns], constants: list[Any]) -> None:
    """The server stores one part while the next is spelled out."""
    ending = "".join(f"\t{_copy_text(value)}" for value in constants) + "\n"
    with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for columns in parts:
            copy.write(ending.join(map("\t".join, zip(*map(_copy_texts, columns), strict=True))) + ending)


def _copy_texts(column: Sequence[Any]) -> Iterable[str]:
    kinds = set(map(type, column))
    if kinds == {int}:
        return map(str, column)
    if all(issubclass(kind, str) for kind in kinds):
        joined = "".join(column)
        if not any(mark in joined for mark in "\\\t\n\r"):
            return column
    return each_once(_copy_text, column)


def _copy_text(value: object) -> str:
    if isinstance(value, bytes):
        return rf"\\x{value.hex()}"
    return r"\N" if value is None else str(value).translate(_COPY_ESCAPES)


def _insert_values(cursor: Any, target: str, parts: Iterable[Columns], constants: list[Any]) -> None:
    """SQLite takes several times as long over a statement for each row."""
    for columns in parts:
        row, width = f"({', '.join(['%s'] * len(columns))})", len(columns)
        cells = chain.from_iterable(zip(*columns, strict=True))
        for size, alike in groupby(chunked(cells, (CHUNK - len(constants)) // width * width), len):
            select = f"SELECT *{', %s' * len(constants)} FROM (VALUES {', '.join([row] * (size // width))})"
            cursor.executemany(f"INSERT INTO {target} {select}", (constants + values for values in alike))


def _analyze_if_outgrown(cursor: Any, model: type[models.Model], added: int) -> None:
    """Until autovacuum comes round, the planner would take the new rows for a few, and join them by nested loops."""
    cursor.execute("SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [_quote(model._meta.db_table)])
    if 10 * added > cursor.fetchone()[0]:
        keys = [_quote(field.column) for field in model._meta.fields if field.is_relation or field.null]
        cursor.execute("SET LOCAL default_statistics_target = 10")  # A small sample will do until then.
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {_quote(model._meta.db_table)} ({', '.join(['id', *keys[:6]])})")


def _defaults(model: type[models.Model]) -> dict[str, Any]:
    return {field.attname: field.get_default() for field in model._meta.fields if not field.primary_key}


def _prepared(field: models.Field, column: Sequence[Any]) -> Sequence[Any]:
    if isinstance(field, _NUMBERS + _TEXTS):
        return column
    if isinstance(field, models.BinaryField):
        return [None if value is None else bytes(value) for value in column]
    if isinstance(field, models.JSONField):
        return [json.dumps(value) if value or value != {} else "{}" for value in column]
    database = transaction.get_connection()
    return each_once(lambda value: field.get_db_prep_save(value, database), column)


def _quote(name: str | None) -> str:
    return connection.ops.quote_name(str(name))
