"""The rows under a table's header: which are data, and which have slipped out of their columns."""

import re
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import islice

import polars as pl

from batches.readers import limits
from batches.readers.formats.grid import Row
from batches.readers.roles import FIELDS, FieldKind, Role
from batches.readers.values.codes import are_plain_codes
from batches.readers.values.prices import is_blank

from .layout import Layout
from .lines import Line, frame_of_lines, lines_in, with_all_fields

_FOOTER = re.compile(
    r"\W*(?:(?:grand |sub ?-?)?totals?(?: (?:rows|items|records|lines))?|sum|summe|gesamt|ukupno|count|"
    r"end of (?:report|file|list)|page \d+(?: of \d+)?|\d[\d,.]* (?:rows?|items?|records?|lines?))\W*",
    re.IGNORECASE,
)
# Two words of prose, or a label.
_REMARK = re.compile(r"[a-z]{2}[:.,]? +\S|\S +[a-z]{2}|[A-Za-z]: ")
_SIGN_OFF = re.compile(r"\W*(?:report )?(?:generated|printed|exported|created)(?::| on | by | at | \d)", re.IGNORECASE)
_RULE = re.compile(r"[-=_*+`\s]{3,}|#\s.*", re.DOTALL)
_COUNT_OR_NOTHING = re.compile(
    r"(?:\d{1,3}(?:[,. ]?\d{3})?(?:[.,]\d+)?(?: (?:rows?|items?|records?|lines?|products?|skus?))?)?", re.I
)
_DECIMAL = re.compile(r"\s*\d+[.,]\d\d\s*")
_ENOUGH_TO_KNOW_THE_WIDTH = 3
_LINES_AT_ONCE = 20_000


def read_body(layout: Layout, role: Role) -> pl.DataFrame | None:
    """None if it has more rows than the limit."""
    plain, others = _plain_and_other_rows(layout, role)
    frames, lines = [plain], islice(_lines(layout, role, others, plain["line"]), limits.ROWS + 1)
    while some := list(islice(lines, _LINES_AT_ONCE)):
        frames.append(frame_of_lines(some, role))
    frame = pl.concat(frames, rechunk=True).sort("line", maintain_order=True)
    return None if frame.height > limits.ROWS else _without_footer(frame, role)


def has_too_many_rows(layout: Layout, role: Role) -> bool:
    """Counts them without holding any."""
    return any(islice(_lines(layout, role, layout.body(), pl.Series(dtype=pl.Int64)), limits.ROWS, None))


def _plain_and_other_rows(layout: Layout, role: Role) -> tuple[pl.DataFrame, Iterable[Row]]:
    """A plain row cannot be a blank, a repeated header or a slipped one, so it need not be looked at."""
    positions, code_at = layout.positions, layout.match.positions.get(FIELDS[role][0].name)
    if code_at is None or not (split := layout.grid.even_rows(len(layout.headers))):
        return with_all_fields(pl.DataFrame(schema=dict.fromkeys(["line", *positions], pl.String)), role), layout.body()
    plain = pl.nth(code_at).str.contains(r"\w") & (pl.nth(code_at) != layout.headers[code_at])
    if spills := _unnamed_column_after_price(layout):
        plain &= pl.nth(spills) == ""
    body = split.frame.filter(pl.col("line") > layout.line)
    cells = body.filter(plain).select("line", **{name: pl.nth(at) for name, at in positions.items()})
    doubtful = ((line, row) for *row, line in body.filter(~plain).iter_rows())
    others = merge(doubtful, (row for row in split.others if row[0] > layout.line))
    return with_all_fields(cells, role), others


def _lines(layout: Layout, role: Role, rows: Iterable[Row], plain_lines: pl.Series) -> Iterator[Line]:
    """`plain_lines` holds the numbers of the body's other rows."""
    positions, headers = layout.positions, layout.headers
    width = len(headers)
    repeated_header, key = {name: headers[at] for name, at in positions.items()}, FIELDS[role][0].name
    named_at, spills = positions.get("description"), _unnamed_column_after_price(layout)
    short_rows, full_rows = 0, len(plain_lines)
    pending: Line | None = None
    was_short = False
    for number, cells in rows:
        size, fault = len(cells), None
        if size < width:
            cells.extend([""] * (width - size))
        elif size > width and any(cell.strip() for cell in cells[width:]):
            fault = f"The row has {size} cells where the header has {width}. A value may hold an unquoted separator."
        if size < width and named_at is not None and _DECIMAL.fullmatch(cells[named_at]):
            fault = f"The row has {size} cells where the header has {width}, and a price stands for its description."
        elif spills and cells[spills].isdigit() and cells[spills - 1].isdigit():
            fault = "The row has digits under no header, just after its price. It may have an unquoted decimal comma."
        picked = {name: cells[at] for name, at in positions.items()}
        if picked == repeated_header or not any(picked.values()):
            continue
        if not picked.get(key, "").strip() and _is_filler(cells):
            continue
        if pending:
            yield pending
        pending, was_short = Line(number, picked, fault), size < width
        short_rows += was_short
        full_rows += not was_short
    cut_short = layout.grid.ends_mid_line and was_short and short_rows == 1 and full_rows >= _ENOUGH_TO_KNOW_THE_WIDTH
    if cut_short and pending and not (plain_lines > pending.number).any():
        pending = pending._replace(fault="The file ends in the middle of this row. It may have been cut short.")
    if pending:
        yield pending


def _unnamed_column_after_price(layout: Layout) -> int | None:
    positions = layout.match.positions
    at = positions.get("price", positions.get("batch_price", len(layout.headers))) + 1
    unnamed = at < len(layout.headers) and not layout.headers[at].strip() and at not in positions.values()
    return at if unnamed and layout.grid.detected.get("separator") == "," else None


def _is_filler(cells: list[str]) -> bool:
    """A row with no code that is blank or a rule, or that starts with a word like "Total"."""
    first = next((cell.strip() for cell in cells if cell.strip()), "")
    return not first or bool(_FOOTER.fullmatch(first.rstrip(":")) or _RULE.fullmatch("".join(cells)))


def _without_footer(frame: pl.DataFrame, role: Role) -> pl.DataFrame:
    """Drop rules, comments and totals anywhere, and remarks at the end."""
    texts = [wanted.name for wanted in FIELDS[role][1:] if wanted.kind is not FieldKind.PRICE]

    def is_ornament(line: Line) -> bool:
        code, *rest = map(str.strip, line.cells.values())
        if _RULE.fullmatch(code):
            return all(is_blank(cell) or _RULE.fullmatch(cell) for cell in rest)
        # An item may be called TOTAL, but then it has a description or a date as well.
        others = (line.cells[name].strip() for name in texts)
        return bool(_FOOTER.fullmatch(code.rstrip(":"))) and all(map(_COUNT_OR_NOTHING.fullmatch, others))

    doubtful = frame.with_row_index().filter(~are_plain_codes(pl.col(FIELDS[role][0].name)))
    dropped = {at for at, line in zip(doubtful["index"], lines_in(doubtful, role), strict=True) if is_ornament(line)}
    for at in reversed(range(frame.height)):
        if at not in dropped and not _is_remark(next(lines_in(frame.slice(at, 1), role))):
            break
        dropped.add(at)
    return frame.filter(~pl.int_range(pl.len()).is_in(dropped)) if dropped else frame


def _is_remark(line: Line) -> bool:
    code, *rest = line.cells.values()
    # A comma in "Printed on March 7, 2026" puts the year in the next column.
    return bool(_SIGN_OFF.match(code) or (_REMARK.search(code) and not any(map(str.strip, rest))))
