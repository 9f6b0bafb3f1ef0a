"""The rulebook's vocabulary. The values are public: they appear in JSON and in the database."""

from enum import StrEnum
from typing import Self


class Term(StrEnum):
    """A stable value with the words that people see for it."""

    label: str

    def __new__(cls, value: str, label: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        member.label = label
        return member

    @classmethod
    def choices(cls) -> list[tuple[str, str]]:
        return [(member.value, member.label) for member in cls]


class Surface(Term):
    SHELF = "shelf", "shelf tag"
    POS = "pos", "till"
    DIGITAL = "digital", "web shop"


class Scope(Term):
    DIGITAL = "digital", "web only"
    IN_STORE = "in_store", "in store"
    ALL = "all", "everywhere"
    NONE = "none", "no promotion"


class Audience(Term):
    ALL = "all", "everyone"
    MEMBERS = "members", "members"
    # Such as staff, or holders of a coupon. No file is expected to state their price.
    OTHER = "other", "some customers"


class Status(Term):
    """The first six are in the order of the gates."""

    NOT_DETERMINABLE = "not_determinable", "Not determinable"
    AUTHORISED_CHANNEL_PRICE = "authorised_channel_price", "Authorised promotion"
    NOT_PROPAGATED = "not_propagated", "Not propagated"
    ROUNDING_DIFFERENCE = "rounding_difference", "Rounding difference"
    DIVERGED = "diverged", "Diverged"
    ALIGNED = "aligned", "Aligned"
    NOT_COMPARED = "not_compared", "Not compared"


class Basis(Term):
    """What an item's prices are held against."""

    BATCH = "batch", "a batch's price"
    # The item has carried it everywhere, and the batch is a week old.
    SETTLED = "settled", "the price of an earlier batch"
    NONE = "none", "each other"


class Flag(Term):
    """An advisory adds a flag of its own: see rulebooks.advisories."""

    TAG_UNCONFIRMED = "tag_unconfirmed", "Tag sent to the printer, not seen on the shelf"
    PROMOTION_EXPIRED = "promotion_expired", "Ended promotion still up"
    UNEXPLAINED_PRICE = "unexplained_price", "Unexplained price"
    CONFLICTING_ROWS = "conflicting_rows", "Conflicting rows"
    SUSPECT_CAPTURE = "suspect_capture", "From a suspect file"
    MODEL_READ = "model_read", "Read by a model"
    MISREAD = "misread", "The model's copy is not what is printed"
    READING_UNCONFIRMED = "reading_unconfirmed", "No person has confirmed the reading"
    NO_BATCH = "no_batch", "In no batch"
    UNITS_DIFFER = "units_differ", "Priced by different units"
    DEAL_DIFFERS = "deal_differs", "The deal differs"
    MEMBER_PRICE_DIFFERS = "member_price_differs", "The members' price differs"
    OFFER_UNCHECKED = "offer_unchecked", "An offer could not be checked"


class Propagation(Term):
    COMPLETE = "complete", "Complete"
    PARTIAL = "partial", "Partial"
    NONE = "none", "None"


class Route(Term):
    CLEAR = "clear", "Clear"
    RETRY = "retry", "Needs a re-run"
    DECIDE = "decide", "Needs a price decision"
    UNKNOWN = "unknown", "Unknown"


SURFACES = tuple(Surface)
# What each surface's date is called, in records, results and reports.
STAMP_FIELDS = {
    Surface.SHELF: "shelf_confirmed_on",
    Surface.POS: "pos_activated_on",
    Surface.DIGITAL: "digital_published_on",
}
EXCEPTIONS = frozenset({Status.NOT_PROPAGATED, Status.DIVERGED})
CLEARED = frozenset({Status.ALIGNED, Status.ROUNDING_DIFFERENCE, Status.AUTHORISED_CHANNEL_PRICE, Status.NOT_COMPARED})

OFFER_FAULTS = frozenset({Flag.DEAL_DIFFERS, Flag.MEMBER_PRICE_DIFFERS})
# Flags that say how an item was read. The others follow from its prices.
READING_MARKS = frozenset({Flag.MODEL_READ, Flag.MISREAD, Flag.READING_UNCONFIRMED})

GATES = {
    Status.NOT_DETERMINABLE: "The batch price or a surface's price is missing, unreadable, or given twice differently; "
    "the prices are for different kinds of unit; or the item would be cleared on data that is in doubt.",
    Status.AUTHORISED_CHANNEL_PRICE: "A promotion is in force, and every surface carries its expected price.",
    Status.NOT_PROPAGATED: "Some surface carries the previous price and not the batch price.",
    Status.ROUNDING_DIFFERENCE: "The batch price is finer than the minor unit, and the surfaces differ only within "
    "the tolerance of it.",
    Status.DIVERGED: "The surfaces are not all equal, do not carry the batch price, or differ in a deal or a "
    "members' price.",
    Status.ALIGNED: "No other gate holds.",
}
