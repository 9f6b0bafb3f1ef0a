"""When a price first became known. An older file that comes late moves a price's start, and never this."""

from collections.abc import Sequence

from batches.captures import extracts
from batches.models import Capture, Store, SurfaceState

from .queries import in_history


def set_known_since(store: Store, states: Sequence[SurfaceState]) -> None:
    """The arrival of the first file to state each price. The states come with their captures."""
    for surface in {state.surface for state in states}:
        captures = list(in_history(store, surface).only("received_at", "holds_from", "full", "extract"))
        for state in (state for state in states if state.surface == surface):
            sooner = (each for each in captures if each.received_at < state.capture.received_at)
            stating = (each.received_at for each in sooner if _states(each, state))
            state.known_since = min(stating, default=state.capture.received_at)


def _states(capture: Capture, state: SurfaceState) -> bool:
    if capture.holds_from < state.valid_from or (state.valid_to and capture.holds_from >= state.valid_to):
        return False
    # A full file that said anything else of the item would have ended the state.
    return capture.full or (bool(capture.extract) and state.code in extracts.load(capture.extract).keyed["key"])
