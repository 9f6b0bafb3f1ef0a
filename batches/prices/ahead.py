"""Work a capture's change out as it is stored, while the watchers have both price lists in memory.

Price history would otherwise spend most of its time loading them again.
"""

from collections.abc import Mapping
from datetime import datetime

from batches.captures import extracts
from batches.domain.history.changes import PriceChanges, SurfacePrices
from batches.lib import packing
from batches.models import Capture
from rulebooks.terms import SURFACES

# It is kept in the capture's row, which checks and pages load too.
_MOST_KEYS = 10_000


def prepare_change(capture: Capture, previous: Capture | None) -> None:
    if not previous or not all(_replaces_all(each) for each in (previous, capture)):
        return
    before, after = extracts.in_memory(previous.extract), extracts.in_memory(capture.extract)
    if before is None or after is None:
        return
    shown = SurfacePrices()
    shown.put(before, full=True)
    change = shown.change_to(after, full=True)
    if len(change) <= _MOST_KEYS:
        capture.prepared_change = packing.pack([previous.extract, vars(change)])


def prepared_changes(owner: Mapping[str, int | None], pending: Mapping[str, datetime]) -> dict[Capture, PriceChanges]:
    """Those that can be written as they are. `pending` says by surface from when its history is behind."""
    recent = _recent(**owner)
    changes = {}
    for surface, since in pending.items():
        match [capture for capture in recent if capture.surface == surface]:
            case [newest, previous, *_] if previous.holds_from < since and newest.prepared_change:
                from_extract, change = packing.unpack(newest.prepared_change)
                # A late file can have come between.
                if from_extract == previous.extract and _replaces_all(previous) and _replaces_all(newest):
                    changes[newest] = PriceChanges(**change)
    return changes


def _replaces_all(capture: Capture) -> bool:
    return capture.full and not capture.suspect and bool(capture.extract)


def _recent(**owner: int | None) -> list[Capture]:
    return list(Capture.objects.filter(**owner).defer("measures", "figures").newest_first()[: 2 * len(SURFACES)])
