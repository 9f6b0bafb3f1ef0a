"""Look up price history by item, under all of its codes."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from django.db.models import Q

from batches.bulk import chunked
from batches.join import Catalogue
from batches.models import Feed, Store, SurfaceState
from rulebooks.money import Money
from rulebooks.terms import Surface


class PriceHistory:
    def __init__(self, store: Store, catalogue: Catalogue, codes: Iterable[str]) -> None:
        meant: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for code in codes:
            for known in catalogue.codes(code):
                meant[known, False].append(code)
            for barcode in catalogue.barcodes(code):
                meant[barcode, True].append(code)
        states = SurfaceState.objects.filter(Q(store=store) | Q(store=None, feed__in=Feed.objects.serving([store])))
        self._states: dict[str, list[SurfaceState]] = defaultdict(list)
        for chunk in chunked({known for known, _ in meant}):
            for state in states.filter(code__in=chunk):
                for code in meant.get((state.code, state.is_barcode), ()):
                    self._states[code].append(state)

    def states(self, code: str) -> list[SurfaceState]:
        """Oldest first."""
        return sorted(self._states[code], key=lambda state: (state.valid_from, state.pk))

    def state_before(self, code: str, surface: Surface, moment: datetime) -> SurfaceState | None:
        held = (s for s in reversed(self.states(code)) if s.surface == surface and s.valid_from < moment)
        return next((state for state in held if state.valid_to is None or state.valid_to >= moment), None)

    def before(self, code: str, surface: Surface, moment: datetime) -> Money | None:
        state = self.state_before(code, surface, moment)
        return state.price if state else None
