"""How much a file may hold. All are above real use; past them a file is refused before it fills memory."""

from .source import Refusal

MEGABYTE = 1024 * 1024

FILE_BYTES = 200 * MEGABYTE
UNPACKED_BYTES = 500 * MEGABYTE
ARCHIVE_DEPTH = 2
ROWS = 2_000_000
COLUMNS = 2_000
SHEET_CELLS = 40_000_000
# Sheets may span this many cells whatever they hold, and beyond that so many for each that is filled.
SPARSE_CELLS, SPAN_FOR_EACH_CELL = 1_000_000, 20
NESTING_DEPTH = 32
LINE_CHARACTERS = 4 * MEGABYTE
CODE_CHARACTERS = 100
DESCRIPTION_CHARACTERS = 300


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise Refusal(name, f"The file is over the limit of {FILE_BYTES // MEGABYTE} MB. Split it, or compress it.")


def too_many_rows(name: str) -> Refusal:
    return Refusal(name, f"The file has more than the limit of {ROWS:,} rows. Split it, for example by store.")


def too_many_columns(name: str, line: int | None = None) -> Refusal:
    return Refusal(name, f"The file has more than the limit of {COLUMNS:,} columns. Export fewer.", line)
