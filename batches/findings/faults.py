"""Split an item's verdict between the store's own finding and the chain-wide one."""

from collections.abc import Callable
from collections.abc import Set as AbstractSet
from datetime import UTC, datetime
from typing import NamedTuple

from batches.domain.comparison.outcomes import Outcome
from batches.domain.lifecycle import RANG, Look, Sighting
from batches.lib import clock
from batches.models import Finding, Store
from rulebooks.advisories import charged_above_tag
from rulebooks.judging import item_prices
from rulebooks.sentences import coded
from rulebooks.terms import CLEARED, EXCEPTIONS, OFFER_FAULTS, Flag, Status, Surface

CHARGED = charged_above_tag.ADVISORY.code


class Part(NamedTuple):
    """What one finding answers for in an item's verdict."""

    look: Look
    status: Status
    gap_minor: int
    # What the till charges above the tag. It is negative where the till is the cheaper.
    excess_minor: int
    above_promotion: bool
    coded_reason: str

    @property
    def kind(self) -> Finding.Kind:
        if self.status is Status.NOT_DETERMINABLE:
            return Finding.Kind.RECORD
        return Finding.Kind.EXCEPTION if self.status in EXCEPTIONS else Finding.Kind.ADVISORY

    @property
    def surfaces(self) -> tuple[Surface, ...]:
        return tuple(surface for surface, seen in self.look.surfaces.items() if seen.at_fault)


PartOf = Callable[[Outcome, Store, AbstractSet[Surface]], Part]


def own_part(outcome: Outcome, store: Store, chain: AbstractSet[Surface]) -> Part:
    facts, verdict, surfaces = outcome.facts, outcome.verdict, [s for s in outcome.seen if s not in chain]
    # What cannot be laid at a chain-wide feed's door is the store's.
    unpriced = facts.announced and facts.batch is None
    nobodys = verdict.listed and (not verdict.blamed or unpriced or Flag.MISREAD in verdict.flags)
    excess, given = verdict.overcharge_minor or 0, dict(facts.given)
    if excess <= 0 and _charged_above_tag(outcome):
        excess = max(1, store.money.minor_units(given["charged_price"] - given.get("charged_tag", 0)))
    return Part(
        _look(outcome, store, surfaces, faulty=nobodys or _at_fault_on(surfaces, outcome, store)),
        verdict.status,
        gap_minor=verdict.worst_gap_minor or abs(excess),
        excess_minor=excess,
        above_promotion=any(surface not in chain for surface in verdict.above_promotion),
        coded_reason=reason_for(outcome, store),
    )


def chain_part(outcome: Outcome, store: Store, chain: AbstractSet[Surface]) -> Part:
    """Described from the chain-wide surfaces alone: it must read the same in every store, and reveal none."""
    whole, surfaces = outcome.verdict, [surface for surface in outcome.seen if surface in chain]
    look = _look(outcome, store, surfaces, faulty=_at_fault_on(surfaces, outcome, store))
    verdict, item = outcome.judged_on(surfaces, store.money), item_prices(outcome.facts, outcome.rules, store.money)
    priced = [surface for surface in surfaces if surface in item.prices]
    gaps = [abs(item.gap(item.prices[s], expected)) for s in priced if (expected := item.expected(s)) is not None]
    gap = (
        store.money.minor_units(max(gaps))
        if gaps and OFFER_FAULTS.isdisjoint(whole.flags)
        else whole.worst_gap_minor or 0
    )
    reason = reason_for(outcome._replace(verdict=verdict, late=tuple(s for s in outcome.late if s in chain)), store)

    # The web alone can look right, and be an exception beside the store: a promotion is live only there, or no batch
    # says which is right. A fault of the store's own must not count against every other store, though.
    at_issue = set(whole.surfaces_at_issue)
    unbatched = not outcome.facts.announced and not at_issue.isdisjoint(chain)
    status = verdict.status
    if (
        whole.status not in CLEARED
        and status in CLEARED
        and (unbatched or (at_issue <= chain and whole.status in EXCEPTIONS))
    ):
        status = whole.status
        if unbatched and not verdict.listed:
            unread = coded("no_price", surfaces=surfaces)
            reason = coded("chain_differs", surfaces=priced[:1], price=item.shown(priced[0])) if priced else unread
    if status is not verdict.status and not OFFER_FAULTS.isdisjoint(whole.flags):
        reason = coded("chain_offer_differs", surfaces=surfaces)
    return Part(look, status, gap, 0, not chain.isdisjoint(whole.above_promotion), reason)


