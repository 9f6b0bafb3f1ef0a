"""Split an item's verdict between the store's own finding and the chain-wide one."""

from collections.abc import Set as AbstractSet
from typing import NamedTuple

from batches.lifecycle import Look, Sighting
from batches.models import Finding, Store
from rulebooks.gates import expected_price, judge
from rulebooks.terms import EXCEPTIONS, Status, Surface

from .assess import Assessment, Outcome
from .results import reason_for


class Part(NamedTuple):
    """What one finding answers for in an item's verdict."""

    look: Look
    kind: Finding.Kind
    status: Status
    surfaces: tuple[Surface, ...]
    gap_minor: int
    overcharging: bool
    reason: str


def own_part(outcome: Outcome, assessment: Assessment, store: Store, chain: AbstractSet[Surface]) -> Part:
    verdict, blamed = outcome.verdict, _blamed(outcome)
    # What cannot be laid at a chain-wide feed's door is the store's.
    faulty = verdict.listed and (bool(blamed - chain) or not blamed or outcome.facts.batch is None)
    look = _look(outcome, assessment, [s for s in outcome.seen if s not in chain], blamed, faulty=faulty)
    overcharging = (verdict.overcharge_minor or 0) > 0
    gap = verdict.worst_gap_minor or abs(verdict.overcharge_minor or 0)
    reason = reason_for(outcome, assessment, store)
    return Part(look, _kind(verdict.status), verdict.status, _at_fault(look), gap, overcharging, reason)


def chain_part(outcome: Outcome, assessment: Assessment, store: Store, chain: AbstractSet[Surface]) -> Part:
    """Described from the chain-wide surfaces alone: it must read the same in every store, and reveal none."""
    surfaces, blamed = [s for s in outcome.seen if s in chain], _blamed(outcome)
    look = _look(outcome, assessment, surfaces, blamed, faulty=outcome.verdict.listed and bool(blamed & chain))
    facts = outcome.facts._replace(compared=tuple(surfaces))
    verdict = judge(facts, assessment.rules, store.money)
    pairs = [(seen.price, expected_price(facts, s, assessment.rules, store.money)) for s, seen in look.surfaces.items()]
    gaps = [abs(price - expected) for price, expected in pairs if price is not None and expected is not None]
    alone = outcome._replace(verdict=verdict, late=tuple(surface for surface in outcome.late if surface in chain))
    # A promotion that is live in the store and not online makes an exception, though the web alone looks aligned.
    status = (
        outcome.verdict.status
        if outcome.verdict.status in EXCEPTIONS and verdict.status not in EXCEPTIONS
        else verdict.status
    )
    gap = store.money.minor_units(max(gaps, default=0))
    return Part(look, _kind(status), status, _at_fault(look), gap, False, reason_for(alone, assessment, store))


def _blamed(outcome: Outcome) -> set[Surface]:
    verdict = outcome.verdict
    if not verdict.listed:
        return set()
    blamed = {*verdict.surfaces_at_issue, *verdict.off_price}
    # With the till above the tag and neither off its expected price, either may be the one to change.
    if (verdict.overcharge_minor or 0) > 0 and not blamed & {Surface.SHELF, Surface.POS}:
        blamed |= {Surface.SHELF, Surface.POS}
    return blamed


def _look(
    outcome: Outcome, assessment: Assessment, surfaces: list[Surface], blamed: set[Surface], *, faulty: bool
) -> Look:
    sightings = {}
    for surface in surfaces:
        seen = outcome.seen[surface]
        reading = seen.reading if seen else None
        price, confirmed_on = (reading.price, reading.stamped_on) if reading else (None, None)
        sightings[surface] = Sighting(price, surface in blamed, seen.news_at if seen else None, confirmed_on)
    return Look(faulty, outcome.facts.batch, assessment.check.batch.effective_on, sightings)


def _at_fault(look: Look) -> tuple[Surface, ...]:
    return tuple(surface for surface, seen in look.surfaces.items() if seen.at_fault)


def _kind(status: Status) -> Finding.Kind:
    if status is Status.NOT_DETERMINABLE:
        return Finding.Kind.RECORD
    return Finding.Kind.EXCEPTION if status in EXCEPTIONS else Finding.Kind.ADVISORY
