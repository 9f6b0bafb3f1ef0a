"""What calamine does not tell of a sheet, and what must be known before calamine is given it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pyexpat import ParserCreate
from typing import IO, NoReturn

from .blocks import Block


@dataclass
class Survey:
    # Of the cells that hold something: the last row, the last column, and how many the file spells out.
    height: int = 0
    width: int = 0
    filled: int = 0
    errors: list[Block] = field(default_factory=list)
    merges: list[Block] = field(default_factory=list)

    def fill(self, row: int, column: int) -> None:
        self.height, self.width, self.filled = max(self.height, row), max(self.width, column), self.filled + 1


def walk(
    xml: IO[bytes],
    start: Callable[[str, dict[str, str]], None],
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
) -> None:
    """Stream a workbook's part. Names come with whatever prefix the file gives them."""
    parser = ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    parser.EntityDeclHandler = _refuse_entity
    parser.ParseFile(xml)


def local(name: str) -> str:
    return name.rpartition(":")[2]


def by_local_name(attributes: dict[str, str]) -> dict[str, str]:
    return {local(name): value for name, value in attributes.items()}


def _refuse_entity(*_: object) -> NoReturn:
    raise ValueError("No spreadsheet declares entities.")
