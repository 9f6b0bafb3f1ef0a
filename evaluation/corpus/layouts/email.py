"""An e-mail from the store: prose in varied wording, with no headings."""

from collections.abc import Iterator

from evaluation.corpus.built import BuiltItem, BuiltRecord
from evaluation.corpus.chance import Chance
from rulebooks.terms import Scope, Surface

from .parts import change_cells, price_text

_OPENINGS = (
    "I walked the store for batch {batch}, which took effect on {day}.",
    "Here is what we found for price change {batch}, effective {day}.",
)
_CHANGES = (
    "{ref} ({description}) was due to go from {old} to {new}.",
    "For {description}, code {ref}, the new price is {new} and it used to be {old}.",
    "{ref}, {description}, moves to {new} from {old}.",
)
_CHANGE_NOT_STATED = "{ref} ({description}) was {old}, but the batch gives no new price for it."
_CONTEXT = (
    "{ref} is not in this batch, but I looked anyway.",
    "Next to them is {ref}, which is not part of this change.",
)
_SHOWN = {
    Surface.SHELF: ("The tag says {}.", "On the shelf it is marked {}.", "The shelf label reads {}."),
    Surface.POS: ("It scans at {}.", "The till charges {}.", "At the checkout it rings up as {}."),
    Surface.DIGITAL: ("Online it is {}.", "The web shop lists it at {}.", "Our website shows {}."),
}
_NOT_STATED = {
    Surface.SHELF: "I could not read the price on the tag.",
    Surface.POS: "The till gave no price.",
    Surface.DIGITAL: "The web page shows no price.",
}
_PROMOTIONS = {
    Scope.DIGITAL: ("There is a web-only offer on it at {}.", "A promotion of {} is on file for online orders only."),
    Scope.IN_STORE: ("There is an in-store offer on it at {}.", "A promotion of {} is on file for the store only."),
}


def lines(record: BuiltRecord, chance: Chance) -> Iterator[str]:
    sender, recipient = record.store_contact, record.prepared_by
    yield f"From: {sender.name} <{sender.email}>"
    yield f"To: {recipient.name} <{recipient.email}>"
    yield f"Subject: Price change {record.batch_ref}"
    paragraphs = [
        chance.pick(("Hello,", "Good morning,", f"Dear {recipient.name},")),
        chance.pick(_OPENINGS).format(batch=record.batch_ref, day=record.effective_from),
        *(_paragraph(_change(item, chance), item, chance) for item in record.items),
        *(_paragraph(chance.pick(_CONTEXT).format(ref=item.item_ref), item, chance) for item in record.context),
        *([record.note] if record.note else []),
        chance.pick(("Regards,", "Thanks,", "Best wishes,")),
    ]
    for paragraph in paragraphs:
        yield from ("", paragraph)
    yield from (sender.name, f"Tel. {sender.phone}", sender.email)
    yield f"Out of hours, ring {recipient.name} on {recipient.phone}"


def _change(item: BuiltItem, chance: Chance) -> str:
    wording = _CHANGE_NOT_STATED if item.batch_price is None else chance.pick(_CHANGES)
    old, new = change_cells(item, "")
    return wording.format(ref=item.item_ref, description=item.description, old=old, new=new)


def _paragraph(opening: str, item: BuiltItem, chance: Chance) -> str:
    sentences = [opening]
    for surface, shown in chance.shuffled(item.lines.items()):
        wording = _NOT_STATED[surface] if shown.price is None else chance.pick(_SHOWN[surface])
        sentences += [wording.format(price_text(shown.price)), shown.remark]
    if item.promotion:
        sentences.append(chance.pick(_PROMOTIONS[item.promotion.scope]).format(price_text(item.promotion.price)))
    return " ".join(filter(None, sentences))
