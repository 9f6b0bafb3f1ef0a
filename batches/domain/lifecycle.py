"""What becomes of a finding when its item is judged again. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple, Self

from rulebooks.money import Money
from rulebooks.sentences import coded
from rulebooks.terms import Surface, Term


class State(Term):
    OPEN = "open", "Open"
    RESOLVED = "resolved", "Resolved"
    RETRY_REQUESTED = "retry_requested", "Retry requested"
    ACCEPTED = "accepted", "Accepted"
    VERIFIED = "verified", "Verified"
    RECLASSIFIED = "reclassified", "Reclassified"
    WITHDRAWN = "withdrawn", "Withdrawn"


CLAIMED = frozenset({State.RESOLVED, State.RETRY_REQUESTED})
UNSETTLED = CLAIMED | {State.OPEN}
# An accepted finding is off the queue but still watched, since acceptance lasts only until the prices change.
LIVE = UNSETTLED | {State.ACCEPTED}


# A price, or text that also changes with its unit and offers: see PriceTerms.with_price.
Stated = Money | str
# Starts the text that stands for the price of a till whose file is right, but which has charged above the tag.
RANG = "rang "


class Sighting(NamedTuple):
    """One surface, as the newest data shows it."""

    price: Stated | None
    at_fault: bool
    # When the data was taken, and when its content was first: earlier for a repeat. None where there is no data.
    taken_at: datetime | None = None
    news_at: datetime | None = None
    # The day on which the price is known to have been up. For a tag, None means only sent to the printer.
    confirmed_on: date | None = None
    # Its file is suspect, so it proves nothing either way.
    suspect: bool = False
    # Such a till has been put right.
    rang_right: bool = False


@dataclass(frozen=True)
class Look:
    """An item's verdict, cut down to the surfaces that one finding answers for."""

    faulty: bool
    batch_price: Stated | None
    # A tag's date confirms a fix if it is this day or later.
    effective_on: date
    surfaces: Mapping[Surface, Sighting]

    @property
    def prices(self) -> dict[str, Stated | None]:
        return {"batch": self.batch_price, **{str(surface): seen.price for surface, seen in self.surfaces.items()}}


class Fault(NamedTuple):
    price: Stated | None
    news_at: datetime | None
    effective_on: date


@dataclass(frozen=True)
class Memory:
    """Each surface that has been at fault, and the prices at the last look."""

    faults: Mapping[Surface, Fault] = field(default_factory=dict)
    prices: Mapping[str, Stated | None] = field(default_factory=dict)

    def after(self, look: Look) -> Self:
        faults = dict(self.faults)
        for surface, seen in look.surfaces.items():
            known = faults.get(surface)
            # A price that goes missing, or is in doubt, does not wipe out the wrong one before it.
            price = None if seen.suspect else seen.price
            if seen.at_fault and (known is None or price not in (None, known.price)):
                faults[surface] = Fault(price, seen.news_at, look.effective_on)
        return type(self)(faults, look.prices)

    def to_json(self) -> dict[str, Any]:
        faults = {
            str(surface): [price, at and at.isoformat(), day.isoformat()]
            for surface, (price, at, day) in self.faults.items()
        }
        return {"faults": faults, "prices": dict(self.prices)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        faults = {
            Surface(surface): Fault(price, at and datetime.fromisoformat(at), date.fromisoformat(day))
            for surface, (price, at, day) in data["faults"].items()
        }
        return cls(faults, data["prices"])


class Step(NamedTuple):
    state: State
    memory: Memory
    # Why the state changed or, where it did not, what proof is lacking. It is coded.
    note: str = ""


def advance(state: State, claimed_at: datetime | None, memory: Memory, look: Look) -> Step:
    if doubted := next((surface for surface, seen in look.surfaces.items() if seen.suspect), None):
        # Claims, fixes and acceptances are all settled by the next sound file.
        note = coded("newest_suspect", surfaces=[doubted]) if state in CLAIMED or not look.faulty else ""
        return Step(state, memory if state is State.ACCEPTED else memory.after(look), note)
    if not look.faulty:
        return _settle(state, memory, look)
    if state is State.ACCEPTED:
        if all(price in (None, memory.prices.get(name)) for name, price in look.prices.items()):
            return Step(state, memory)
        return Step(State.OPEN, memory.after(look), coded("changed_since_accepted"))
    note = ""
    for surface, seen in look.surfaces.items():
        if state in CLAIMED and claimed_at and seen.at_fault and seen.taken_at and seen.taken_at > claimed_at:
            if seen.news_at and seen.news_at > claimed_at:
                return Step(State.OPEN, memory.after(look), coded("wrong_after_claim", surfaces=[surface]))
            note = coded("repeat_after_claim", surfaces=[surface])
    return Step(state, memory.after(look), note)


def _settle(state: State, memory: Memory, look: Look) -> Step:
    """The item now looks right. It is verified only if newer data proves a change on each surface that moved."""
    fixed = []
    for surface, fault in memory.faults.items():
        seen = look.surfaces.get(surface)
        if seen is None or seen.price == fault.price:
            continue
        if str(fault.price).startswith(RANG):
            fixed += [surface] * seen.rang_right
            continue
        confirmed = seen.confirmed_on is not None and seen.confirmed_on >= fault.effective_on
        newer = bool(seen.news_at and (fault.news_at is None or seen.news_at > fault.news_at))
        if fault.price is None:
            # Nothing was ever seen wrong here, so the price that was missing is enough to close it.
            fixed += [surface] * (newer and (confirmed or surface is not Surface.SHELF))
        elif not (newer and fault.news_at):
            return Step(state, memory, coded("right_in_repeat", surfaces=[surface]))
        elif surface is Surface.SHELF and not confirmed:
            return Step(state, memory, coded("sent_to_printer"))
        else:
            fixed.append(surface)
    if fixed:
        return Step(State.VERIFIED, memory, coded("verified", surfaces=fixed))
    return Step(State.RECLASSIFIED, memory, coded("reclassified"))
