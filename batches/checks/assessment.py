"""Work out all that one run will write, without writing any of it but new products."""

from datetime import datetime

import polars as pl

from batches.captures.products import codes_meant, ensure_products
from batches.domain.comparison.compare import Comparison
from batches.domain.comparison.outcomes import Outcome
from batches.findings.causes import Causes, batch_causes, common_causes
from batches.findings.ledger import JudgedItem
from batches.findings.updating import StoreVerdicts
from batches.models import Item, Result

from .batch_progress import BatchProgress, BatchViews
from .results import ResultChanges, ResultKey, overtaken_fields, result_fields
from .view import StoreView


class Assessment:
    def __init__(self, view: StoreView) -> None:
        self.view, self.comparison = view, Comparison(view.scene, view.wanted)
        self.batches = list(map(BatchViews(view, self.comparison).progress, view.checks))
        self.results = ResultChanges(view.results)
        self.judged: dict[ResultKey, JudgedItem] = {}
        # The products that wait for a file, and those of them that no batch's own state speaks for.
        self.waiting_products: set[int] = set()
        self.waiting: list[Outcome] = []

        known = dict(
            zip(view.scene.identities(view.products_with_findings), view.products_with_findings.values(), strict=True)
        )
        outside = [
            outcome
            for outcome in self.comparison.outcomes
            if not outcome.open_batch and (outcome.verdict.listed or outcome.identity in known)
        ]
        self._products = self._products_of([*outside, *(o for each in self.batches for o in each.outcomes)], known)
        for progress in self.batches:
            self._add_batch(progress)
        causes = common_causes(outside, view.scene, view.store.code)
        for outcome in outside:
            self._add_outside(outcome, causes.get(outcome.identity, Causes()))

    @property
    def next_run(self) -> datetime | None:
        shown = self.view.scene.shown
        waits = (shown[surface].today for outcome in self.waiting for surface in outcome.waiting)
        hours = (wait.until for wait in waits if wait and wait.until > self.view.now)
        return min(filter(None, [self.view.next_run(), *hours]), default=None)

    @property
    def verdicts(self) -> StoreVerdicts:
        view, judged = self.view, {item.product_id: item for item in self.judged.values()}
        merged = set(view.products_with_findings.values()) - judged.keys() - self.waiting_products
        revised = {progress.check.batch_id for progress in self.batches if progress.revision}
        return StoreVerdicts(view.store, view.chain_surfaces, judged, merged, revised)

    @property
    def reprints(self) -> list[dict[str, int]]:
        """The looks at tags that have ended, each with the capture that shows the new tag."""
        rows = self.comparison.rows.select(observation_id="outranked", capture_id="outranked_by")
        return rows.drop_nulls().to_dicts()

    def _products_of(self, outcomes: list[Outcome], known: dict[str, int]) -> dict[str, int]:
        """Each one's product by its identity. An item in no batch gets one when it is first on a list."""
        scene = self.view.scene
        new = pl.DataFrame(
            {"code": [each.code for each in outcomes if each.identity not in known]}, {"code": pl.String}
        )
        new = new.with_columns(identity=scene.identity, is_barcode=scene.is_barcode(pl.col("code")))
        codes: dict[str, str] = {}
        for (is_barcode,), alike in new.group_by("is_barcode"):
            meant = codes_meant(alike["code"].to_list(), scene.catalogue, "gtin" if is_barcode else "text")
            codes |= zip(alike["identity"], meant, strict=True)
        ids = ensure_products(codes.values()) if codes else {}
        return {identity: ids[code] for identity, code in codes.items()} | known

    def _add_batch(self, progress: BatchProgress) -> None:
        check = progress.check
        causes = batch_causes(progress.outcomes, progress.plain_changed, self.view.scene, whole=progress.whole)
        for outcome in progress.outcomes:
            self._add(
                ResultKey(check.pk, outcome.item), outcome, check.rulebook_id, causes.get(outcome.identity, Causes())
            )
        lost = progress.revision or progress.overtaken
        own = [(key, result) for key, result in self.results.stored.items() if key.check == check.pk] if lost else []
        kept = set()
        if progress.revision and own:
            kept = set(Item.objects.filter(batch=progress.revision.batch_id).values_list("product", flat=True))
        for key, result in own:
            if successor := progress.revision or progress.overtaken.get(key.subject or 0):
                fields = overtaken_fields(
                    check, successor, dropped=bool(progress.revision) and result.product not in kept
                )
                self.results.want(
                    key,
                    fields | {"item_id": result.item, "product_id": result.product, "rulebook_id": check.rulebook_id},
                )

    def _add_outside(self, outcome: Outcome, causes: Causes) -> None:
        key = ResultKey(None, self._products[outcome.identity])
        stored = self.results.stored.get(key)
        if outcome.waiting and stored and stored.stage == Result.Stage.JUDGED and stored.has_prices_of(outcome):
            # Its finding says all that is known, and only the other file can settle a claim on it.
            self.results.unchanged.add(key)
            self.waiting_products.add(stored.product)
            return
        self.waiting += [outcome] if outcome.waiting else []
        self._add(key, outcome, self.view.rulebook.pk, causes)

    def _add(self, key: ResultKey, outcome: Outcome, rulebook: int, causes: Causes) -> None:
        product, store = self._products[outcome.identity], self.view.store
        if not outcome.waiting or (outcome.verdict.overcharge_minor or 0) > 0:
            self.results.want(key, result_fields(outcome, store) | {"product_id": product, "rulebook_id": rulebook})
        if outcome.waiting:
            self.waiting_products.add(product)
        else:
            self.judged[key] = JudgedItem(outcome, product, causes)
