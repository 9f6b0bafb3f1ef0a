"""Compare a store's prices. The worker, the pages and `reconcile` all come through here."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

import polars as pl

from rulebooks.judging import rows_to_judge
from rulebooks.promotions import in_force_and_ended
from rulebooks.terms import SURFACES, Basis, Flag, Status, Surface

from .coverage import Coverage, coverage_of, unjoined_codes, with_units_in_doubt
from .join import join
from .outcomes import Outcome, RowJudge
from .scene import ItemPromotion, Scene

IN_OPEN_BATCH = pl.col("basis") == Basis.BATCH.value
AWAITED = pl.any_horizontal(f"{surface}_awaited" for surface in SURFACES)


class Comparison:
    def __init__(self, scene: Scene, wanted: Collection[str] = (), *, whole_range: bool = True) -> None:
        """The items with the `wanted` codes are judged whatever their prices. `whole_range` adds those in no batch."""
        self.scene, self._judge = scene, RowJudge(scene)
        self._promotions = self._by_identity(scene.promotions)
        promoted = [
            identity
            for identity, promotions in self._promotions.items()
            if in_force_and_ended((each.terms for each in promotions), scene.day)[0]
        ]
        also = scene.identities(wanted)
        rows = join(scene, promoted, also, whole_range=whole_range)
        self.unjoined = unjoined_codes(rows, scene) if whole_range else []
        rows, doubts = with_units_in_doubt(rows)
        self.unjoined += doubts

        till = scene.shown.get(Surface.POS)
        till_is_whole = bool(till and till.full) and not any(
            each.wholesale and each.surface is Surface.POS for each in self.unjoined
        )
        rows = rows.with_columns(absent_from_till=pl.col("pos_sold") & ~pl.col("pos_listed") & till_is_whole)
        # Of an item that waits, only an overcharge is worth knowing.
        quiet = AWAITED & ~(pl.col("pos_price") > pl.col("shelf_price")).fill_null(False)
        # A batch's other items are shown from its files alone, as being on every surface.
        unusual = pl.col("observation").is_not_null() | ~pl.all_horizontal(f"{s}_sold" for s in scene.shown)
        judged = ((rows_to_judge() | (IN_OPEN_BATCH & unusual)) & ~quiet) | pl.col("identity").is_in(also)
        self.rows = rows.with_columns(judged=judged)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Of the rows that need a verdict."""
        return self.outcomes_of(self.rows.filter("judged"))

    def outcomes_of(self, rows: pl.DataFrame) -> list[Outcome]:
        outcomes = [
            self._judge.outcome(row, self._promotions.get(row["identity"], [])) for row in rows.iter_rows(named=True)
        ]
        listed = {at: outcome for at, outcome in enumerate(outcomes) if outcome.verdict.listed}
        older = self._by_identity(
            self.scene.older_promotions([each.code for each in listed.values()]) if listed else ()
        )
        for at, outcome in listed.items():
            if outcome.identity in older:
                promotions = {each.pk: each for each in (*older[outcome.identity], *outcome.promotions)}
                outcomes[at] = self._judge.outcome(rows.row(at, named=True), list(promotions.values()))
        return outcomes

    @property
    def coverage(self) -> Coverage:
        return self._coverage[0]

    @property
    def not_compared(self) -> pl.DataFrame:
        return self._coverage[1]

    @property
    def with_unchecked_offers(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if Flag.OFFER_UNCHECKED in outcome.verdict.flags]

    @cached_property
    def _coverage(self) -> tuple[Coverage, pl.DataFrame]:
        unjudged = (Status.NOT_COMPARED, Status.NOT_DETERMINABLE)
        promoted = (each for each in self.outcomes if each.verdict.promotion and each.verdict.status not in unjudged)
        return coverage_of(self.rows, [outcome.identity for outcome in promoted])

    def _by_identity(self, promotions: Iterable[ItemPromotion]) -> dict[str, list[ItemPromotion]]:
        promotions, grouped = list(promotions), defaultdict(list)
        for identity, promotion in zip(
            self.scene.identities([each.code for each in promotions]), promotions, strict=True
        ):
            grouped[identity].append(promotion)
        return dict(grouped)