def _at_fault_on(surfaces: list[Surface], outcome: Outcome, store: Store) -> bool:
    verdict = outcome.verdict
    if set(verdict.blamed).isdisjoint(surfaces):
        return False
    if verdict.status is not Status.NOT_DETERMINABLE or not set(verdict.surfaces_at_issue).isdisjoint(surfaces):
        return True
    # A price that is missing elsewhere does not make a fault of what would pass here.
    return outcome.judged_on(surfaces, store.money).listed


def _look(outcome: Outcome, store: Store, surfaces: list[Surface], *, faulty: bool) -> Look:
    sightings = {}
    for surface in surfaces:
        sighting = Sighting(None, faulty and surface in outcome.verdict.blamed, suspect=surface in outcome.suspect)
        if seen := outcome.seen[surface]:
            # A date after the file's own day is a plan, not a confirmation.
            happened = seen.stamped_on and seen.stamped_on <= clock.local_day(seen.origin.holds_from, store.zone)
            sighting = sighting._replace(
                price=outcome.facts.terms_on(surface).with_price(seen.price),
                taken_at=seen.origin.taken_at,
                news_at=seen.origin.news_at,
                confirmed_on=seen.stamped_on if happened else None,
            )
        sightings[surface] = _as_it_rang(sighting, outcome) if surface is Surface.POS else sighting
    if batch := outcome.open_batch:
        return Look(faulty, outcome.facts.batch, batch.effective_on, sightings)
    # With no batch to date the change, a reprint counts from the day on which the tag was known to be wrong.
    tag = outcome.seen.get(Surface.SHELF)
    return Look(
        faulty,
        outcome.facts.batch,
        clock.local_day(tag.origin.holds_from if tag else clock.now(), store.zone),
        sightings,
    )


def _charged_above_tag(outcome: Outcome) -> bool:
    return CHARGED in outcome.verdict.flags and CHARGED not in outcome.rules.advisories_off


def _as_it_rang(sighting: Sighting, outcome: Outcome) -> Sighting:
    """Where only sales speak against the till, its files neither reopen a claim nor prove a fix."""
    verdict, given = outcome.verdict, dict(outcome.facts.given)
    files_disagree = Surface.POS in verdict.surfaces_at_issue or (verdict.overcharge_minor or 0) > 0
    if files_disagree or not _charged_above_tag(outcome):
        return sighting._replace(rang_right="rang_right" in given)
    at = datetime.fromtimestamp(given["charged_at"], UTC)
    return sighting._replace(price=f"{RANG}{given['charged_price']} {given['charged_at']}", taken_at=at, news_at=at)


def reason_for(outcome: Outcome, store: Store) -> str:
    facts, batch = outcome.facts, outcome.open_batch
    if outcome.waiting and (excess := outcome.verdict.overcharge_minor or 0) > 0:
        return coded("waiting", surfaces=outcome.waiting, excess=store.money.format(excess * store.money.minor_unit))
    if batch and outcome.late:
        due = max(batch.waits[surface].until for surface in outcome.late).astimezone(store.zone)
        return coded("late", surfaces=outcome.late, hour=f"{due:%H:%M}", day=due.date())
    unknown = facts.batch is None and outcome.verdict.status is Status.NOT_DETERMINABLE
    if batch and unknown and facts.no_batch and not outcome.verdict.surfaces_at_issue:
        return coded("no_regular_price")
    return outcome.verdict.coded_reason
