"""Rectangles of a sheet's cells, which a plain reading gives as blanks: errors, and merged cells."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from batches.readers.formats.grid import Row


class Block(NamedTuple):
    """Counted from 1, with both ends included."""

    top: int
    left: int
    bottom: int
    right: int
    error: str = ""


def with_errors(rows: Iterable[Row], errors: Iterable[Block]) -> Iterator[Row]:
    for number, cells, blocks in _crossing(rows, errors):
        for block in blocks:
            cells[block.left - 1 : block.right] = [block.error] * (block.right - block.left + 1)
        yield number, cells


def with_merges(rows: Iterable[Row], merges: Iterable[Block]) -> Iterator[Row]:
    """A merged cell holds for each of its rows that has something of its own.

    It holds for each of its columns only if it is a figure among other cells. Otherwise it is a title or a header.
    """
    texts: dict[Block, str] = {}
    for number, cells, blocks in _crossing(rows, merges):
        filled = len(cells) - cells.count("") if blocks else 0
        for block in (block for block in blocks if filled and block.left <= len(cells)):
            if block.top == number:
                texts[block] = cells[block.left - 1]
            text = texts.get(block, "")
            across = (filled > 1 or block.top < number) and any(map(str.isdigit, text))
            right = min(block.right, len(cells)) if across else block.left
            cells[block.left - 1 : right] = [text] * (right - block.left + 1)
        yield number, cells


def _crossing(rows: Iterable[Row], blocks: Iterable[Block]) -> Iterator[tuple[int, list[str], list[Block]]]:
    """Each row, with the blocks that it runs through."""
    below, crossed = sorted(blocks, reverse=True), list[Block]()
    for number, cells in rows:
        while below and below[-1].top <= number:
            crossed.append(below.pop())
        crossed = [block for block in crossed if block.bottom >= number]
        yield number, cells, crossed
