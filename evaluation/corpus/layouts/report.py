"""A legacy fixed-width report, with cost and margin beside the prices."""

from collections.abc import Iterator

from evaluation.corpus.built import BuiltRecord
from evaluation.corpus.chance import Chance
from rulebooks.terms import Scope, Surface

from .parts import change_cells, columns, price_text, promotions, surface_lines

_NOT_STATED = "N/A"
# The heading, and the date's column.
_SURFACES = {
    Surface.SHELF: ("SHELF LABELS", "PRINTED"),
    Surface.POS: ("TILL FILE", "LOADED"),
    Surface.DIGITAL: ("WEB SHOP", "LIVE FROM"),
}
_SCOPES = {Scope.DIGITAL: "WEB ONLY", Scope.IN_STORE: "IN STORE"}


def lines(record: BuiltRecord, chance: Chance) -> Iterator[str]:
    yield "RETAIL PRICE MAINTENANCE - STORE AUDIT LISTING"
    yield f"RUN: {record.batch_ref}    EFFECTIVE: {record.effective_from}    RULES: {record.rulebook_id}"

    yield from _heading("PRICE CHANGES")
    changes = [(i.item_ref, i.description, i.cost, *change_cells(i, _NOT_STATED), i.margin) for i in record.items]
    yield from columns([("ITEM", "DESCRIPTION", "COST", "OLD", "NEW", "MARGIN"), *changes])

    for surface, (heading, date_column) in _SURFACES.items():
        yield from _heading(heading)
        rows = [
            (ref, price_text(shown.price, _NOT_STATED), str(shown.stamped_on or "UNCONFIRMED"), shown.remark)
            for ref, shown in surface_lines(record, surface, chance)
        ]
        yield from columns([("ITEM", "PRICE", date_column, ""), *rows])

    yield from _heading("OFFERS")
    offers = [(ref, _SCOPES[offer.scope], price_text(offer.price)) for ref, offer in promotions(record, chance)]
    yield from columns([("ITEM", "CHANNEL", "PRICE"), *offers]) if offers else ["NONE"]

    if record.note:
        yield from (*_heading("REMARKS"), record.note)

    yield from _heading("SIGN-OFF")
    for role, who in (("CHECKED IN STORE", record.store_contact), ("RUN BY", record.prepared_by)):
        yield f"{role}: {who.name}  TEL {who.phone}  {who.email}"


def _heading(words: str) -> tuple[str, str]:
    return "", f"*** {words} ***"
