"""All that is on record of one store's prices over a period, or of one item's."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q, QuerySet

from batches.domain.catalogue import Catalogue
from batches.lib import clock
from batches.lib.bulk import chunked
from batches.models import (
    Action,
    AffectedStore,
    AuditItem,
    Capture,
    Finding,
    Observation,
    Overcharge,
    Store,
    SurfaceState,
)
from batches.prices.queries import PriceHistory, states_of
from rulebooks.money import Money
from rulebooks.prices import PLAIN, PriceTerms
from rulebooks.terms import Surface

from .items import ItemHistory
from .scorecards import Period


class StatedPrice(NamedTuple):
    code: str
    surface: str
    price: Money | None
    terms: PriceTerms
    since: datetime
    until: datetime | None
    # A file's line, or else the person who saw the tag.
    capture: Capture | None
    line: int | None
    seen_by: str = ""


@dataclass
class Evidence:
    store: Store
    period: Period
    item: ItemHistory | None = None

    @property
    def start(self) -> datetime:
        return clock.local_moment(self.period.first, self.store.zone)

    @property
    def end(self) -> datetime:
        return clock.local_moment(self.period.last + timedelta(days=1), self.store.zone)

    @cached_property
    def captures(self) -> dict[int, Capture]:
        found = Capture.with_withdrawn.of_store(self.store).filter(holds_from__lt=self.end)
        return found.select_related("file").defer("figures", "measures").in_bulk()

    @property
    def files(self) -> list[Capture]:
        """Those of the period, believed or not."""
        return sorted((c for c in self.captures.values() if c.holds_from >= self.start), key=lambda c: c.holds_from)

    @property
    def is_behind(self) -> bool:
        return any(not (each.in_history or each.suspect or each.withdrawn_at) for each in self.captures.values())

    def prices(self) -> Iterator[StatedPrice]:
        """Each that stood at some time in the period, and then the tags that people saw."""
        for state in self.item.states if self.item else self._every_state():
            if state.line and state.valid_from < self.end and (state.valid_to or self.end) > self.start:
                span, capture = (state.valid_from, state.valid_to), self.captures.get(state.capture_id)
                yield StatedPrice(state.code, state.surface, state.price, state.price_terms, *span, capture, state.line)
        looks = Observation.objects.filter(
            self._of_item("product"), store=self.store, seen_at__range=(self.start, self.end)
        )
        for look in looks.select_related("product", "seen_by").order_by("seen_at"):
            yield StatedPrice(
                look.product.code, Surface.SHELF, look.price, PLAIN, look.seen_at, None, None, None, str(look.seen_by)
            )

    def findings(self) -> QuerySet[Finding]:
        """Each that was live at some time in the period."""
        shared = Q(store=None, pk__in=AffectedStore.objects.filter(store=self.store).values("finding"))
        found = Finding.objects.filter(Q(store=self.store) | shared, self._of_item("product"), opened_at__lt=self.end)
        return found.exclude(closed_at__lt=self.start).order_by("pk")

    def actions(self) -> QuerySet[Action]:
        return Action.objects.filter(finding__in=self.findings().values("pk")).select_related(
            "actor", "finding__product"
        )

    def audited(self) -> QuerySet[AuditItem]:
        items = AuditItem.objects.filter(audit__store=self.store, audit__started_at__range=(self.start, self.end))
        items = items.filter(code__in=self.item.codes) if self.item else items
        return items.select_related("audit__store", "look__withdrawal", "look__seen_by", "replaces")

    def refunds(self) -> QuerySet[Overcharge]:
        lines = self.store.overcharges.paid().filter(self._of_item("finding__product"), sold_on__range=self.period)
        return lines.select_related("file").order_by("pk")

    def _of_item(self, field: str) -> Q:
        return Q(**{f"{field}__code__in": self.item.codes}) if self.item else Q()

    def _every_state(self) -> Iterator[SurfaceState]:
        """By the files' own codes, a part of the range at a time."""
        codes = sorted(set(states_of(self.store, valid_from__lt=self.end).values_list("code", flat=True).distinct()))
        for some in chunked(codes, 2000):
            history = PriceHistory(self.store, Catalogue(), some)
            yield from (state for code in some for state in history.states(code) if state.code == code)
