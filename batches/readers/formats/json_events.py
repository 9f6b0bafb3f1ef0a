"""JSON and JSON Lines as events, streamed, with every number's digits kept."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import ijson

from batches.readers import limits
from batches.readers.source import Number, Problem, Refusal, Source

from .text import lines, pieces
from .trees import Event, TreeEvent, too_deep

_BROKEN = (ijson.JSONError, ValueError, ArithmeticError)


def events(source: Source, encoding: str) -> Iterator[Event]:
    try:
        yield from _walk(source.name, _tokens(pieces(source, encoding)), line=0)
    except _BROKEN as error:
        message = "The JSON is not valid, or is cut short. Correct the export."
        raise Refusal(source.name, message, _line_of_fault(source, encoding)) from error


def line_events(source: Source, encoding: str, problems: list[Problem]) -> Iterator[Event]:
    problems.clear()
    for number, line in enumerate(lines(source, encoding), start=1):
        if not line.strip():
            continue
        try:
            yield from list(_walk(source.name, _tokens([line]), number))
        except _BROKEN:
            problems.append(Problem(source.name, number, "This line is not valid JSON."))


def _tokens(texts: Iterable[str]) -> Iterator[tuple[str, Any]]:
    tokens = ijson.sendable_list()
    parser = ijson.basic_parse_coro(tokens)
    for text in filter(None, texts):
        parser.send(text.encode())
        yield from tokens
        tokens.clear()
    parser.close()
    yield from tokens


def _walk(name: str, tokens: Iterator[tuple[str, Any]], line: int) -> Iterator[Event]:
    """An array is transparent: each of its members goes by the array's own key."""
    key = ""
    outer: list[str] = []
    for kind, value in tokens:
        if kind == "map_key":
            key = _storable(value)
        elif kind in ("start_map", "start_array"):
            outer.append(key)
            if len(outer) > limits.NESTING_DEPTH:
                raise too_deep(name, line)
            if kind == "start_map":
                yield TreeEvent.OPEN, key, "", line
        elif kind in ("end_map", "end_array"):
            key = outer.pop()
            if kind == "end_map":
                yield TreeEvent.CLOSE, "", "", line
        elif kind == "number":
            yield TreeEvent.VALUE, key, Number(value), line
        else:
            yield TreeEvent.VALUE, key, "" if value is None else _storable(str(value)), line


def _storable(text: str) -> str:
    return text.replace("\x00", "\ufffd")


def _line_of_fault(source: Source, encoding: str) -> int | None:
    """The streaming parser gives no position. The standard one does, and here it is told to keep nothing."""

    def discard(_: object) -> None:
        return None

    with suppress(RecursionError):
        try:
            text = "".join(pieces(source, encoding))
            json.loads(text, object_pairs_hook=discard, parse_float=discard, parse_int=discard)
        except json.JSONDecodeError as error:
            return error.lineno
        # Python accepts these, and writes them, but they are not JSON.
        if constant := re.search(r":\s*-?(?:NaN|Infinity)\b", text):
            return text.count("\n", 0, constant.end()) + 1
    return None
