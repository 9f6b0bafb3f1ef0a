"""Split an item's verdict between the store's own finding and the chain-wide one."""

from collections.abc import Set as AbstractSet
from typing import NamedTuple

from batches.domain.lifecycle import Look, Sighting
from batches.lib import clock
from batches.models import Finding, Store
from rulebooks.gates import Verdict, expected_price, judge
from rulebooks.terms import EXCEPTIONS, Flag, Status, Surface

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
    verdict, blamed, surfaces = outcome.verdict, _blamed(outcome), [s for s in outcome.seen if s not in chain]
    # What cannot be laid at a chain-wide feed's door is the store's.
    nobodys = verdict.listed and (not blamed or outcome.facts.batch is None or Flag.MISREAD in verdict.flags)
    faulty = nobodys or _at_fault_on(surfaces, outcome, assessment, store)
    look = _look(outcome, assessment, store, surfaces, faulty=faulty)
    overcharging = (verdict.overcharge_minor or 0) > 0
    gap = verdict.worst_gap_minor or abs(verdict.overcharge_minor or 0)
    reason = reason_for(outcome, assessment, store)
    return Part(look, _kind(verdict.status), verdict.status, _at_fault(look), gap, overcharging, reason)


def chain_part(outcome: Outcome, assessment: Assessment, store: Store, chain: AbstractSet[Surface]) -> Part:
    """Described from the chain-wide surfaces alone: it must read the same in every store, and reveal none."""
    surfaces = [surface for surface in outcome.seen if surface in chain]
    look = _look(outcome, assessment, store, surfaces, faulty=_at_fault_on(surfaces, outcome, assessment, store))
    verdict = _judged_on(surfaces, outcome, assessment, store)
    expected = {s: expected_price(outcome.facts, s, assessment.rules, store.money) for s in surfaces}
    gaps = (
        abs(seen.price - price)
        for s, seen in look.surfaces.items()
        if seen.price is not None and (price := expected[s]) is not None
    )
    alone = outcome._replace(verdict=verdict, late=tuple(surface for surface in outcome.late if surface in chain))
    # A promotion that is live in the store and not online makes an exception, though the web alone looks aligned.
    # A fault of the store's own does not: it would count against every other store.
    only_chain = chain >= set(outcome.verdict.surfaces_at_issue)
    hidden = only_chain and outcome.verdict.status in EXCEPTIONS and verdict.status not in EXCEPTIONS
    status, gap = (outcome.verdict if hidden else verdict).status, store.money.minor_units(max(gaps, default=0))
    return Part(look, _kind(status), status, _at_fault(look), gap, False, reason_for(alone, assessment, store))


def _judged_on(surfaces: list[Surface], outcome: Outcome, assessment: Assessment, store: Store) -> Verdict:
    return judge(outcome.facts._replace(compared=tuple(surfaces), marks=()), assessment.rules, store.money)


def _at_fault_on(surfaces: list[Surface], outcome: Outcome, assessment: Assessment, store: Store) -> bool:
    if not _blamed(outcome).intersection(surfaces):
        return False
    # A price that is missing elsewhere does not make a fault of what would pass here.
    return (
        outcome.verdict.status is not Status.NOT_DETERMINABLE or _judged_on(surfaces, outcome, assessment, store).listed
    )


def _blamed(outcome: Outcome) -> set[Surface]:
    verdict = outcome.verdict
    if not verdict.listed:
        return set()
    blamed = {*verdict.surfaces_at_issue, *verdict.off_price}
    # With the till above the tag and neither off its expected price, either may be the one to change.
    if (verdict.overcharge_minor or 0) > 0 and not blamed & {Surface.SHELF, Surface.POS}:
        blamed |= {Surface.SHELF, Surface.POS}
    return blamed


def _look(outcome: Outcome, assessment: Assessment, store: Store, surfaces: list[Surface], *, faulty: bool) -> Look:
    sightings, blamed = {}, _blamed(outcome)
    for surface in surfaces:
        sighting = Sighting(None, faulty and surface in blamed, suspect=surface in outcome.suspect)
        if seen := outcome.seen[surface]:
            sighting = sighting._replace(
                news_at=seen.news_at, taken_at=seen.capture.taken_at if seen.capture else seen.news_at
            )
        if seen and seen.reading:
            stamp = seen.reading.stamped_on
            # A date after the file's own day is a plan, not a confirmation.
            happened = stamp and stamp <= clock.local_day(seen.holds_from, store.zone)
            sighting = sighting._replace(price=seen.reading.price, confirmed_on=stamp if happened else None)
        sightings[surface] = sighting
    return Look(faulty, outcome.facts.batch, assessment.check.batch.effective_on, sightings)


def _at_fault(look: Look) -> tuple[Surface, ...]:
    return tuple(surface for surface, seen in look.surfaces.items() if seen.at_fault)


def _kind(status: Status) -> Finding.Kind:
    if status is Status.NOT_DETERMINABLE:
        return Finding.Kind.RECORD
    return Finding.Kind.EXCEPTION if status in EXCEPTIONS else Finding.Kind.ADVISORY
