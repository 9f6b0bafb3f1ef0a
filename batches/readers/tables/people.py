"""A table of people and their roles."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from batches.readers.formats import detection
from batches.readers.formats.grid import Grid
from batches.readers.formats.text import fold
from batches.readers.profiles import Profile
from batches.readers.source import Refusal, Source, quoted
from batches.readers.values.codes import tidy_code
from batches.readers.values.errors import error_in, is_error

from .layout import HEADER_SEARCH_ROWS
from .stores import ANSWERS

MOST_ROWS = 50_000
HEAD_OFFICE = "head_office"
ROLES = ("viewer", "desk", "manager", HEAD_OFFICE)
_NAMES = {
    "username": "username, user, login",
    "name": "name, full name, display name",
    "email": "email, email address, mail",
    "role": "role",
    "store": "store, stores, store code",
    "region": "region",
    "active": "active, is active",
}
_COLUMN_OF = {fold(name): column for column, names in _NAMES.items() for name in names.split(", ")}
_ROLE_OF = {fold(role): role for role in ROLES}


@dataclass(frozen=True)
class Grant:
    """One of ROLES. Head office has no place; each other role has a store's code or a region."""

    role: str
    store: str = ""
    region: str = ""


@dataclass
class PersonRow:
    line: int
    # Only what the file states, under the names of the person's fields.
    settings: dict[str, str | bool] = field(default_factory=dict)
    # Each with its line. None where the file has no role column.
    grants: dict[Grant, int] | None = None


def read_people(source: Source) -> dict[str, PersonRow]:
    """By username. A person may have a row for each role. Any fault refuses the file."""
    people: dict[str, PersonRow] = {}
    for line, cells in _rows(source):
        try:
            username, settings, grants = _person(cells)
        except ValueError as error:
            raise Refusal(source.name, f"{error} Correct the row.", line) from None
        person = people.setdefault(username, PersonRow(line, grants={} if "role" in cells else None))
        if any(person.settings.setdefault(name, value) != value for name, value in settings.items()):
            raise Refusal(source.name, f"{quoted(username)} is described differently on line {person.line}.", line)
        if person.grants is not None:
            person.grants |= dict.fromkeys(grants, line)
    if not people:
        raise Refusal(source.name, "The file lists no people. Add a row for each.")
    return people


def _rows(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    tops = [(grid, *row) for grid in detection.grids(source, Profile()) for row in _possible_headers(grid)]
    grid, top, headers = max(tops, key=lambda each: len(_positions(each[2])), default=(None, 0, []))
    positions = _positions(headers)
    if not grid or positions.keys().isdisjoint(("username", "email")):
        raise Refusal(source.name, f"No column is named username or email. The columns are {', '.join(_NAMES)}.", 1)
    if len(positions) < sum(fold(header) in _COLUMN_OF for header in headers):
        raise Refusal(source.name, "Two columns hold the same thing. Remove one.", top)
    for count, (line, cells) in enumerate(row for row in grid.rows() if row[0] > top and any(map(str.strip, row[1]))):
        if count >= MOST_ROWS:
            raise Refusal(source.name, f"The file has more than the limit of {MOST_ROWS:,} rows. Split it.")
        if any(map(str.strip, cells[len(headers) :])):
            raise Refusal(source.name, "The row has more cells than the header. Put a list of stores in quotes.", line)
        yield line, {name: " ".join("".join(cells[at : at + 1]).split()) for name, at in positions.items()}
    if grid.problems:
        raise Refusal(source.name, grid.problems[0].message, grid.problems[0].line)


def _possible_headers(grid: Grid) -> list[tuple[int, list[str]]]:
    return list(islice(grid.rows(), HEADER_SEARCH_ROWS)) if grid.headers is None else [(0, grid.headers)]


def _positions(headers: list[str]) -> dict[str, int]:
    return {_COLUMN_OF[fold(header)]: at for at, header in enumerate(headers) if fold(header) in _COLUMN_OF}


def _person(cells: dict[str, str]) -> tuple[str, dict[str, str | bool], list[Grant]]:
    if failed := next(filter(is_error, cells.values()), None):
        raise ValueError(f"{quoted(failed)} {error_in(failed)}.")
    if not (username := cells.get("username", cells.get("email"))):
        raise ValueError("The row has no username.")
    settings: dict[str, str | bool] = {name: cells[name] for name in ("name", "email") if cells.get(name)}
    if active := cells.get("active"):
        if active.lower() not in ANSWERS:
            raise ValueError(f"{quoted(active)} does not say whether the person is active. Write yes or no.")
        settings["is_active"] = ANSWERS[active.lower()]

    stores = cells.get("store", "").translate(str.maketrans(",;|", "   ")).split()
    role, region = _ROLE_OF.get(fold(cells.get("role", ""))), cells.get("region", "")
    if not role and (cells.get("role") or stores or region):
        raise ValueError(f"{quoted(cells.get('role', ''))} is no role. Write viewer, desk, manager or head office.")
    if not role:
        return username, settings, []
    # A list of staff often names each store's region, which must not widen the role.
    grants = [Grant(role, store=tidy_code(code)) for code in stores] or [Grant(role, region=region)]
    return username, settings, grants
