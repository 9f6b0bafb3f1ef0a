"""The catalogue: an item's other codes, where it is sold, and its aisle."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from batches.readers.formats.grid import JOINER
from batches.readers.roles import ALIAS_FIELDS
from batches.readers.source import Problem, quoted
from batches.readers.values.codes import as_gtin
from batches.readers.values.stated import parse_rate
from rulebooks.terms import SURFACES, Surface

from .cells import Unusable, code_in, description_in, naming
from .lines import Line
from .table import Table

AISLE_CHARACTERS = 40
_BARCODES = re.compile(r"\s*\d{3,}(?:\s*[,;|]\s*\d{3,})+\s*")
_SURFACE_NAMES = {
    **dict.fromkeys(("shelf", "tag"), (Surface.SHELF,)),
    **dict.fromkeys(("pos", "till"), (Surface.POS,)),
    **dict.fromkeys(("digital", "web", "online"), (Surface.DIGITAL,)),
    "in_store": (Surface.SHELF, Surface.POS),
    "all": SURFACES,
}


@dataclass(slots=True)
class CatalogueEntry:
    line: int = 0
    description: str = ""
    # None where the catalogue does not say, which narrows nothing.
    surfaces: tuple[Surface, ...] | None = None
    aisle: str = ""
    # A percentage, in millionths.
    tax_rate: int | None = None
    # Each other code, with its line.
    aliases: dict[str, int] = field(default_factory=dict)


@dataclass
class CatalogueRows:
    file: str
    key: str = "text"
    entries: dict[str, CatalogueEntry] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # Aliases that several items claim. They have been taken from all of them.
    disputed: set[str] = field(default_factory=set)


def surfaces_named(text: str) -> tuple[Surface, ...] | None:
    words = re.findall(r"[^\s,;|/+&]+", text.lower())
    if unknown := [word for word in words if word not in _SURFACE_NAMES]:
        raise Unusable(f"{quoted(unknown[0])} is not a surface. There are shelf, pos and digital.")
    named = {surface for word in words for surface in _SURFACE_NAMES[word]}
    return tuple(surface for surface in SURFACES if surface in named) or None


def read_catalogue(table: Table) -> CatalogueRows:
    catalogue = CatalogueRows(table.name, table.key, problems=list(table.problems))
    for line in table.lines:
        try:
            _add_row(catalogue, line)
        except Unusable as error:
            catalogue.problems.append(Problem(table.name, line.number, str(error)))
    _drop_disputed_aliases(catalogue)
    catalogue.problems.sort(key=lambda problem: problem.line or 0)
    return catalogue


def _add_row(catalogue: CatalogueRows, line: Line) -> None:
    cells = line.cells_in_place()
    if not (code := code_in(cells["item_ref"])):
        raise Unusable("The row has no item code.")
    entry = catalogue.entries.setdefault(code, CatalogueEntry(line.number))
    entry.description = entry.description or description_in(cells["description"])
    entry.aisle = entry.aisle or description_in(cells["aisle"])[:AISLE_CHARACTERS]
    for cell in (cells[name] for name in ALIAS_FIELDS):
        for alias in map(code_in, re.findall(r"\d+", cell) if _BARCODES.fullmatch(cell) else cell.split(JOINER)):
            if alias not in ("", code):
                entry.aliases.setdefault(alias, line.number)
    if surfaces := surfaces_named(cells["surfaces"]):
        # Rows that disagree widen the comparison, since narrowing it could hide a fault.
        entry.surfaces = tuple(s for s in SURFACES if s in surfaces or s in (entry.surfaces or ()))
    with naming("tax_rate", cells["tax_rate"]):
        rate = parse_rate(cells["tax_rate"])
    if rate is not None and entry.tax_rate not in (None, rate):
        raise Unusable(f"{quoted(code)} has another tax rate on an earlier line, which stands.")
    entry.tax_rate = entry.tax_rate if rate is None else rate


def _drop_disputed_aliases(catalogue: CatalogueRows) -> None:
    spelling = as_gtin if catalogue.key == "gtin" else str
    claimants: dict[str, set[str]] = defaultdict(set)
    for code, entry in catalogue.entries.items():
        for claimed in (code, *entry.aliases):
            claimants[spelling(claimed)].add(code)
    for entry in catalogue.entries.values():
        for alias, line in list(entry.aliases.items()):
            if len(rivals := claimants[spelling(alias)]) > 1:
                del entry.aliases[alias]
                catalogue.disputed.add(alias)
                catalogue.problems.append(Problem(catalogue.file, line, disputed_alias(alias, rivals)))


def disputed_alias(alias: str, claimants: set[str]) -> str:
    items = " and ".join(map(quoted, sorted(claimants)[:5]))
    return f"Conflict: the code {quoted(alias)} is claimed by {items}, so it is the alias of none."
