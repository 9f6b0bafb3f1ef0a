"""A built record's labels. They come from how it was built, never from the gates."""

from typing import Any

from evaluation.labels import PRICE_FIELDS, Case, Labels, iso, route_of
from rulebooks.money import Currency
from rulebooks.terms import STAMP_FIELDS, SURFACES, Scope

from .built import BuiltItem, BuiltRecord, Shown
from .layouts import UNPRINTED, render

_CURRENCY = Currency()


def case_of(record: BuiltRecord, layout: str = "record") -> Case:
    return Case(record.name, render(record, layout).encode(), labels_of(record, layout))


def labels_of(record: BuiltRecord, layout: str = "record") -> Labels:
    """What the layout does not print is left out."""

    def printed(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name not in UNPRINTED.get(layout, ())}

    return printed(
        {
            "batch_ref": record.batch_ref,
            "effective_from": iso(record.effective_from),
            "rulebook_id": record.rulebook_id,
            "batch_note": record.note,
            "route": route_of({item.status for item in record.items}).value,
            "items": [printed(_item_labels(item)) for item in record.items],
        }
    )


def _item_labels(item: BuiltItem) -> dict[str, Any]:
    lines = {surface: item.lines.get(surface, Shown(None, None)) for surface in SURFACES}
    return {
        "item_ref": item.item_ref,
        "description": item.description,
        "previous_price": _CURRENCY.format(item.previous_price),
        "batch_price": _CURRENCY.format(item.batch_price),
        **{PRICE_FIELDS[surface]: _CURRENCY.format(line.price) for surface, line in lines.items()},
        **{STAMP_FIELDS[surface]: iso(line.stamped_on) for surface, line in lines.items()},
        "promotion_scope": (item.promotion.scope if item.promotion else Scope.NONE).value,
        "promotion_price": _CURRENCY.format(item.promotion.price) if item.promotion else None,
        "divergence": item.status.value,
        "worst_gap_minor": item.worst_gap_minor,
        "surfaces_at_issue": [surface.value for surface in item.surfaces_at_issue],
    }
