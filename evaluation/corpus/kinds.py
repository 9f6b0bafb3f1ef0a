"""Every kind of item in the corpus: what its surfaces show, and the status that this is meant to have.

The statuses are written down here, not worked out, so that they can be checked against the gates.
"""

from enum import Enum, auto
from typing import NamedTuple

from rulebooks.terms import SURFACES, Scope, Status, Surface


class Shows(Enum):
    NEW = auto()
    OLD = auto()
    SALE = auto()
    MISTYPED = auto()
    # One minor unit above NEW. Beside a batch price that ends in half a unit, NEW is it rounded down and this, up.
    UNIT_UP = auto()
    NOT_STATED = auto()
    NO_LINE = auto()


class BatchPrice(Enum):
    WHOLE_UNITS = auto()
    HALF_UNIT = auto()
    NOT_STATED = auto()


class CaseKind(NamedTuple):
    name: str
    in_corpus: int
    status: Status
    # Shelf, till, web.
    shows: tuple[Shows, Shows, Shows]
    at_issue: tuple[Surface, ...] = ()
    promotion: Scope | None = None
    batch_price: BatchPrice = BatchPrice.WHOLE_UNITS


NEW, OLD, SALE, MISTYPED, UNIT_UP, NOT_STATED, NO_LINE = Shows
_SHELF, _TILL, _WEB = SURFACES
_HALF = BatchPrice.HALF_UNIT

ARRIVED = CaseKind("arrived", 136, Status.ALIGNED, (NEW, NEW, NEW))
KINDS = (
    ARRIVED,
    CaseKind("rounded_alike", 6, Status.ALIGNED, (UNIT_UP, UNIT_UP, UNIT_UP), batch_price=_HALF),
    CaseKind("promotion_not_live", 4, Status.ALIGNED, (NEW, NEW, NEW), promotion=Scope.DIGITAL),
    CaseKind("web_promotion", 18, Status.AUTHORISED_CHANNEL_PRICE, (NEW, NEW, SALE), promotion=Scope.DIGITAL),
    CaseKind("store_promotion", 12, Status.AUTHORISED_CHANNEL_PRICE, (SALE, SALE, NEW), promotion=Scope.IN_STORE),
    CaseKind("tag_rounded_down", 8, Status.ROUNDING_DIFFERENCE, (NEW, UNIT_UP, UNIT_UP), batch_price=_HALF),
    CaseKind("till_rounded_down", 6, Status.ROUNDING_DIFFERENCE, (UNIT_UP, NEW, UNIT_UP), batch_price=_HALF),
    CaseKind("web_rounded_down", 6, Status.ROUNDING_DIFFERENCE, (UNIT_UP, UNIT_UP, NEW), batch_price=_HALF),
    CaseKind("old_tag", 18, Status.NOT_PROPAGATED, (OLD, NEW, NEW), (_SHELF,)),
    CaseKind("old_till", 16, Status.NOT_PROPAGATED, (NEW, OLD, NEW), (_TILL,)),
    CaseKind("old_web", 16, Status.NOT_PROPAGATED, (NEW, NEW, OLD), (_WEB,)),
    CaseKind("old_till_and_web", 8, Status.NOT_PROPAGATED, (NEW, OLD, OLD), (_TILL, _WEB)),
    CaseKind("old_tag_and_till", 6, Status.NOT_PROPAGATED, (OLD, OLD, NEW), (_SHELF, _TILL)),
    CaseKind("old_everywhere", 12, Status.NOT_PROPAGATED, (OLD, OLD, OLD), SURFACES),
    CaseKind("old_till_beside_promotion", 4, Status.NOT_PROPAGATED, (NEW, OLD, SALE), (_TILL,), Scope.DIGITAL),
    CaseKind("old_tag_and_mistyped_web", 4, Status.NOT_PROPAGATED, (OLD, NEW, MISTYPED), (_SHELF, _WEB)),
    CaseKind("mistyped_tag", 8, Status.DIVERGED, (MISTYPED, NEW, NEW), (_SHELF,)),
    CaseKind("mistyped_till", 10, Status.DIVERGED, (NEW, MISTYPED, NEW), (_TILL,)),
    CaseKind("mistyped_web", 8, Status.DIVERGED, (NEW, NEW, MISTYPED), (_WEB,)),
    CaseKind("mistyped_everywhere", 4, Status.DIVERGED, (MISTYPED, MISTYPED, MISTYPED), SURFACES),
    CaseKind("till_one_unit_up", 4, Status.DIVERGED, (NEW, UNIT_UP, NEW), (_TILL,)),
    CaseKind("web_promotion_on_till", 4, Status.DIVERGED, (NEW, SALE, SALE), (_TILL,), Scope.DIGITAL),
    CaseKind("no_tag_line", 2, Status.NOT_DETERMINABLE, (NO_LINE, NEW, NEW), (_SHELF,)),
    CaseKind("no_till_line", 2, Status.NOT_DETERMINABLE, (NEW, NO_LINE, NEW), (_TILL,)),
    CaseKind("no_web_line", 2, Status.NOT_DETERMINABLE, (OLD, NEW, NO_LINE), (_WEB,)),
    CaseKind("tag_not_stated", 2, Status.NOT_DETERMINABLE, (NOT_STATED, NEW, NEW), (_SHELF,)),
    CaseKind("till_not_stated", 2, Status.NOT_DETERMINABLE, (NEW, NOT_STATED, NEW), (_TILL,)),
    CaseKind("web_not_stated", 2, Status.NOT_DETERMINABLE, (NEW, NEW, NOT_STATED), (_WEB,)),
    CaseKind("batch_price_not_stated", 2, Status.NOT_DETERMINABLE, (NEW, NEW, NEW), batch_price=BatchPrice.NOT_STATED),
)
