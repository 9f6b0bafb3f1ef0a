"""The batch record that the plain reader knows, with its sections in any order."""

from collections.abc import Iterator

from evaluation.corpus.built import BuiltRecord, Contact
from evaluation.corpus.chance import Chance
from rulebooks.terms import Scope, Surface

from .parts import change_cells, columns, price_text, promotions, surface_lines

_NOT_STATED = "-- not stated"
# The heading, the price's name, the date's name, and what stands for no date.
_SURFACES = {
    Surface.SHELF: ("Shelf-Edge State", "tag price", "tag reprinted", "tag reprint -- not confirmed on this batch"),
    Surface.POS: ("Point Of Sale State", "till price", "activated", ""),
    Surface.DIGITAL: ("Digital Channel State", "online price", "published", ""),
}
_SCOPES = {Scope.DIGITAL: "digital-only", Scope.IN_STORE: "in-store"}


def lines(record: BuiltRecord, chance: Chance) -> Iterator[str]:
    sections = {
        "Batch": [record.batch_ref],
        "Batch Effective From": [str(record.effective_from)],
        "Pricing Rulebook": [record.rulebook_id + chance.pick(("", " -- illustrative"))],
        "Items In Batch": _batch(record, chance),
        **{words[0]: _surface(record, surface, chance) for surface, words in _SURFACES.items()},
        "Channel Promotions On File": _promotions(record, chance),
        "Store Contact": _contact(record.store_contact),
        "Prepared By": _contact(record.prepared_by),
    }
    if record.note:
        sections["Batch Notes"] = [record.note]
    for position, (heading, body) in enumerate(chance.shuffled(sections.items())):
        if position:
            yield ""
        yield from (heading, "-" * len(heading), *body)


def _batch(record: BuiltRecord, chance: Chance) -> list[str]:
    changes = ((item, *change_cells(item, _NOT_STATED)) for item in record.items)
    rows = [(item.item_ref, item.description, f"was {old}", f"to {new}") for item, old, new in changes]
    preamble = ["These lines change price on the effective date."] if chance.one_in(2) else []
    return [*preamble, *columns(rows)]


def _surface(record: BuiltRecord, surface: Surface, chance: Chance) -> list[str]:
    _, price_name, stamped, unstamped = _SURFACES[surface]
    rows = [
        (
            ref,
            f"{price_name} {price_text(shown.price, _NOT_STATED)}",
            f"{stamped} {shown.stamped_on}" if shown.stamped_on else unstamped,
            shown.remark,
        )
        for ref, shown in surface_lines(record, surface, chance)
    ]
    return list(columns(rows))


def _promotions(record: BuiltRecord, chance: Chance) -> list[str]:
    return [
        f"{ref}  {_SCOPES[offer.scope]} promotional price {price_text(offer.price)} until further notice"
        for ref, offer in promotions(record, chance)
    ] or ["There are none for this batch."]


def _contact(who: Contact) -> list[str]:
    return [who.name, f"{who.phone}, {who.email}"]
