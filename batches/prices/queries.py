"""Look up price history by item, under all of its codes."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from batches.domain.catalogue import Catalogue
from batches.domain.watchers.terms import Health
from batches.lib.bulk import among
from batches.models import Capture, Feed, Store, SurfaceState
from rulebooks.terms import Surface

from .ends import Written, across_sources, has_several_sources, with_ends


def states_of(store: Store, **lookups: Any) -> QuerySet[SurfaceState]:
    """The store's own, and those of the chain-wide feeds that serve it."""
    chain = [feed.pk for feed in Feed.objects.serving([store]) if feed.chain_wide]
    return SurfaceState.objects.filter(Q(store=store, **lookups) | Q(store=None, feed__in=chain, **lookups))


def in_history(store: Store, surface: str) -> QuerySet[Capture]:
    """The captures that its states were written from, oldest first."""
    captures = Capture.objects.of_store(store).filter(surface=surface, in_history=True)
    return captures.exclude(health=Health.SUSPECT).newest_first().reverse()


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
        self._store = store
        self._captures: dict[str, list[Written]] = {}
        rows: dict[tuple[str, str], list[SurfaceState]] = defaultdict(list)
        for row in states.filter(surface=surface) if surface else states:
            # Each item gives its rows their ends, and two can share a code.
            for number, code in enumerate(meant.get((row.code, row.is_barcode), ())):
                rows[code, row.surface].append(copy(row) if number else row)
        self._states: dict[str, list[SurfaceState]] = defaultdict(list)
        for (code, on), own in rows.items():
            self._states[code] += across_sources(own, self._written(on)) if has_several_sources(own) else with_ends(own)

    def _written(self, surface: str) -> list[Written]:
        if surface not in self._captures:
            found = in_history(self._store, surface).values_list("pk", "store", "feed", "full", "holds_from")
            self._captures[surface] = [
                Written(pk, (store, None if store else feed), full, at) for pk, store, feed, full, at in found
            ]
        return self._captures[surface]

    def states(self, code: str) -> list[SurfaceState]:
        """Oldest first."""
        return sorted(self._states[code], key=lambda state: (state.valid_from, state.pk))

    def state_before(self, code: str, surface: Surface, moment: datetime) -> SurfaceState | None:
        held = (s for s in reversed(self.states(code)) if s.surface == surface and s.valid_from < moment)
        return next((state for state in held if state.valid_to is None or state.valid_to >= moment), None)


def selling_surface(store: Store) -> Surface | None:
    """One surface speaks for the price, so that one rise gives one alert."""
    return next((s for s in (Surface.POS, Surface.DIGITAL, Surface.SHELF) if s in store.surfaces), None)
