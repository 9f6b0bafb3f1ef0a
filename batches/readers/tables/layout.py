"""Find the table in a file: its grid, its header and its columns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice

from batches.readers import limits
from batches.readers.formats import detection as formats
from batches.readers.formats.grid import Grid, Row
from batches.readers.formats.text import fold
from batches.readers.presets.preset import extra
from batches.readers.profiles import Profile
from batches.readers.roles import FIELDS, Role
from batches.readers.source import Refusal, Source
from batches.readers.values.prices import NotAPrice, parse_price

from .headers import ColumnMatch, listed, match_columns

HEADER_SEARCH_ROWS = 60


class UnknownColumns(Refusal):
    pass


@dataclass
class Layout:
    grid: Grid
    headers: list[str]
    # The line after which the rows start.
    line: int
    match: ColumnMatch
    has_header: bool = True
    # Where no header is known by name: how many of the first rows are equally wide.
    regular_rows: int = 0

    @property
    def positions(self) -> dict[str, int]:
        """Of all that is read: the fields, and what a preset's rules ask for."""
        return self.match.positions | {extra(header): at for header, at in self.match.extras.items()}

    def body(self) -> Iterator[Row]:
        return dropwhile(lambda row: row[0] <= self.line, self.grid.rows())

    def first_rows(self, most: int) -> list[list[str]]:
        return list(islice((cells for _, cells in self.body() if any(cells)), most))

    def column_name(self, at: int) -> str | int:
        """A header survives columns being moved, so a position is used only where the header will not do."""
        headers = [header.strip() for header in self.headers]
        return headers[at] if self.has_header and fold(headers[at]) and headers.count(headers[at]) == 1 else at + 1


def find_layout(source: Source, role: Role, profile: Profile) -> Layout:
    """The layout in which every needed column is found, or a refusal that says which is not."""
    layout = best_layout(source, role, profile)
    if layout.match.faults:
        # A line of prose may be personal, so only what is plainly a header is quoted back.
        plain = layout.match.named or layout.grid.headers or (layout.has_header and layout.regular_rows > 5)
        there = f" The columns are {listed(layout.headers)}." if plain else ""
        advice = "Check that this is the right file, or map its columns: on its feed's page, or in a profile."
        raise UnknownColumns(source.name, f"{' '.join(layout.match.faults)}{there} {advice}", layout.line or 1)
    return layout


def best_layout(source: Source, role: Role, profile: Profile) -> Layout:
    """The likeliest layout, even where columns are missing: the mapping page starts from it."""
    layouts = [layout for grid in formats.grids(source, profile) if (layout := _layout(source, grid, role, profile))]
    if not layouts:
        raise Refusal(source.name, "The file has no rows. Export it again.", 1)
    whole = [layout for layout in layouts if not layout.match.faults]
    if len(whole) > 1 and (setting := _rival_setting(whole)):
        rivals = " and ".join(f'"{layout.grid.detected[setting]}"' for layout in whole[:5])
        raise Refusal(source.name, f"Both {rivals} could hold the rows. Set the profile's {setting} to one of them.")
    if layouts[0].grid.headers is not None:
        return max(whole or layouts, key=lambda layout: layout.match.named)
    return max(whole or layouts, key=lambda layout: (layout.match.named, layout.regular_rows, _filled(layout.headers)))


def _rival_setting(layouts: list[Layout]) -> str | None:
    return next((setting for setting in ("sheet", "record") if setting in layouts[0].grid.detected), None)


def _layout(source: Source, grid: Grid, role: Role, profile: Profile) -> Layout | None:
    if grid.headers == []:
        needed = [wanted.name for wanted in FIELDS[role] if wanted.required]
        return Layout(grid, needed, 0, match_columns(needed, role, Profile()))
    if grid.headers is not None:
        return Layout(grid, grid.headers, 0, match_columns(grid.headers, role, profile, grid.preset))

    top = list(islice((row for row in grid.rows() if _filled(row[1])), HEADER_SEARCH_ROWS))
    if not top:
        return None
    for line, cells in top:
        if len(cells) > limits.COLUMNS and _filled(cells[limits.COLUMNS :]):
            raise limits.too_many_columns(source.name, line)
    candidates: list[Layout] = []
    most_named = 0
    for line, cells in top:
        # Once a whole header is known, only a row with more words could be a better one.
        if most_named and sum(not any(map(str.isdigit, cell[:1] + cell[-2:])) for cell in cells) <= most_named:
            continue
        candidates.append(Layout(grid, cells, line, match := match_columns(cells[: limits.COLUMNS], role, profile)))
        most_named = most_named if match.faults else max(most_named, match.named)
    best = max(candidates, key=lambda layout: (layout.match.named > 0 and not layout.match.faults, layout.match.named))
    if best.match.named:
        return best

    # No header is known by name. Titles are narrow, so the table starts at the first row as full as most.
    usual = Counter(_filled(cells) for _, cells in top).most_common()
    width = max(usual, key=lambda entry: (entry[0] > 1, entry[1], entry[0]))[0]
    first = next(layout for layout in candidates if _filled(layout.headers) >= width)
    first.regular_rows = sum(len(cells) == len(first.headers) > 1 for _, cells in top)
    if any(map(_is_number, first.headers)):
        numbered = [f"Column {n + 1}" for n in range(len(first.headers))]
        return replace(first, headers=numbered, line=first.line - 1, has_header=False)
    return first


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_number(cell: str) -> bool:
    try:
        return parse_price(cell.replace(",", ".")) is not None
    except NotAPrice:
        return False
