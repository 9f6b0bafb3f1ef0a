"""A check's items with their verdicts. Most have no stored result, and are read from the files that it used."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl
from django.db.models import Exists, OuterRef, Q, QuerySet

from batches.captures.products import load_catalogue
from batches.captures.surfaces import shown_prices
from batches.checks.results import overtaken_fields, result_fields
from batches.domain.comparison.compare import Comparison
from batches.domain.comparison.expected import DueBatch, ExpectedPrices
from batches.domain.comparison.scene import Scene
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Capture, Check, Item, Result
from batches.prices.timeline import lines_of, marked
from rulebooks.terms import CLEARED, Flag, Surface

from .rows import ItemRow, with_names


class CheckItems:
    def __init__(self, check: Check) -> None:
        self.check, self.all = check, check.batch.items.select_related("product")
        self._results = check.results.filter(replaced_at=None)

    def having(self, verdict: Q) -> QuerySet[Item]:
        """`verdict` must be one that no plainly aligned item has."""
        return self.all.filter(self._has(verdict))

    def superseded(self) -> QuerySet[Item]:
        with_rows = self._has(Q(stage__in=(Result.Stage.SUPERSEDED, Result.Stage.WITHDRAWN)))
        return self.all.filter(with_rows | (~self._has(Q()) & self._overtaken))

    def cleared_on_unconfirmed_tags(self) -> QuerySet[Item]:
        unconfirmed = pl.col("shelf_sold") & pl.col("shelf_stamp").is_null()
        ids = self._in_files.rows.filter(unconfirmed)["item"].to_list() if self._in_files else []
        plain = ~self._has(Q()) & ~self._overtaken & Q(pk__in=among(ids))
        return self.all.filter(self._has(Q(flags__contains=Flag.TAG_UNCONFIRMED, status__in=sorted(CLEARED))) | plain)

    def rows(self, items: Iterable[Item]) -> list[ItemRow]:
        check, items = self.check, list(items)
        results = {result.item_id or 0: result for result in self._results.filter(item__in=items)}
        results |= self._unstored([item for item in items if item.pk not in results])
        for item in items:
            item.batch = check.batch
        return with_names([ItemRow(check.store, item.product, item, check, results.get(item.pk)) for item in items])

    def _has(self, verdict: Q) -> Q:
        return Q(Exists(self._results.filter(verdict, item=OuterRef("pk"))))

    @cached_property
    def _successors(self) -> dict[int, Check]:
        """By batch."""
        return {check.batch_id: check for check in self.check.overtaken_by.select_related("batch")}

    @cached_property
    def _revision(self) -> Check | None:
        return next((c for c in self._successors.values() if c.batch.reference == self.check.batch.reference), None)

    @property
    def _overtaken(self) -> Q:
        later = Item.objects.filter(batch__in=list(self._successors))
        return Q(pk__isnull=False) if self._revision else Q(product__in=later.values("product"))

    def _unstored(self, items: Sequence[Item]) -> dict[int, Result]:
        check, fields = self.check, {}
        if not items or check.pruned:
            return {}
        later = Item.objects.filter(batch__in=list(self._successors), product__in=[item.product_id for item in items])
        taken_by = dict(later.order_by("batch__effective_on", "batch").values_list("product", "batch"))
        for item in items:
            if successor := self._revision or self._successors.get(taken_by.get(item.product_id, 0)):
                fields[item.pk] = overtaken_fields(check, successor, dropped=item.product_id not in taken_by)
        if (others := [item.pk for item in items if item.pk not in fields]) and (found := self._in_files):
            # The run saw them aligned. A catalogue that has changed since must not make them look otherwise.
            rows = found.rows.filter(pl.col("item").is_in(others)).with_columns(
                pl.when(f"{surface}_sold").then("batch_price").alias(f"{surface}_price") for surface in Surface
            )
            fields |= {each.item or 0: result_fields(each, check.store) for each in found.outcomes_of(rows)}
        return {pk: Result(**own, created_at=check.checked_at or check.received_at) for pk, own in fields.items()}

    @cached_property
    def _in_files(self) -> Comparison | None:
        """None before every item has been judged, and once retention has removed the files."""
        check, batch, store = self.check, self.check.batch, self.check.store
        captures = list(Capture.with_withdrawn.filter(checks=check).select_related("file", "feed").newest_first())
        if not check.plain_items or check.pruned or not all(capture.extract for capture in captures):
            return None
        shown, day = {}, clock.local_day(captures[0].holds_from, store.zone)
        for surface in (surface for surface in Surface if any(capture.surface == surface for capture in captures)):
            own = [capture for capture in captures if capture.surface == surface]
            to_full = next((at for at, capture in enumerate(own, start=1) if capture.full), len(own))
            shown[surface] = shown_prices(store, own[:to_full], day)
        due = DueBatch(batch.pk, batch.reference, batch.effective_on, check.received_at)
        expected = ExpectedPrices(marked(lines_of(batch), batch, is_open=True), [due])
        return Comparison(
            Scene(store.money, shown, day, expected=expected, catalogue=load_catalogue()), whole_range=False
        )
