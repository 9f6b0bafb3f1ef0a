"""Each item's selling price by day, from captures and imported lines together."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date, timedelta
from typing import Any

from batches.domain.catalogue import Catalogue
from batches.domain.history.series import Point, Span, points_of
from batches.lib import clock
from batches.models import PastPrice, Store, SurfaceState
from batches.prices.promotions import ever_stated
from batches.prices.queries import PriceHistory, selling_surface
from rulebooks.definition import PIR_1
from rulebooks.terms import Audience, Scope


class Timelines:
    def __init__(self, store: Store, catalogue: Catalogue, codes: Collection[str]) -> None:
        """`codes` are the catalogue's own."""
        self.store, self.surface = store, selling_surface(store)
        self.history = PriceHistory(store, catalogue, codes, self.surface)
        owners = {known: code for code in codes for known in catalogue.codes(code)}
        self.imported: dict[str, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
        self.descriptions: dict[str, str] = {}
        past = PastPrice.objects.filter(store=store, item_ref__in=owners).order_by("day")
        for ref, unit, description, *point in past.values_list("item_ref", "unit", "description", *Point._fields):
            self.imported[owners[ref]][unit].append(Point(*point))
            self.descriptions[owners[ref]] = description

        self.promotions: dict[str, list[Any]] = defaultdict(list)
        on_file = ever_stated([store]).filter(product__code__in=codes, quantity=1, audience=Audience.ALL)
        for code, scope, *terms in on_file.values_list("product__code", "scope", "price", "starts_on", "ends_on"):
            if self.surface in PIR_1.surfaces_named_by(Scope(scope)):
                self.promotions[code].append(terms)

    def by_unit(self, code: str) -> dict[str, list[Point]]:
        """On a day that both cover, the capture's price stands."""
        series = dict(self.imported.get(code, {}))
        for unit in {state.unit for state in self.history.states(code)}:
            if spans := list(self._spans(code, unit)):
                others = (p for p in series.get(unit, ()) if not any(s.first_day <= p.day <= s.last_day for s in spans))
                series[unit] = [*others, *points_of(spans)]
        return series

    def _spans(self, code: str, unit: str) -> Iterator[Span]:
        zone = self.store.zone
        for state in self.history.states(code):
            if state.price and state.unit == unit and state.valid_to != state.valid_from:
                first = clock.local_day(state.valid_from, zone)
                # A rise falls on the day of a change, so how long the newest price has held does not matter.
                last = (
                    max(first, clock.local_day(state.valid_to, zone) - timedelta(days=1)) if state.valid_to else first
                )
                yield Span(first, last, state.price, self._on_file(code, state, first, last) or state.on_sale)

    def _on_file(self, code: str, state: SurfaceState, first: date, last: date) -> bool:
        return any(
            price == state.price and (starts_on or last) <= last and first <= (ends_on or first)
            for price, starts_on, ends_on in self.promotions.get(code, ())
        )
