"""The shelf walk: the tags that are wrong, and those whose new price nobody has seen."""

import re
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

import polars as pl

from batches.captures.names import MOST_MATCHES, StoreNames
from batches.captures.products import aisles
from batches.captures.surfaces import standing_captures
from batches.checks.view import StoreView
from batches.domain.comparison.compare import AWAITED, IN_OPEN_BATCH, Comparison
from batches.domain.comparison.outcomes import Outcome
from batches.jobs.checks import due_to_run
from batches.lib import clock
from batches.models import Capture, Finding, Observation, Store
from rulebooks.judging import item_prices, judge
from rulebooks.money import Currency, Money
from rulebooks.terms import Status, Surface

from .rows import ItemRow, outcome_rows

# For how long a tag stays on the walk after its export has changed.
CHANGED_WITHIN = timedelta(days=7)
RECENT_ENTRIES = 5


class Stop(NamedTuple):
    row: ItemRow
    aisle: str
    # The tag's price by a promotion, or else by a batch.
    expected: str | None
    finding_id: int | None


class TagEntry(NamedTuple):
    observation: Observation
    description: str
    # None where it cannot be judged yet, or there is nothing to hold it against.
    agrees: bool | None
    finding_id: int | None


class Walk:
    def __init__(self, store: Store) -> None:
        # Asked first, or a check that ends in between would leave the old findings looking final.
        self.store, self.checking = store, due_to_run().filter(target=store.pk).exists()
        self._view = StoreView(store, clock.now())
        looks = Observation.objects.filter(store=store).select_related("product", "seen_by")
        self._looks = list(looks.order_by("-pk")[:RECENT_ENTRIES])
        faulty = Finding.objects.unsettled().filter(store=store, surfaces__contains=Surface.SHELF)
        by_code = dict(faulty.values_list("product__code", "pk"))
        self._findings = dict(zip(self._view.scene.identities(by_code), by_code.values(), strict=True))
        self._comparison = Comparison(self._view.scene, [*by_code, *(look.product.code for look in self._looks)])

    @cached_property
    def stops(self) -> list[Stop]:
        """In aisle order, with items of no aisle last."""
        rows = self._comparison.rows.join(self._earlier_tags(), "identity", "left", maintain_order="left")
        moved = pl.col("previous_price").ne_missing(pl.col("batch_price")) | pl.col("promoted")
        changed = (IN_OPEN_BATCH & moved) | (pl.col("shelf_price") != pl.col("earlier_price"))
        unconfirmed = pl.col("shelf_price").is_not_null() & pl.col("shelf_stamp").is_null() & ~AWAITED
        return self._stops(rows.filter(pl.col("identity").is_in(list(self._findings)) | (unconfirmed & changed)))

    def matching(self, text: str) -> list[Stop]:
        """Any tags, listed or not, by name or by any code."""
        codes = [each.item_ref for each in StoreNames(self.store).find(text, MOST_MATCHES)]
        found = pl.col("identity").is_in(self._view.scene.identities(codes))
        return self._stops(self._comparison.rows.filter(found, "shelf_sold"))

    def _stops(self, rows: pl.DataFrame) -> list[Stop]:
        outcomes, aisle_of = self._comparison.outcomes_of(rows), aisles(self.store)
        stops = [
            Stop(row, aisle_of.get(each.identity, ""), self._expected(each), self._findings.get(each.identity))
            for each, row in zip(outcomes, outcome_rows(outcomes, self.store, self._view.checks), strict=True)
        ]
        return sorted(stops, key=lambda stop: (aisle_order(stop.aisle), stop.row.description))

    @cached_property
    def entries(self) -> list[TagEntry]:
        """Newest first."""
        identities = self._view.scene.identities([look.product.code for look in self._looks])
        outcomes = self._comparison.outcomes_of(self._comparison.rows.filter(pl.col("identity").is_in(identities)))
        rows = outcome_rows(outcomes, self.store, self._view.checks)
        judged = {each.identity: (each, row.description) for each, row in zip(outcomes, rows, strict=True)}
        return [
            TagEntry(
                look, judged[key][1], _agrees(judged[key][0], look.price, self.store.money), self._findings.get(key)
            )
            for look, key in zip(self._looks, identities, strict=True)
        ]

    def _earlier_tags(self) -> pl.DataFrame:
        """As the export had them a week ago, or else as it first did."""
        store, view = self.store, self._view
        sound = Capture.objects.of_store(store).trusted().filter(surface=Surface.SHELF, holds_from__lte=view.now)
        first = sound.order_by("-full", "holds_from").values_list("holds_from", flat=True).first()
        then = max(view.now - CHANGED_WITHIN, first or view.now)
        shown = view.shown(Surface.SHELF, standing_captures(store, Surface.SHELF, then, trusted=True))
        return shown.by_item(view.scene.identity).select("identity", earlier_price="price")

    def _expected(self, outcome: Outcome) -> str | None:
        money = self.store.money
        return item_prices(outcome.facts, outcome.rules, money).expected_on(Surface.SHELF)


def _agrees(outcome: Outcome, price: Money, currency: Currency) -> bool | None:
    facts = outcome.facts._replace(shelf=price)
    verdict, off_price = judge(facts, outcome.rules, currency), item_prices(facts, outcome.rules, currency).off_price
    if outcome.waiting or verdict.status is Status.NOT_COMPARED:
        return None
    return Surface.SHELF not in (off_price if outcome.open_batch else verdict.blamed)


def aisle_order(aisle: str) -> tuple[bool, list[tuple[int, str]]]:
    """Aisle 2 comes before aisle 10, and no aisle last."""
    parts = re.findall(r"\d+|\D+", aisle.lower())
    return not aisle, [(len(part), part) if part.isdigit() else (99, part) for part in parts]
