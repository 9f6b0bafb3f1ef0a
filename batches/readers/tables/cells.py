"""A cell's text to a value, for one cell or for a whole column."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import polars as pl

from batches.readers import limits
from batches.readers.source import quoted
from batches.readers.values.codes import NotACode, check_code, tidy_code
from batches.readers.values.prices import NotAPrice, check_currency, is_blank

PRINTED_CHARACTERS = 60


class Unusable(ValueError):
    """A cell that cannot be used. The message is a whole sentence."""


class ParsedColumn(NamedTuple):
    value: pl.Expr
    # Why a cell is unusable. Null for one that is not.
    fault: pl.Expr


def parse_each(column: pl.Expr, texts: Iterable[str], parse: Callable[[str], Any], kind: pl.DataType) -> ParsedColumn:
    """Parse each of a column's distinct `texts` once. Any other cell gives null."""
    values, faults = {}, {}
    for text in texts:
        try:
            values[text] = parse(text)
        except Unusable as error:
            faults[text] = str(error)
    return ParsedColumn(looked_up(column, values, kind), looked_up(column, faults, pl.String()))


@contextmanager
def naming(name: str, text: str) -> Iterator[None]:
    """Make a whole sentence of what a value's parser raises."""
    try:
        yield
    except NotAPrice as error:
        raise Unusable(f"The {name.replace('_', ' ')} {quoted(text)} {error}.") from None


def looked_up(column: pl.Expr, answers: dict[str, Any], kind: pl.DataType) -> pl.Expr:
    if not (known := {text: answer for text, answer in answers.items() if answer is not None}):
        return pl.lit(None, kind)
    return column.replace_strict(pl.Series(list(known)), pl.Series(list(known.values()), dtype=kind), default=None)


def code_in(text: str) -> str:
    """A cell's item code, or "" for a blank."""
    code = tidy_code(text)
    try:
        check_code(code)
    except NotACode as error:
        raise Unusable(f"{quoted(code)} {error}.") from None
    return code


def check_priced_in(text: str, currency_code: str) -> None:
    """`text` is what a row or a header says that its currency is."""
    try:
        if currency_code and not is_blank(text):
            check_currency(text.strip()[:20], currency_code)
    except NotAPrice:
        raise Unusable(f"The price is in {quoted(text)}, not in {currency_code}.") from None


def description_in(text: str) -> str:
    return " ".join(text[: 4 * limits.DESCRIPTION_CHARACTERS].split())[: limits.DESCRIPTION_CHARACTERS]


def descriptions_in(column: pl.Expr) -> pl.Expr:
    spaced = column.str.head(4 * limits.DESCRIPTION_CHARACTERS).str.replace_all(r"\s{2,}|[^\S ]", " ")
    return spaced.str.strip_chars().str.head(limits.DESCRIPTION_CHARACTERS)


def as_printed(column: pl.Expr) -> pl.Expr:
    return column.str.strip_chars().str.head(PRINTED_CHARACTERS)
