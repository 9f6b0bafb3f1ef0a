"""Judge one item at one moment."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from .definition import Rules
from .money import Currency, Money
from .promotions import Offer
from .terms import CLEARED, EXCEPTIONS, SURFACES, Advisory, Flag, Propagation, Status, Surface


class Facts(NamedTuple):
    """All that the gates may know about an item. A price of None is missing."""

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
    # Any of READING_MARKS.
    marks: tuple[Flag, ...] = ()
    # Surfaces whose price is from a suspect capture. It can put an item on a list, and never take one off.
    suspect: tuple[Surface, ...] = ()


class Verdict(NamedTuple):
    status: Status
    worst_gap_minor: int | None
    surfaces_at_issue: tuple[Surface, ...]
    propagation: Propagation | None
    overcharge_minor: int | None
    advisory: bool
    promotion: Offer | None
    flags: tuple[Flag, ...]
    reason: str
    # Surfaces whose known price is not the expected one, under any status.
    off_price: tuple[Surface, ...]

    @property
    def listed(self) -> bool:
        """Whether the item is an exception, a record to open or an advisory."""
        return self.advisory or self.status not in CLEARED


# A batch repeats few combinations of prices, so most items are answered from here.
@lru_cache(maxsize=1 << 16)
def judge(facts: Facts, rules: Rules, currency: Currency) -> Verdict:
    item = _Item(facts, rules, currency)
    status = item.status()
    flags = item.flags(status)
    overcharge = item.overcharge()
    advisories = item.advisories(flags, overcharge) if status in CLEARED else []
    determinable = status is not Status.NOT_DETERMINABLE
    return Verdict(
        status=status,
        worst_gap_minor=item.gap(),
        surfaces_at_issue=item.off_price if status in EXCEPTIONS else item.missing or item.suspect,
        propagation=item.propagation() if determinable else None,
        overcharge_minor=overcharge,
        advisory=bool(advisories),
        promotion=min(facts.in_force, default=None),
        flags=flags,
        reason=item.reason(status, advisories),
        off_price=item.off_price,
    )


@lru_cache(maxsize=2**14)  # Every store asks about the same prices.
def aligned(price: Money, compared: tuple[Surface, ...], tag_confirmed: bool, currency: Currency) -> Verdict:
    """What `judge` gives, under any rules, where every surface shows exactly the batch price and that is all."""
    tag, till = Surface.SHELF in compared, Surface.POS in compared
    flags = (Flag.TAG_UNCONFIRMED,) if tag and not tag_confirmed else ()
    reason = f"Every surface carries the batch price {currency.format(price)}."
    return Verdict(
        Status.ALIGNED, 0, (), Propagation.COMPLETE, 0 if tag and till else None, False, None, flags, reason, ()
    )


def expected_price(facts: Facts, surface: Surface, rules: Rules, currency: Currency) -> Money | None:
    return _Item(facts, rules, currency).expected(surface)


class _Item:
    """The rulebook's terms, worked out for one item."""

    def __init__(self, facts: Facts, rules: Rules, currency: Currency) -> None:
        self.facts, self.rules, self.currency = facts, rules, currency
        every_price = zip(SURFACES, (facts.shelf, facts.pos, facts.digital), strict=True)
        compared = {surface: price for surface, price in every_price if surface in facts.compared}
        self.prices = {surface: price for surface, price in compared.items() if price is not None}
        self.missing = tuple(surface for surface in compared if surface not in self.prices)
        self.suspect = tuple(surface for surface in compared if surface in facts.suspect)
        self.promoted = {
            surface: min(offers) for surface in compared if (offers := self.offers(facts.in_force, surface))
        }
        self.off_price = tuple(
            surface
            for surface in self.prices
            if self.expected(surface) is not None and not self.carries(surface, self.expected(surface))
        )

    def offers(self, offers: Iterable[Offer], surface: Surface) -> list[Money]:
        return [offer.price for offer in offers if surface in self.rules.surfaces_named_by(offer.scope)]

    def expected(self, surface: Surface) -> Money | None:
        return self.promoted.get(surface, self.facts.batch)

    def carries(self, surface: Surface, price: Money | None) -> bool:
        shown = self.prices[surface]
        return price is not None and (shown == price or shown == self.currency.round(price, self.rules.rounding))

    def stale(self) -> list[Surface]:
        previous, batch = self.facts.previous, self.facts.batch
        return [s for s in self.prices if self.carries(s, previous) and not self.carries(s, batch)]

    def status(self) -> Status:
        status, marks = self.status_by_prices(), self.facts.marks
        in_doubt = status in CLEARED and (self.suspect or Flag.READING_UNCONFIRMED in marks)
        return Status.NOT_DETERMINABLE if in_doubt or Flag.MISREAD in marks else status

    def status_by_prices(self) -> Status:
        batch, unit = self.facts.batch, self.currency.minor_unit
        if batch is None or self.missing or not self.prices:
            return Status.NOT_DETERMINABLE
        if self.promoted and not self.off_price:
            return Status.AUTHORISED_CHANNEL_PRICE
        if self.stale():
            return Status.NOT_PROPAGATED
        unequal = len(set(self.prices.values())) > 1
        tolerance = self.rules.tolerance_minor * unit
        if batch % unit and unequal and all(abs(price - batch) <= tolerance for price in self.prices.values()):
            return Status.ROUNDING_DIFFERENCE
        if unequal or not all(self.carries(surface, batch) for surface in self.prices):
            return Status.DIVERGED
        return Status.ALIGNED

    def gap(self) -> int | None:
        if self.missing or not self.prices:
            return None
        return self.currency.minor_units(max(self.prices.values()) - min(self.prices.values()))

    def overcharge(self) -> int | None:
        if Surface.SHELF not in self.prices or Surface.POS not in self.prices:
            return None
        return self.currency.minor_units(self.prices[Surface.POS] - self.prices[Surface.SHELF])

    def propagation(self) -> Propagation:
        if not self.off_price:
            return Propagation.COMPLETE
        return Propagation.NONE if len(self.off_price) == len(self.prices) else Propagation.PARTIAL

    def flags(self, status: Status) -> tuple[Flag, ...]:
        facts, off_price = self.facts, self.off_price
        holds = {
            Flag.TAG_UNCONFIRMED: Surface.SHELF in self.prices and not facts.tag_confirmed,
            Flag.PROMOTION_NOT_LIVE: any(surface in self.promoted for surface in off_price),
            Flag.PROMOTION_EXPIRED: any(
                self.carries(s, price) for s in off_price for price in self.offers(facts.ended, s)
            ),
            Flag.UNEXPLAINED_PRICE: status is Status.NOT_PROPAGATED
            and any(not self.carries(s, facts.batch) and not self.carries(s, facts.previous) for s in off_price),
            Flag.CONFLICTING_ROWS: facts.conflicting,
            Flag.SUSPECT_CAPTURE: bool(self.suspect),
        }
        return tuple(flag for flag in Flag if holds.get(flag) or flag in facts.marks)

    def advisories(self, flags: tuple[Flag, ...], overcharge: int | None) -> list[Advisory]:
        holds = {
            Advisory.OVERCHARGE: (overcharge or 0) > 0,
            Advisory.PROMOTION_NOT_LIVE: Flag.PROMOTION_NOT_LIVE in flags,
        }
        return [advisory for advisory in self.rules.advisories if holds[advisory]]

    def reason(self, status: Status, advisories: list[Advisory]) -> str:
        clauses = [self.gate_clause(status)]
        if Advisory.PROMOTION_NOT_LIVE in advisories:
            unmet = [s for s in self.off_price if s in self.promoted]
            where = _joined([f"{self.currency.format(self.promoted[s])} on the {s.label}" for s in unmet])
            clauses[0] += f", but a promotion of {where} is not live"
        if Advisory.OVERCHARGE in advisories:
            excess = self.prices[Surface.POS] - self.prices[Surface.SHELF]
            clauses.append(f"the till charges {self.currency.format(excess)} more than the tag shows")
        sentence = "; ".join(clauses)
        return f"{sentence[0].upper()}{sentence[1:]}."

    def gate_clause(self, status: Status) -> str:
        batch = self.currency.format(self.facts.batch)
        match status:
            case Status.NOT_DETERMINABLE:
                lacking = ["the batch"] * (batch is None) + [f"the {surface.label}" for surface in self.missing]
                if Flag.MISREAD in self.facts.marks and not self.facts.conflicting:
                    return "what the model copied out for this item is not what the record prints"
                if not lacking:
                    return self.doubt_clause() if self.prices else "the item is sold on none of this store's surfaces"
                cause = ", because rows conflict" if self.facts.conflicting else ""
                return f"there is no usable price for {_joined(lacking)}{cause}"
            case Status.AUTHORISED_CHANNEL_PRICE:
                promoted = _joined([f"{self.shown(surface)} on the {surface.label}" for surface in self.promoted])
                return f"a promotion authorises {promoted}, and every surface carries its expected price"
            case Status.NOT_PROPAGATED:
                stale = self.stale()
                verb = "carries" if len(stale) == 1 else "carry"
                clause = (
                    f"{_joined([f'the {surface.label}' for surface in stale])} still {verb} "
                    f"the previous price {self.currency.format(self.facts.previous)}, not the batch price {batch}"
                )
                return "; ".join([clause, *self.instead_of_expected(s for s in self.off_price if s not in stale)])
            case Status.ROUNDING_DIFFERENCE:
                shown = _joined([self.currency.format(price) for price in sorted(set(self.prices.values()))])
                return f"the batch price {batch} is finer than the minor unit, and {shown} are within the tolerance"
            case Status.DIVERGED:
                return "; ".join(self.instead_of_expected(self.off_price))
            case Status.ALIGNED:
                return f"every surface carries the batch price {batch}"

    def doubt_clause(self) -> str:
        if self.suspect:
            return (
                f"the prices look right, but the file of {_joined([f'the {s.label}' for s in self.suspect])} is suspect"
            )
        return "the prices look right, but no person has confirmed the model's reading of them"

    def shown(self, surface: Surface) -> str:
        return self.currency.format(self.prices[surface])

    def instead_of_expected(self, surfaces: Iterable[Surface]) -> list[str]:
        clauses = []
        for surface in surfaces:
            kind = "promotion" if surface in self.promoted else "batch"
            expected = self.currency.format(self.expected(surface))
            clauses.append(f"the {surface.label} carries {self.shown(surface)}, not the {kind} price {expected}")
        return clauses


def _joined(words: list[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"
