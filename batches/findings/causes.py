"""The common causes among one store's faults. Each item gets those that fit it, the likeliest first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from batches.domain.comparison.outcomes import Outcome
from batches.domain.comparison.scene import Scene
from batches.lib import clock
from batches.models import Incident
from rulebooks.advisories import ADVISORIES
from rulebooks.judging import item_prices
from rulebooks.terms import EXCEPTIONS, OFFER_FAULTS, Flag, Status, Surface

# A surface has missed a batch wholesale when this share of its changed items, and this many, are at fault on it.
WHOLESALE_SHARE = 0.8
WHOLESALE_ITEMS = 5
# Among many differences some are alike by chance, so it takes this many, and this share of all.
ALIKE_ITEMS = 10
ALIKE_SHARE = 0.2


class Cause(NamedTuple):
    """The fields that tell one Incident from another."""

    kind: Incident.Kind
    subject: str
    effective_on: date
    batch_ref: str = ""

    def bears_on(self, surfaces: Sequence[Surface]) -> bool:
        return self.subject in surfaces or self.subject not in tuple(Surface)


class Causes(NamedTuple):
    """Those that fit one item, and those of them that enough other items share."""

    possible: Sequence[Cause] = ()
    common: Sequence[Cause] = ()


def batch_causes(outcomes: Sequence[Outcome], plain_changed: int, scene: Scene, *, whole: bool) -> dict[str, Causes]:
    """By identity, for one batch's items. `plain_changed` counts the others that it moved."""
    changed = [each for each in outcomes if not each.waiting and each.facts.previous != each.facts.batch]
    compared = Counter(surface for outcome in changed for surface in outcome.seen)
    failures = Counter(cause for outcome in changed for cause in _failures(outcome))
    wholesale = {
        cause
        for cause, count in failures.items()
        if whole and count >= max(WHOLESALE_ITEMS, WHOLESALE_SHARE * (compared[Surface(cause.subject)] + plain_changed))
    }
    return {
        each.identity: Causes(
            common=[*_of_a_file(each, scene), *(cause for cause in _failures(each) if cause in wholesale)]
        )
        for each in outcomes
    }


def common_causes(outcomes: Sequence[Outcome], scene: Scene, store_code: str) -> dict[str, Causes]:
    """By identity, for the items that no open batch holds."""
    listed = [each for each in outcomes if each.verdict.listed and not each.waiting]
    possible = {each.identity: list(_likenesses(each, scene, store_code)) for each in listed}
    sizes = Counter(cause for causes in possible.values() for cause in causes)
    exceptions = sum(each.verdict.status in EXCEPTIONS for each in listed)

    def is_common(cause: Cause) -> bool:
        could_be_chance = cause.kind in (Incident.Kind.SAME_AMOUNT, Incident.Kind.SAME_SHARE, Incident.Kind.ODD_ONE)
        fewest = max(ALIKE_ITEMS, ALIKE_SHARE * exceptions) if could_be_chance else WHOLESALE_ITEMS
        return cause.kind is Incident.Kind.OUT_OF_STEP or sizes[cause] >= fewest

    return {
        each.identity: Causes(
            possible[each.identity], [*_of_a_file(each, scene), *filter(is_common, possible[each.identity])]
        )
        for each in listed
    }


def _of_a_file(outcome: Outcome, scene: Scene) -> Iterator[Cause]:
    for surface, origin in outcome.suspect.items():
        yield Cause(Incident.Kind.SUSPECT, surface, clock.local_day(origin.holds_from, scene.zone))
    for surface in outcome.late:
        due = outcome.open_batch.waits[surface].until if outcome.open_batch else scene.now
        yield Cause(Incident.Kind.LATE, surface, clock.local_day(due, scene.zone))


def _failures(outcome: Outcome) -> Iterator[Cause]:
    kind = Incident.Kind.MISSED if outcome.verdict.status in EXCEPTIONS else Incident.Kind.NO_PRICES
    if batch := outcome.open_batch:
        yield from (Cause(kind, s, batch.effective_on, batch.reference) for s in outcome.verdict.surfaces_at_issue)


def _likenesses(outcome: Outcome, scene: Scene, store_code: str) -> Iterator[Cause]:
    facts, verdict, today = outcome.facts, outcome.verdict, clock.local_day(scene.now, scene.zone)
    for flag in verdict.flags:
        if flag == Incident.Kind.OUT_OF_STEP:
            yield from [Cause(Incident.Kind.OUT_OF_STEP, store_code, today)] * verdict.advisory
        elif flag in (*ADVISORIES, *OFFER_FAULTS, Flag.PROMOTION_EXPIRED, Flag.CONFLICTING_ROWS, Flag.UNITS_DIFFER):
            yield Cause(Incident.Kind.FLAG, flag, today)
    if verdict.status is Status.NOT_DETERMINABLE and Flag.UNITS_DIFFER not in verdict.flags:
        yield from (Cause(Incident.Kind.UNREADABLE, surface, today) for surface in verdict.surfaces_at_issue)
    if verdict.status not in EXCEPTIONS:
        return
    prices = item_prices(facts, outcome.rules, scene.currency).prices
    # The till is what the customer pays, so the others are measured from it.
    base = Surface.POS if Surface.POS in prices else next(iter(prices))
    if other := next((surface for surface in prices if prices[surface] != prices[base]), None):
        excess = prices[other] - prices[base]
        yield Cause(Incident.Kind.SAME_AMOUNT, f"{other} {base} {scene.currency.format(excess)}", today)
        if prices[base] and (percent := round(100 * excess / prices[base])):
            yield Cause(Incident.Kind.SAME_SHARE, f"{other} {base} {percent}%", today)
    if len(verdict.surfaces_at_issue) == 1:
        yield Cause(Incident.Kind.ODD_ONE, verdict.surfaces_at_issue[0], today)
