"""Queries that are built once in a process, and planned once on a connection.

Django and PostgreSQL take several times as long to build and plan a small query as to answer it, and a night or a
page is mostly small queries. No answer is ever kept.
"""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from copy import copy
from datetime import date, datetime
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar
from uuid import UUID

from django.db import connection, models, transaction
from django.db.models import Expression, QuerySet

from .bulk import as_array

P = ParamSpec("P")
Row = TypeVar("Row")

# A kept plan is made for about ten values. With far more, it could take far longer than planning anew.
FEW = 128
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Turn a function that returns a queryset into one that returns its rows.

    The function is run once, with a stand-in for each argument but None, True and False. So it may hand an argument
    only to a lookup, and must take all that can change as an argument, the time too. A collection is for `__in`.
    """
    statements: dict[Hashable, _Statement] = {}

    @wraps(build)
    def rows(*args: P.args, **kwargs: P.kwargs) -> list[Row]:
        given = {f"p{at}": value for at, value in enumerate(args)} | kwargs
        fixed = {name: value for name, value in given.items() if value is None or isinstance(value, bool)}
        shape = (*given, *fixed.items())
        if shape not in statements:
            stand_ins: Any = {name: _Argument(name, value) for name, value in given.items()} | fixed
            with connection.execute_wrapper(_refuse):
                queryset = build(*list(stand_ins.values())[: len(args)], **{name: stand_ins[name] for name in kwargs})
                statements[shape] = _Statement(queryset)
        return statements[shape].rows({name: value for name, value in given.items() if name not in fixed})

    return rows


def by_id(model: type[models.Model]) -> Callable[[Collection[int]], list[Any]]:
    return prepared(lambda ids: model._default_manager.filter(pk__in=ids).order_by())


class _Argument(Expression):
    def __init__(self, name: str, value: object) -> None:
        super().__init__(models.Field())
        self.name, self.many = name, _is_many(value)

    def as_sql(self, *_: Any, **__: Any) -> Any:
        return "%s", [self]


class _Statement:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self.queryset, self.compiler = queryset, queryset.query.get_compiler(connection=connection)
        sql, values = self.compiler.as_sql()
        self.sql = sql.replace("%%", "%%%%") % tuple(map(_spelled, values))
        any_of = "= ANY({})" if connection.vendor == "postgresql" else "IN (SELECT value FROM json_each({}))"
        for place in {_spelled(value) for value in values if isinstance(value, _Argument) and value.many}:
            self.sql = self.sql.replace(f"IN ({place})", any_of.format(place))

    def rows(self, arguments: dict[str, Any]) -> list[Any]:
        """Django makes the rows, as if it had just compiled the query and been given this answer."""
        if self.queryset.query.select_for_update and not connection.in_atomic_block:
            raise transaction.TransactionManagementError("Rows can be locked only in a transaction.")
        answer = [row[: self.compiler.col_count] for row in _ask(self.sql, arguments)]
        queryset: Any = self.queryset.all()
        compiler: Any = copy(self.compiler)
        compiler.connection, compiler.execute_sql = transaction.get_connection(), lambda *_, **__: [answer]
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)


def _ask(sql: str, arguments: dict[str, Any]) -> Sequence[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and all(len(v) <= FEW for v in arguments.values() if _is_many(v)):
            from psycopg import Cursor  # noqa: PLC0415 - slow to load

            # Django's own cursor spells the arguments out, so that the server never sees one statement twice.
            cursor.cursor.close()
            cursor.cursor = Cursor(connection.connection)
        cursor.execute(sql, {name: _sent(value) for name, value in arguments.items()})
        return list(cursor.fetchall())


def _spelled(value: object) -> str:
    """Constants are part of the statement, or no partial index could serve it."""
    if isinstance(value, _Argument):
        return f"%({value.name})s"
    if _DAY.match(str(value)):
        raise TypeError("A prepared query must take a day or a time as an argument.")
    editor: Any = connection.schema_editor()
    return str(editor.quote_value(value)).replace("%", "%%")


def _sent(value: object) -> Any:
    match value:
        case models.Model():
            return value.pk
        case datetime():
            return connection.ops.adapt_datetimefield_value(value)
        case date():
            return connection.ops.adapt_datefield_value(value)
        case str():
            return str(value)
        case UUID():
            return value.hex
        case Collection():
            return as_array([each.pk if isinstance(each, models.Model) else each for each in value])
    return value


def _is_many(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)


def _refuse(*_: Any) -> NoReturn:
    raise TypeError("A prepared query must not ask the database while it is built.")
