"""Check the corpus's labels against the gates. Where they differ, one of the two has a fault."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from evaluation.corpus.built import BuiltRecord
from evaluation.corpus.labelling import labels_of
from evaluation.labels import PRICE_FIELDS
from rulebooks.definition import PIR_1, Rules
from rulebooks.facts import Facts
from rulebooks.judging import judge
from rulebooks.money import Currency, money
from rulebooks.promotions import Offer
from rulebooks.routing import counted, summarise
from rulebooks.terms import Scope


class Disagreement(NamedTuple):
    record: str
    # None for the batch's route.
    item_ref: str | None
    field: str
    labelled: object
    judged: object


def disagreements(records: Iterable[BuiltRecord], rules: Rules = PIR_1) -> list[Disagreement]:
    return [pair for record in records for pair in _compared(record, rules) if pair.labelled != pair.judged]


def _compared(record: BuiltRecord, rules: Rules) -> Iterator[Disagreement]:
    labels = labels_of(record)
    verdicts = [judge(_facts(item), rules, Currency()) for item in labels["items"]]
    for item, verdict in zip(labels["items"], verdicts, strict=True):
        judged = {
            "divergence": verdict.status.value,
            "worst_gap_minor": verdict.worst_gap_minor,
            "surfaces_at_issue": [surface.value for surface in verdict.surfaces_at_issue],
        }
        for field, value in judged.items():
            yield Disagreement(record.name, item["item_ref"], field, item[field], value)
    yield Disagreement(record.name, None, "route", labels["route"], summarise(counted(verdicts), rules).route.value)


def _facts(item: dict[str, Any]) -> Facts:
    previous, batch, shelf, pos, digital, sale = (
        None if item[field] is None else money(item[field])
        for field in ("previous_price", "batch_price", *PRICE_FIELDS.values(), "promotion_price")
    )
    offers = () if sale is None else (Offer(sale, Scope(item["promotion_scope"])),)
    return Facts(previous, batch, shelf, pos, digital, in_force=offers)
