"""The values that a record holds for an item, and the parts of a record that hold them."""

from enum import Enum, auto
from typing import NamedTuple

from rulebooks.terms import Surface, Term


class Slot(Term):
    """The values are the names of `reconcile`'s fields, and of the reply's."""

    ITEM_REF = "item_ref", "reference"
    DESCRIPTION = "description", "description"
    PREVIOUS = "previous_price", "previous price"
    BATCH = "batch_price", "batch price"
    SHELF = "shelf_price", "shelf tag price"
    POS = "pos_price", "till price"
    DIGITAL = "digital_price", "web shop price"
    SHELF_DATE = "shelf_confirmed_on", "tag's date"
    POS_DATE = "pos_activated_on", "till's date"
    DIGITAL_DATE = "digital_published_on", "web shop's date"
    PROMOTION = "promotion_price", "promotion price"
    SCOPE = "promotion_scope", "promotion's scope"


class SlotPart(Enum):
    REFERENCE = auto()
    EFFECTIVE = auto()
    RULEBOOK = auto()
    NOTES = auto()
    PRIVATE = auto()
    ITEMS = auto()
    SHELF = auto()
    POS = auto()
    DIGITAL = auto()
    PROMOTIONS = auto()
    UNKNOWN = auto()


class TextSpan(NamedTuple):
    """A stretch of a text, as offsets from its start."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


SURFACE_SLOTS = {
    Surface.SHELF: (Slot.SHELF, Slot.SHELF_DATE),
    Surface.POS: (Slot.POS, Slot.POS_DATE),
    Surface.DIGITAL: (Slot.DIGITAL, Slot.DIGITAL_DATE),
}
PRICE_SLOTS = (Slot.PREVIOUS, Slot.BATCH, Slot.SHELF, Slot.POS, Slot.DIGITAL, Slot.PROMOTION)
DATE_SLOTS = (Slot.SHELF_DATE, Slot.POS_DATE, Slot.DIGITAL_DATE)

# The parts that hold items, each with the values that can be found in it.
SLOTS_IN: dict[SlotPart, tuple[Slot, ...]] = {
    SlotPart.ITEMS: (Slot.PREVIOUS, Slot.BATCH),
    SlotPart.SHELF: SURFACE_SLOTS[Surface.SHELF],
    SlotPart.POS: SURFACE_SLOTS[Surface.POS],
    SlotPart.DIGITAL: SURFACE_SLOTS[Surface.DIGITAL],
    SlotPart.PROMOTIONS: (Slot.PROMOTION,),
    SlotPart.UNKNOWN: (*PRICE_SLOTS, *DATE_SLOTS),
}
