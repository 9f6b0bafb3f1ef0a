"""Work a capture's change out as it is stored, while the watchers have both price lists in memory.

Price history would otherwise spend most of its time loading them again.
"""

from batches import extracts, packing
from batches.models import Capture

from .changes import Change, Shown

# It is kept in the capture's row, which checks and pages load too.
_MOST_KEYS = 10_000


def prepare_change(capture: Capture, previous: Capture | None) -> None:
    if not previous or not all(_replaces_all(each) for each in (previous, capture)):
        return
    before, after = extracts.in_memory(previous.extract), extracts.in_memory(capture.extract)
    if before is None or after is None:
        return
    shown = Shown()
    shown.put(before, full=True)
    change = shown.change_to(after, full=True)
    if len(change) <= _MOST_KEYS:
        capture.prepared_change = packing.pack([previous.extract, vars(change)])


def prepared_change(capture: Capture, previous: Capture) -> Change | None:
    """None unless it was worked out from these very prices. A late file can have come between."""
    if not (capture.prepared_change and _replaces_all(previous)):
        return None
    from_extract, change = packing.unpack(capture.prepared_change)
    return Change(**change) if from_extract == previous.extract else None


def _replaces_all(capture: Capture) -> bool:
    return capture.full and not capture.suspect and bool(capture.extract)
