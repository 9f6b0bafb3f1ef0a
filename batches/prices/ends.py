"""Work out until when each stored price held."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from datetime import datetime
from typing import NamedTuple

from batches.models import SurfaceState

# A store's id and None, or None and a chain-wide feed's id.
Owner = tuple[int | None, int | None]


class Written(NamedTuple):
    """A capture that is in the history."""

    pk: int
    owner: Owner
    full: bool
    holds_from: datetime


def with_ends(rows: Iterable[SurfaceState]) -> list[SurfaceState]:
    """The prices, oldest first. `rows` must hold all of each code's rows on a surface."""
    return _joined(_linked(rows))


def has_several_sources(rows: Iterable[SurfaceState]) -> bool:
    return len({(_owner(row), row.is_barcode) for row in rows}) > 1


def across_sources(rows: Sequence[SurfaceState], captures: Iterable[Written]) -> list[SurfaceState]:
    """The same for one item on one surface, where the newest file to speak of it stands, as it does in a check.

    A store's own files and a chain-wide feed's, and codes and barcodes, are each written as if there were no others.
    """
    stated, with_rows = _linked(rows), {row.capture_id for row in rows}
    pieces: list[SurfaceState] = []
    shown: dict[int, SurfaceState] = {}
    in_full: Owner | None = None
    for capture in captures:
        if capture.pk not in with_rows and (not capture.full or capture.owner == in_full):
            continue
        at, in_full = capture.holds_from, capture.owner if capture.full else None
        said = {state.pk: state for state in stated if _is_said_by(capture, state)}
        for pk in shown.keys() - said.keys():
            shown.pop(pk).valid_to = at
        for pk in sorted(said.keys() - shown.keys()):
            piece = shown[pk] = copy(said[pk])
            piece.valid_from, piece.valid_to = at, None
            pieces.append(piece)
    return _joined(pieces)


def _is_said_by(capture: Written, state: SurfaceState) -> bool:
    if not capture.full:
        return state.capture_id == capture.pk
    at = capture.holds_from
    return _owner(state) == capture.owner and state.valid_from <= at and (not state.valid_to or at < state.valid_to)


def _linked(rows: Iterable[SurfaceState]) -> list[SurfaceState]:
    states = sorted(rows, key=lambda state: (state.valid_from, state.pk))
    next_start: dict[Hashable, datetime] = {}
    for state in reversed(states):
        state.valid_to, next_start[_series(state)] = next_start.get(_series(state)), state.valid_from
    return [state for state in states if state.line is not None]


def _joined(states: list[SurfaceState]) -> list[SurfaceState]:
    """A price that is merely stated again goes on."""
    joined: list[SurfaceState] = []
    latest: dict[Hashable, SurfaceState] = {}
    for state in states:
        last = latest.get(_series(state))
        if last and last.valid_to == state.valid_from and _said(last) == _said(state):
            last.valid_to = state.valid_to
        else:
            joined.append(state)
            latest[_series(state)] = state
    return joined


def _said(state: SurfaceState) -> tuple[object, ...]:
    return state.price, state.on_sale, state.terms


def _owner(state: SurfaceState) -> Owner:
    return state.store_id, state.feed_id


def _series(state: SurfaceState) -> Hashable:
    return _owner(state), state.surface, state.code, state.is_barcode
