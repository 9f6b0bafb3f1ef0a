"""Find the rows in XML or JSON, seen as a stream of events."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from batches.readers import limits
from batches.readers.source import Refusal

from .grid import JOINER, Grid, Row
from .text import fold

_MAX_PATHS = 20_000


class TreeEvent(Enum):
    OPEN = auto()
    VALUE = auto()
    CLOSE = auto()


# The step, a name, the text of a value, and the line of an opening (0 where the format has no lines).
Event = tuple[TreeEvent, str, str, int]
Events = Callable[[], Iterator[Event]]
Path = tuple[str, ...]


@dataclass
class _Survey:
    """How often each path opens, and the names of the values directly under it, in order of first sight."""

    counts: Counter[Path] = field(default_factory=Counter)
    values: dict[Path, dict[str, None]] = field(default_factory=dict)
    has_text: bool = False

    def headers(self, record: Path) -> list[str]:
        # A nested value keeps its path, so that shipping/price is never taken for the price.
        return [
            "/".join((*path[len(record) :], name))
            for path, names in self.values.items()
            if path[: len(record)] == record
            for name in names
        ]

    def inherited(self, record: Path) -> dict[tuple[Path, str], str]:
        """Values of the elements around a row, such as its store's id, with a header for each."""
        around = (record[:depth] for depth in range(len(record)))
        return {
            (path, name): "/".join(filter(None, ("..", *path[-1:], name)))
            for path in around
            for name in self.values.get(path, ())
        }


def grids(name: str, events: Events, detected: dict[str, str], record: str | None) -> list[Grid]:
    """One grid for each element that could be the row, the most frequent first."""
    survey = _survey(name, events())
    if not survey.has_text and len(survey.counts) <= 1:
        # An empty list is a table with no rows, such as a night with no promotions.
        return [Grid(lambda: iter(()), detected, [])]
    paths = [path for path, _ in survey.counts.most_common()]
    if record:
        wanted = tuple(fold(part.rpartition(":")[2]) for part in record.split("/"))
        paths = [path for path in paths if tuple(map(fold, path[-len(wanted) :])) == wanted]
        if not paths:
            there = ", ".join(dict.fromkeys(path[-1] for path, _ in survey.counts.most_common(10) if path[-1]))
            raise Refusal(name, f'Nothing is named "{record}". Set the profile\'s record to one of: {there or "none"}.')
    found = []
    for path in paths[:50]:
        if headers := survey.headers(path):
            inherited = survey.inherited(path)
            rows = partial(_rows, events, path, headers, list(inherited))
            chosen = detected | {"record": "/".join(filter(None, path))}
            found.append(Grid(rows, chosen, [*headers, *inherited.values()]))
    if not found:
        raise Refusal(name, "The file has no rows with named fields. Export an object or element for each row.", 1)
    return found


def _survey(name: str, events: Iterator[Event]) -> _Survey:
    survey = _Survey()
    path: Path = ()
    names = 0
    for step, key, text, line in events:
        if step is TreeEvent.VALUE:
            survey.has_text |= bool(text)
            values = survey.values.setdefault(path, {})
            if key not in values:
                values[key] = None
                names += 1
        elif step is TreeEvent.OPEN:
            path += (key,)
            survey.counts[path] += 1
            if len(path) > limits.NESTING_DEPTH:
                raise too_deep(name, line)
            if survey.counts[path] > limits.ROWS:
                raise limits.too_many_rows(name)
        else:
            path = path[:-1]
        if names > limits.COLUMNS or len(survey.counts) > _MAX_PATHS:
            raise limits.too_many_columns(name)
    return survey


def too_deep(name: str, line: int | None) -> Refusal:
    return Refusal(name, f"The file nests deeper than the limit of {limits.NESTING_DEPTH}. Export it flatter.", line)


def _rows(events: Events, record: Path, headers: list[str], inherited: list[tuple[Path, str]]) -> Iterator[Row]:
    around: dict[tuple[Path, str], str] = {}
    columns = {header: at for at, header in enumerate(headers)}
    path: Path = ()
    # Each column's distinct values. Two are both kept, which no price reader accepts.
    cells: dict[int, dict[str, None]] | None = None
    number = start = 0
    for step, key, text, line in events():
        if step is TreeEvent.OPEN:
            path += (key,)
            if path == record:
                number += 1
                cells, start = {}, line or number
        elif step is TreeEvent.CLOSE:
            if cells is not None and path == record:
                own = [_joined(cells.get(at, {})) for at in range(len(headers))]
                yield start, own + [around.get(value, "") for value in inherited]
                cells = None
            elif cells is None and around:
                around = {value: text for value, text in around.items() if value[0] != path}
            path = path[:-1]
        elif cells is None:
            around[path, key] = text
        elif text:
            at = columns[key if path == record else "/".join((*path[len(record) :], key))]
            cells.setdefault(at, {})[text] = None


def _joined(values: dict[str, None]) -> str:
    """A lone value stays the very object, which may be marked as a number."""
    return next(iter(values)) if len(values) == 1 else JOINER.join(values)
