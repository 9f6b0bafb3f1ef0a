"""Look up price history by item, under all of its codes."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from batches.bulk import among
from batches.join import Catalogue
from batches.models import Feed, Store, SurfaceState
from rulebooks.money import Money
from rulebooks.terms import Surface


def states_of(store: Store, **lookups: Any) -> QuerySet[SurfaceState]:
    """The store's own, and those of the chain-wide feeds that serve it."""
    chain = list(Feed.objects.serving([store]).filter(chain_wide=True).values_list("pk", flat=True))
    return SurfaceState.objects.filter(Q(store=store, **lookups) | Q(store=None, feed__in=chain, **lookups))


def with_ends(rows: Iterable[SurfaceState]) -> list[SurfaceState]:
    """The prices, oldest first, each with its end. `rows` must hold all of each code's rows on a surface."""
    states = sorted(rows, key=lambda state: (state.valid_from, state.pk))
    next_start: dict[Hashable, datetime] = {}
    for state in reversed(states):
        series = state.store_id, state.feed_id, state.surface, state.code, state.is_barcode
        state.valid_to, next_start[series] = next_start.get(series), state.valid_from
    return [state for state in states if state.line is not None]


class PriceHistory:
    def __init__(
        self, store: Store, catalogue: Catalogue, codes: Iterable[str], surface: Surface | None = None
    ) -> None:
        meant: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for code in codes:
            for known in catalogue.codes(code):
                meant[known, False].append(code)
            for barcode in catalogue.barcodes(code):
                meant[barcode, True].append(code)
        states = states_of(store, code__in=among({known for known, _ in meant}))
        self._states: dict[str, list[SurfaceState]] = defaultdict(list)
        for state in with_ends(states.filter(surface=surface) if surface else states):
            for code in meant.get((state.code, state.is_barcode), ()):
                self._states[code].append(state)

    def states(self, code: str) -> list[SurfaceState]:
        """Oldest first."""
        return self._states[code]

    def state_before(self, code: str, surface: Surface, moment: datetime) -> SurfaceState | None:
        held = (s for s in reversed(self.states(code)) if s.surface == surface and s.valid_from < moment)
        return next((state for state in held if state.valid_to is None or state.valid_to >= moment), None)

    def before(self, code: str, surface: Surface, moment: datetime) -> Money | None:
        state = self.state_before(code, surface, moment)
        return state.price if state else None
