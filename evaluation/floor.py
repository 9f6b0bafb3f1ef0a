"""The floor: the system-level check, which asks only whether the till and the web shop took the batch price.

It knows no shelf, promotions or rounding. A reader is worth having by as much as it beats this.
"""

from typing import Any

from batches.readers.records.record import read_record
from batches.readers.source import Source
from batches.readers.tables.batches import ParsedItem, items_in
from rulebooks.money import Currency, Money
from rulebooks.terms import STAMP_FIELDS, Status, Surface

from .labels import PRICE_FIELDS, Answer, iso, route_of

_SYSTEMS = (Surface.POS, Surface.DIGITAL)


def floor_answer(source: Source, currency: Currency = Currency()) -> Answer:  # noqa: B008 - frozen
    """The shelf's cells, promotions and the gap are left out, so they are not measured."""
    record = read_record(source, currency.code)
    record.batch.merge_repeats(record.batch.frame["item_ref"])
    shown = {
        surface: prices.frame.select("code", "price", "stamped_on").rows_by_key("code", unique=True)
        for surface, prices in record.surfaces.items()
    }
    items = [_item_answer(item, shown, currency) for item in items_in(record.batch.frame)]
    return {
        "batch_ref": record.batch.reference,
        "effective_from": iso(record.batch.effective_from),
        "rulebook_id": record.rulebook_id,
        "batch_note": record.note,
        "route": route_of({item["divergence"] for item in items}).value,
        "items": items,
    }


def _item_answer(item: ParsedItem, shown: dict[Surface, dict[str, Any]], currency: Currency) -> dict[str, Any]:
    answer = {
        "item_ref": item.item_ref,
        "description": item.description or None,
        "previous_price": currency.format(item.previous_price),
        "batch_price": currency.format(item.batch_price),
    }
    prices = []
    for surface in _SYSTEMS:
        price, stamped_on = shown.get(surface, {}).get(item.item_ref, (None, None))
        prices.append(price)
        answer[PRICE_FIELDS[surface]] = currency.format(price)
        answer[STAMP_FIELDS[surface]] = iso(stamped_on)
    return {**answer, "divergence": _status(item, prices).value}


def _status(item: ParsedItem, prices: list[Money | None]) -> Status:
    if item.batch_price is None or None in prices:
        return Status.NOT_DETERMINABLE
    if not (wrong := set(prices) - {item.batch_price}):
        return Status.ALIGNED
    return Status.NOT_PROPAGATED if item.previous_price in wrong else Status.DIVERGED
