"""One pipe-separated row for each item, with the promotions below."""

from collections.abc import Iterator

from evaluation.corpus.built import BuiltItem, BuiltRecord
from evaluation.corpus.chance import Chance
from rulebooks.terms import SURFACES, Scope

from .parts import change_cells, columns, price_text, promotions

_NOT_STATED = "n/a"
_SCOPES = {Scope.DIGITAL: "web only", Scope.IN_STORE: "in store"}


def lines(record: BuiltRecord, chance: Chance) -> Iterator[str]:
    yield from (f"Price check for batch {record.batch_ref}, effective {record.effective_from}", "")
    changes = [
        (item.item_ref, item.description, *change_cells(item, _NOT_STATED), item.cost, *_surface_cells(item))
        for item in record.items
    ]
    yield from _table(("Item", "Description", "Was", "New", "Cost", "Tag", "Till", "Web", "Remarks"), changes)

    yield from ("", "Also seen, not part of this batch:")
    others = [(item.item_ref, *_surface_cells(item)) for item in record.context]
    yield from _table(("Item", "Tag", "Till", "Web", "Remarks"), others)

    offers = [(ref, _SCOPES[offer.scope], price_text(offer.price)) for ref, offer in promotions(record, chance)]
    yield from ("", "Promotions:")
    yield from _table(("Item", "Where", "Offer"), list(offers)) if offers else ["None."]

    if record.note:
        yield from ("", f"Note: {record.note}")
    yield ""
    for role, who in (("Questions to", record.store_contact), ("Compiled by", record.prepared_by)):
        yield f"{role} {who.name} ({who.phone}, {who.email})"


def _surface_cells(item: BuiltItem) -> list[str]:
    """A missing line is an empty cell."""
    prices = [price_text(item.lines[s].price, _NOT_STATED) if s in item.lines else "" for s in SURFACES]
    return [*prices, " ".join(shown.remark for shown in item.lines.values() if shown.remark)]


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> Iterator[str]:
    return (f"| {line} |" for line in columns([header, *rows], " | "))
