"""What the rules are told about one item."""

from typing import Any, NamedTuple

from .money import Money
from .prices import PLAIN, PriceTerms
from .promotions import Offer
from .terms import SURFACES, Basis, Flag, Status, Surface


class Facts(NamedTuple):
    """A price of None is missing. Unless it is `announced`, `compared` holds only surfaces that list the item."""

    previous: Money | None
    batch: Money | None
    shelf: Money | None
    pos: Money | None
    digital: Money | None
    compared: tuple[Surface, ...] = SURFACES
    tag_confirmed: bool = False
    conflicting: bool = False
    in_force: tuple[Offer, ...] = ()
    ended: tuple[Offer, ...] = ()
    # Any of READING_MARKS. Or NO_BATCH, in a promotion's own batch, where the regular price is only inferred.
    marks: tuple[Flag, ...] = ()
    # Surfaces whose price is from a suspect capture. It can put an item on a list, and never take one off.
    suspect: tuple[Surface, ...] = ()
    basis: Basis = Basis.BATCH
    # The regular price on each surface whose own file has the item on sale.
    regular: tuple[tuple[Surface, Money], ...] = ()
    # By name, the columns that advisories need.
    given: tuple[tuple[str, Any], ...] = ()
    # For each surface that states more than a figure.
    terms: tuple[tuple[Surface, PriceTerms], ...] = ()
    batch_unit: str = ""
    # So many of the store's items have units of different kinds that a column seems to mean something else.
    units_in_doubt: bool = False

    def terms_on(self, surface: Surface) -> PriceTerms:
        return next((terms for each, terms in self.terms if each is surface), PLAIN)

    @property
    def stated(self) -> dict[Surface, Money | None]:
        return {s: p for s, p in zip(SURFACES, (self.shelf, self.pos, self.digital), strict=True) if s in self.compared}

    @property
    def no_batch(self) -> bool:
        return self.basis is Basis.NONE or Flag.NO_BATCH in self.marks

    @property
    def announced(self) -> bool:
        """Whether a batch has just said what every surface must show."""
        return self.basis is Basis.BATCH and not self.no_batch


class Ruling(NamedTuple):
    status: Status
    at_issue: tuple[Surface, ...]
    # Coded: see rulebooks.sentences.
    reason: str
