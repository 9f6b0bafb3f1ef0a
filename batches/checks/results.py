"""An outcome as a row, and what is read back of a row to tell whether it still stands."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple, Self

from django.db.models import QuerySet

from batches.domain.comparison.outcomes import Outcome
from batches.findings.faults import reason_for
from batches.lib import bulk
from batches.models import Check, Result, Store
from rulebooks.sentences import coded, is_coded
from rulebooks.terms import STAMP_FIELDS, Scope, Surface

Fields = dict[str, Any]
_PRICES = ("shelf_price", "pos_price", "digital_price")
# A newer file that says the same changes nothing: the evidence stays with the first that said it.
_COMPARED = (
    *_PRICES, "terms", "item_id", "superseded_by_id", "observation_id", "status", "advisory", "promotion_price",
    "flags", "compared",
)  # fmt: skip
_BLANK = dict.fromkeys(_COMPARED) | {"terms": {}, "status": "", "advisory": False, "flags": (), "compared": ()}


class ResultKey(NamedTuple):
    """Within a check a result is its item's. Outside one, it is its product's."""

    check: int | None
    subject: int | None


class StoredResult(NamedTuple):
    pk: int
    check: int | None
    item: int | None
    product: int
    code: str
    stage: str
    coded_reason: str
    compared_values: tuple[Any, ...]

    @classmethod
    def of(cls, key: ResultKey, code: str, fields: Fields) -> Self:
        """As it would be read back."""
        values = tuple((_BLANK | fields)[name] for name in _COMPARED)
        return cls(
            0, key.check, fields["item_id"], fields["product_id"], code, fields["stage"], fields["coded_reason"], values
        )

    @property
    def key(self) -> ResultKey:
        return ResultKey(self.check, self.item if self.check else self.product)

    def says(self, fields: Fields) -> bool:
        fields = _BLANK | fields
        same_reason = fields["coded_reason"] == self.coded_reason or not is_coded(self.coded_reason)
        return same_reason and (self.stage, *self.compared_values) == tuple(
            fields[name] for name in ("stage", *_COMPARED)
        )

    def has_prices_of(self, outcome: Outcome) -> bool:
        facts = outcome.facts
        return self.compared_values[: len(_PRICES) + 1] == (facts.shelf, facts.pos, facts.digital, _terms(outcome))


class ResultChanges:
    """The results that should now stand. Only what has changed is written, and any other of `stored` ends."""

    def __init__(self, stored: Iterable[StoredResult]) -> None:
        self.stored = {result.key: result for result in stored}
        self.wanted: dict[ResultKey, Fields] = {}
        self.unchanged: set[ResultKey] = set()

    def want(self, key: ResultKey, fields: Fields) -> None:
        self.wanted[key] = fields | {"batch_check_id": key.check}
        if key in self.stored and self.stored[key].says(fields):
            self.unchanged.add(key)

    def save(self, store: Store, now: datetime) -> dict[ResultKey, int]:
        """Returns their ids."""
        if ended := [result.pk for key, result in self.stored.items() if key not in self.unchanged]:
            Result.objects.filter(pk__in=bulk.among(ended)).update(replaced_at=now)
        ids = {key: self.stored[key].pk for key in self.unchanged}
        if new := [fields for key, fields in self.wanted.items() if key not in self.unchanged]:
            products = bulk.among({fields["product_id"] for fields in new})
            of_new = Result.objects.current().filter(store=store, product__in=products)
            # An item's last word from an earlier finding was not loaded, since nothing hung on it.
            of_new.filter(batch_check=None).exclude(pk__in=bulk.among(ids.values())).update(replaced_at=now)
            bulk.insert(Result, new, store_id=store.pk, created_at=now)
            written = of_new.values_list("pk", "batch_check", "item", "product")
            ids |= {ResultKey(check, item if check else product): pk for pk, check, item, product in written}
        return ids


def stored_results(results: QuerySet[Result]) -> list[StoredResult]:
    own = ("pk", "batch_check", "item", "product", "product__code", "stage", "coded_reason")
    return [StoredResult._make((*row[: len(own)], row[len(own) :])) for row in results.values_list(*own, *_COMPARED)]


def result_fields(outcome: Outcome, store: Store) -> Fields:
    facts, verdict, tag = outcome.facts, outcome.verdict, outcome.seen.get(Surface.SHELF)
    named = ("status", "worst_gap_minor", "overcharge_minor", "surfaces_at_issue", "advisory", "flags")
    fields = {name: getattr(verdict, name) for name in named} | {
        "stage": Result.Stage.JUDGED,
        "item_id": outcome.item,
        "description": outcome.description,
        "coded_reason": reason_for(outcome, store),
        "compared": facts.compared,
        "shelf_price": facts.shelf,
        "pos_price": facts.pos,
        "digital_price": facts.digital,
        "terms": _terms(outcome),
        "observation_id": tag.origin.observation if tag else None,
        "promotion_scope": verdict.promotion.scope if verdict.promotion else Scope.NONE,
        "promotion_price": verdict.promotion.price if verdict.promotion else None,
        "propagation": verdict.propagation or "",
        "evidence": _evidence(outcome),
    }
    if outcome.waiting:
        fields |= {"stage": Result.Stage.WAITING, "status": "", "surfaces_at_issue": (), "advisory": False}
    for surface, seen in outcome.seen.items():
        if seen:
            fields[STAMP_FIELDS[surface]] = seen.stamped_on
        if seen and seen.origin.capture:
            fields |= {
                f"{surface}_capture_id": seen.origin.capture,
                f"{surface}_line": seen.line,
                f"{surface}_printed": seen.printed,
            }
    return fields


def _terms(outcome: Outcome) -> dict[str, Any]:
    return {str(surface): stated for surface, terms in outcome.facts.terms if (stated := terms.to_json())}


def _evidence(outcome: Outcome) -> dict[str, Any]:
    facts = outcome.facts
    evidence: dict[str, Any] = {
        surface: seen.conflict for surface, seen in outcome.seen.items() if seen and seen.conflict
    }
    if outcome.promotions:
        evidence |= {"in_force": facts.in_force, "ended": facts.ended, "promotions": [p.pk for p in outcome.promotions]}
    if outcome.suspect:
        evidence["suspect"] = list(outcome.suspect)
    if facts.given:
        evidence["given"] = dict(facts.given)
    return evidence


def overtaken_fields(check: Check, successor: Check, *, dropped: bool) -> Fields:
    day = successor.batch.effective_on
    if successor.batch.reference == check.batch.reference:
        reason = coded(
            "dropped_by_revision" if dropped else "superseded_by_revision", revision=str(successor.revision), day=day
        )
    else:
        reason = coded("superseded", batch=successor.batch.reference, day=day)
    stage = Result.Stage.WITHDRAWN if dropped else Result.Stage.SUPERSEDED
    return {"stage": stage, "superseded_by_id": successor.pk, "coded_reason": reason}
