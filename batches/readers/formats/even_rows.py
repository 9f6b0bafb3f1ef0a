"""Let polars split a CSV's lines, where each is plainly one row of the header's width.

It knows no line numbers, fails a whole file for one stray quote, and pads or cuts a ragged row. So it sees no others.
"""

import csv
from itertools import islice

import polars as pl

from batches.readers.source import Source

from .grid import EvenRows, Row
from .text import passages

_PASSAGES_AT_ONCE = 64
# Past these, the tokeniser is the better way.
_WIDEST, _MOST_OTHER_ROWS = 200, 50_000


def split_evenly(source: Source, encoding: str, separator: str, width: int) -> EvenRows | None:
    """None where a row may run over several lines."""
    if not 1 < width <= _WIDEST or separator not in (",", ";", "\t", "|"):
        return None
    cell = f'(?:"(?:[^"]|"")*"|[^" {separator}][^"{separator}]*|)'
    is_even = pl.col("text").str.contains(f"^{cell}(?:[{separator}]{cell}){{{width - 1}}}$")
    schema = {str(at): pl.String for at in range(width)}
    unread, frames, others, first = passages(source, encoding), [], list[Row](), 1
    while text := "".join(islice(unread, _PASSAGES_AT_ONCE)):
        lines = pl.Series("text", [text.removesuffix("\n")]).str.split("\n")[0].to_frame("text")
        lines = lines.with_row_index("line", first).with_columns(even=is_even)
        even, uneven, first = lines.filter("even"), lines.filter(~pl.col("even")), first + lines.height
        if len(others) + uneven.height > _MOST_OTHER_ROWS:
            return None
        try:
            rows = csv.reader(uneven["text"], delimiter=separator, skipinitialspace=True, strict=True)
            others += zip(uneven["line"], rows, strict=True)
        except (csv.Error, ValueError):
            return None
        if even.height:
            data = even["text"].str.join("\n").item().encode() + b"\n"
            cells = pl.read_csv(data, has_header=False, separator=separator, schema=schema)
            frames.append(cells.fill_null("").with_columns(even["line"]))
    return EvenRows(pl.concat(frames), others) if frames else None
