"""Keep a check's plainly aligned items in blocks."""

from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet
from datetime import datetime
from itertools import compress, repeat
from operator import is_
from typing import Any

from batches.lib import bulk
from batches.lib.columns import each_once, picked
from batches.models import AlignedBlock, Check
from rulebooks.terms import STAMP_FIELDS

from .aligned import Aligned


def save_blocks(check: Check, aligned: Aligned, with_rows: AbstractSet[int], now: datetime) -> list[AlignedBlock]:
    """Return the current blocks. None may speak for `with_rows` any longer. Items that were not looked at stay."""
    compared = tuple(aligned.found)
    unplaced = dict(zip(aligned.ids, aligned.tags_confirmed, strict=True))
    for item in with_rows:
        unplaced.pop(item, None)
    kept, emptied, written = [], [], []
    for block in _current(check):
        alike = block.tags_confirmed if block.compared == compared else None
        ended = {item for item in block.item_ids if item in with_rows or unplaced.get(item, alike) != alike}
        staying = set(block.item_ids) - ended
        for item in staying:
            unplaced.pop(item, None)
        if ended:
            emptied.append(block.pk)
            written += [block.only(staying)] if staying else []
            written.append(block.only(ended))
            written[-1].replaced_at = now
        else:
            kept.append(block)
    if emptied:
        AlignedBlock.objects.filter(pk__in=bulk.among(emptied)).delete()
    written += _new_blocks(check, aligned, unplaced, now)
    bulk.insert_objects(AlignedBlock, written)
    return [block for block in (*kept, *written) if not block.replaced_at]


def _new_blocks(check: Check, aligned: Aligned, confirmed: dict[int, bool], now: datetime) -> Iterator[AlignedBlock]:
    captures = {f"{surface}_capture": capture for surface, capture in aligned.captures.items()}
    states = list(map(confirmed.get, aligned.ids))
    for state in set(confirmed.values()):
        like = AlignedBlock(
            batch_check=check, created_at=now, compared=tuple(aligned.found), tags_confirmed=state, **captures
        )
        for positions in bulk.chunked(compress(aligned.positions, map(is_, states, repeat(state))), like.MOST_ITEMS):
            yield like.holding(_columns(aligned, positions))


def _columns(aligned: Aligned, positions: list[int]) -> dict[str, Sequence[Any]]:
    columns: dict[str, Sequence[Any]] = {"item_id": picked(aligned.lines.ids, positions)}
    for surface, found in aligned.found.items():
        columns[f"{surface}_line"] = picked(found.lines, positions)
        columns[f"{surface}_printed"] = picked(found.printed, positions)
        columns[STAMP_FIELDS[surface]] = each_once(lambda day: day and day.isoformat(), picked(found.stamps, positions))
    return columns


def _current(check: Check) -> list[AlignedBlock]:
    return list(AlignedBlock.objects.current().filter(batch_check=check))
