"""A built record before it is printed. Alter any part, then print and label it again."""

from dataclasses import dataclass
from datetime import date

from rulebooks.money import Money
from rulebooks.promotions import Offer
from rulebooks.terms import Status, Surface


@dataclass
class Shown:
    """An item's line on one surface. A price of None is printed as not stated."""

    price: Money | None
    stamped_on: date | None
    # Free text that every layout prints after the line's values.
    remark: str = ""


@dataclass
class BuiltItem:
    item_ref: str
    description: str
    previous_price: Money
    batch_price: Money | None
    # A surface that has no line for the item is left out.
    lines: dict[Surface, Shown]
    promotion: Offer | None
    cost: str
    margin: str
    # The rest is what the item was built to be. It does not follow a later change to a price.
    status: Status
    worst_gap_minor: int | None
    surfaces_at_issue: tuple[Surface, ...]


@dataclass
class Contact:
    name: str
    phone: str
    email: str


@dataclass
class BuiltRecord:
    name: str
    batch_ref: str
    effective_from: date
    rulebook_id: str
    note: str | None
    items: list[BuiltItem]
    # Items outside the batch: only their surface lines and promotions are printed.
    context: list[BuiltItem]
    store_contact: Contact
    prepared_by: Contact
    # Settles the order of sections and lines, and the wording.
    print_seed: str
