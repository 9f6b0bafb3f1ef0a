"""Work out, without writing anything, where each of a store's batches stands."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from batches.captures.surfaces import (
    Change,
    Layers,
    Seen,
    applicable_by_surface,
    applicable_captures,
    expected_by,
    observed,
    passed_over,
    zone_for,
)
from batches.domain.join import Catalogue, facts_of
from batches.lib import clock
from batches.lib.columns import where
from batches.models import Batch, Capture, Check, Observation, Promotion, Store
from batches.models.feeds import feeds_serving
from batches.prices.lines import BatchLines, Line, lines_of
from batches.prices.promotions import PromotionBook
from rulebooks.definition import Rules
from rulebooks.gates import Facts, Verdict, judge
from rulebooks.terms import EXCEPTIONS, SURFACES, Flag, Surface

from . import queries
from .aligned import Aligned, set_apart

LOOK_MATTERS_FOR = timedelta(days=7)


class Outcome(NamedTuple):
    line: Line
    facts: Facts
    verdict: Verdict
    # A key for each compared surface, with None where nothing has come since the change.
    seen: dict[Surface, Seen | None]
    promotions: list[Promotion]
    waiting: tuple[Surface, ...]
    late: tuple[Surface, ...]
    # The suspect capture on each surface that has one.
    suspect: dict[Surface, Capture]


@dataclass
class Assessment:
    check: Check
    rules: Rules
    due: bool = False
    # Whether every item was looked at. An old batch is checked only where a finding is open.
    whole: bool = True
    aligned: Aligned = field(default_factory=Aligned)
    # Those that are right on the surfaces that have reported, and wait for the others.
    aligned_so_far: Aligned = field(default_factory=Aligned)
    # Those of the other items.
    outcomes: list[Outcome] = field(default_factory=list)
    # By item id: the check that took the item over, and whether it did so by dropping it.
    overtaken: dict[int, tuple[Check, bool]] = field(default_factory=dict)
    changes: dict[Surface, Change] = field(default_factory=dict)
    # Newer data was set aside, because a record's first check uses its own lines alone.
    run_again: bool = False


class StoreView:
    """All that is known about one store at one moment."""

    def __init__(
        self, store: Store, catalogue: Catalogue, book: PromotionBook, now: datetime, checked_up_to: int
    ) -> None:
        self.store, self.catalogue, self.book, self.now = store, catalogue, book, now
        self.today = clock.local_day(now, store.zone)
        feeds = [feed for feed in feeds_serving([store]) if feed.active]
        self.feeds = {surface: [feed for feed in feeds if feed.role == surface] for surface in SURFACES}
        self.chain_surfaces = {surface for surface in SURFACES if any(feed.chain_wide for feed in self.feeds[surface])}
        captures = applicable_by_surface(store, now)
        under = {
            s: passed for s, own in captures.items() if own and (passed := passed_over(store, own[0], checked_up_to))
        }
        # This run stops at those, and the next takes the repeats: the findings are as if the files had come apart.
        captures |= {s: applicable_captures(store, s, passed.holds_from) for s, passed in under.items()}
        self.stops_short = bool(under)
        used = [*under.values(), *(capture for own in captures.values() for capture in own)]
        self.checked_up_to = max([checked_up_to, *(capture.pk for capture in used)])
        self.layers = {s: Layers(store, own, catalogue, now, self.feeds[s]) for s, own in captures.items()}

    @cached_property
    def trusted_layers(self) -> dict[Surface, Layers]:
        captures = {s: applicable_captures(self.store, s, self.now, trusted=True) for s in self.store.surfaces}
        return {s: Layers(self.store, own, self.catalogue, self.now, self.feeds[s]) for s, own in captures.items()}

    @cached_property
    def observations(self) -> dict[int, Observation]:
        return {seen.product_id: seen for seen in queries.newest_observations(self.store)}

    @cached_property
    def products_with_findings(self) -> set[int]:
        return set(queries.products_with_findings(self.store))

    def assess(self, watched: list[Check]) -> list[Assessment]:
        checks = sorted([*watched, *self._at_rest_since(watched)], key=_order)
        due = {check for check in checks if check.batch.effective_on <= self.today}
        revisions = self._revisions()

        # Going from the latest batch back, the first to name a product governs it.
        governed: dict[int, Check] = {}
        assessments = []
        for check in reversed(checks):
            revision = self._replacing_revision(check, revisions[check.batch.reference])
            if check in watched:
                assessment = Assessment(check, check.rulebook.rules, due=check in due or revision is not None)
                assessments.append(assessment)
                if revision:
                    kept, lines = set(self._lines(revision).products), self._lines(check)
                    assessment.overtaken = {line.pk: (revision, line.product_id not in kept) for line in lines}
                elif assessment.due:
                    self._assess(assessment, governed)
            elif check in due and not revision:
                for product_id in self._lines(check).products:
                    governed.setdefault(product_id, check)
        return assessments

    def next_run(self, assessments: list[Assessment]) -> datetime | None:
        """The next moment at which time alone can change a verdict."""
        moments = [change.deadline for each in assessments for change in each.changes.values()]
        moments += [clock.local_moment(each.check.batch.effective_on, self.store.zone) for each in assessments]
        if self.book.dated:
            moments.append(clock.local_moment(self.today + timedelta(days=1), self.store.zone))
        moments += queries.next_to_hold(self.store, self.now)
        return min((moment for moment in moments if moment > self.now), default=None)

    def _at_rest_since(self, watched: list[Check]) -> list[Check]:
        """Checks that are no longer watched, but whose batches can take items over from those that are."""
        if not watched:
            return []
        first = min(watched, key=_order)
        since = queries.done_since(self.store, first.batch.effective_on, but=[check.pk for check in watched])
        return [check for check in since if _order(check) > _order(first)]

    def _lines(self, check: Check) -> BatchLines:
        return lines_of(check.batch, self.catalogue.version)

    def _revisions(self) -> dict[str, list[Check]]:
        revisions = defaultdict(list)
        for check in queries.later_revisions(self.store):
            revisions[check.batch.reference].append(check)
        return revisions

    def _replacing_revision(self, check: Check, revisions: list[Check]) -> Check | None:
        """A later revision replaces a batch from its own day, or at once if the batch had not yet taken effect."""
        for later in revisions:
            in_time = clock.local_day(later.received_at, self.store.zone) < check.batch.effective_on
            if later.revision > check.revision and (in_time or later.batch.effective_on <= self.today):
                return later
        return None

    def _assess(self, assessment: Assessment, governed: dict[int, Check]) -> None:
        check, zone = assessment.check, self.store.zone
        assessment.whole = check.watched_until is None or check.watched_until > self.now
        changed_at = clock.local_moment(check.batch.effective_on, zone)
        layers, own_only = self.layers, False
        if own := self._own_lines(assessment, changed_at):
            layers, own_only = own, True
        else:
            assessment.changes = {surface: self._change(check, surface) for surface in self.store.surfaces}

        lines = self._lines(check)
        if not governed.keys().isdisjoint(lines.products):
            pairs = zip(lines.ids, lines.products, strict=True)
            assessment.overtaken = {pk: (governed[product], False) for pk, product in pairs if product in governed}
            lines = lines.take(where(product not in governed for product in lines.products))
        governed.update(dict.fromkeys(lines.products, check))
        if assessment.whole:
            special = {*self.products_with_findings, *self.observations, *self.book.products(check.batch.reference)}
            plain, lines = set_apart(lines, check.batch.key, layers, assessment.changes, special)
            if plain.waiting_for:
                assessment.aligned_so_far = plain
            else:
                assessment.aligned = plain
        else:
            lines = lines.take(where(map(self._still_matters, lines.products)))
        assessment.outcomes = [self._outcome(assessment, line, layers, own_only=own_only) for line in lines]

    def _outcome(self, assessment: Assessment, line: Line, layers: dict[Surface, Layers], *, own_only: bool) -> Outcome:
        """A suspect file hides nothing: where it would end an exception, the last sound one counts."""
        outcome = self._judge(assessment, line, layers, own_only=own_only)
        if outcome.suspect and outcome.verdict.status not in EXCEPTIONS:
            sound = self._judge(assessment, line, self.trusted_layers, own_only=own_only, suspect=outcome.suspect)
            if sound.verdict.status in EXCEPTIONS:
                return sound
        return outcome

    def _change(self, check: Check, surface: Surface) -> Change:
        day, feeds = check.batch.effective_on, self.feeds[surface]
        zone = zone_for(self.store, feeds)
        return Change(clock.local_moment(day, zone), clock.local_moment(day, zone, expected_by(self.store, feeds)))

    def _still_matters(self, product_id: int) -> bool:
        """After its first week an item is checked while it has a finding, or when someone has looked at its tag."""
        observation = self.observations.get(product_id)
        looked = observation is not None and observation.seen_at > self.now - LOOK_MATTERS_FOR
        return looked or product_id in self.products_with_findings

    def _own_lines(self, assessment: Assessment, changed_at: datetime) -> dict[Surface, Layers] | None:
        """A record's own captures, for its first check and for as long as nothing newer is known."""
        check = assessment.check
        if not check.record:
            return None
        upload = check.record.upload
        own = list(Capture.objects.filter(file=check.record, store=self.store))
        taken_at = own[0].holds_from if own else upload.received_at
        if taken_at < changed_at:
            return None
        others = Capture.objects.of_store(self.store).exclude(file=check.record)
        newer = (
            others.filter(holds_from__gte=taken_at, holds_from__lte=self.now).exists()
            or any(observation.seen_at >= changed_at for observation in self.observations.values())
            or self.store.promotion_lists.exclude(file=check.record).filter(taken_at__gte=taken_at).exists()
        )
        if newer and (check.watched_until or check.replaces_id):
            return None
        assessment.run_again = newer
        return {
            surface: Layers(self.store, [c for c in own if c.surface == surface], self.catalogue, self.now)
            for surface in self.store.surfaces
        }

    def _judge(
        self,
        assessment: Assessment,
        line: Line,
        layers: dict[Surface, Layers],
        *,
        own_only: bool,
        suspect: dict[Surface, Capture] | None = None,
    ) -> Outcome:
        batch, changes = assessment.check.batch, assessment.changes
        compared = self.catalogue.compared(line.code, self.store.surfaces)
        seen = {surface: layers[surface].find(line.code, batch.key, changes.get(surface)) for surface in compared}
        observation = None if own_only or Surface.SHELF not in seen else self.observations.get(line.product_id)
        # A look at the tag before the change says nothing about it.
        if observation and observation.seen_at >= changes[Surface.SHELF].at:
            seen[Surface.SHELF] = self._tag(assessment.check, line, seen[Surface.SHELF], observation)

        promotions = self.book.for_item(line.product_id, batch.reference, own_only=own_only)
        captures = {surface: value.capture for surface, value in seen.items() if value and value.capture}
        suspect = suspect or {surface: capture for surface, capture in captures.items() if capture.suspect}
        model_read = not line.marks and any(capture.model_read for capture in captures.values())
        facts = facts_of(
            line.previous_price,
            line.batch_price,
            {surface: value and value.reading for surface, value in seen.items()},
            conflicting=line.conflicting,
            promotions=[promotion.terms for promotion in promotions],
            day=self._day_of(seen) if promotions else self.today,
            marks=(Flag.MODEL_READ,) if model_read else line.marks,
            suspect=tuple(suspect),
        )
        silent = [surface for surface, value in seen.items() if value is None and surface in changes]
        waiting = tuple(surface for surface in silent if self.now < changes[surface].deadline)
        late = tuple(surface for surface in silent if surface not in waiting)
        verdict = judge(facts, assessment.rules, self.store.money)
        return Outcome(line, facts, verdict, seen, promotions, waiting, late, suspect)

    def _tag(self, check: Check, line: Line, exported: Seen | None, observation: Observation) -> Seen:
        """A look at the tag outranks exports until a later confirmed reprint."""
        seen_at, seen_on = observation.seen_at, clock.local_day(observation.seen_at, self.store.zone)
        if (
            exported
            and exported.reading
            and exported.capture
            and not exported.capture.suspect
            and exported.news_at > seen_at
        ):
            stamp = exported.reading.stamped_on
            if exported.capture.confirms_tags or (stamp and seen_on < stamp <= self.today):
                return exported
            # A reprint on the day of the look, or for a batch that came after it, is later if its price is new.
            if stamp == seen_on or check.received_at > seen_at:
                earlier = Layers(
                    self.store, applicable_captures(self.store, Surface.SHELF, seen_at), self.catalogue, seen_at
                )
                before = earlier.find(line.code, check.batch.key, None)
                if before and before.reading and before.reading.price != exported.reading.price:
                    return exported
        return observed(observation, seen_on)

    def _day_of(self, seen: dict[Surface, Seen | None]) -> date:
        """Dated promotions are judged at the time of the data, not of the check."""
        return clock.local_day(
            max((value.holds_from for value in seen.values() if value), default=self.now), self.store.zone
        )


def _order(check: Check) -> tuple[date, bool, datetime, int]:
    """Later days govern. On one day a real batch governs a promotion's, then the later arrival."""
    return check.batch.effective_on, check.batch.kind == Batch.Kind.PRICE_CHANGE, check.received_at, check.batch_id
