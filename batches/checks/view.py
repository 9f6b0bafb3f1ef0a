"""Gather what stands for one store at one moment. Nothing is written."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial

from django.db.models import Exists, OuterRef, Q

from batches.captures.products import load_catalogue, placements
from batches.captures.surfaces import shown_prices, standing_captures, wait_for_batch, wait_for_day, zone_for
from batches.domain.comparison.expected import DueBatch, ExpectedPrices
from batches.domain.comparison.scene import ItemPromotion, Scene, SeenTag
from batches.domain.comparison.shown import ShownPrices
from batches.domain.watchers.thresholds import WatcherThresholds
from batches.jobs.checks import WATCHED_FOR, watched_checks
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import AffectedStore, Capture, Check, Feed, Finding, Observation, Result, Setup, Store
from batches.prices.promotions import CATCH_UP, REMEMBERED, PromotionBook
from batches.prices.timeline import Timeline, checks_on_timeline
from rulebooks.models import RulebookVersion
from rulebooks.terms import CLEARED, SURFACES, Surface

from .background import with_background
from .results import StoredResult, stored_results


class StoreView:
    # For a view of the past: nothing that came later is in it.
    known_by: datetime | None = None

    def __init__(self, store: Store, now: datetime, book: PromotionBook | None = None) -> None:
        self.store, self.now, self.today = store, now, clock.local_day(now, store.zone)
        self.book = book or PromotionBook(store, self.today - CATCH_UP, known_by=self.known_by)
        self.checks = self._open_checks()
        self.timeline = Timeline(store, now, self.checks, self._sent_checks())
        self.rulebook = RulebookVersion.objects.current()
        feeds = list(Feed.objects.serving([store]).filter(active=True))
        self.feeds = {surface: [feed for feed in feeds if feed.role == surface] for surface in SURFACES}
        self.chain_surfaces = {surface for surface in SURFACES if any(feed.chain_wide for feed in self.feeds[surface])}
        self.captures = {s: standing_captures(store, s, now, known_by=self.known_by) for s in store.surfaces}

    @cached_property
    def products_with_findings(self) -> dict[str, int]:
        """Their ids by their codes."""
        shared = AffectedStore.objects.filter(store=self.store, ended_at=None, finding__closed_at=None)
        own = Finding.objects.live().filter(store=self.store).values_list("product__code", "product")
        return dict(shared.values_list("finding__product__code", "finding__product")) | dict(own)

    @cached_property
    def results(self) -> list[StoredResult]:
        """The current ones that this run must bring up to date."""
        whole = [check for check in self.checks if check.is_whole(self.now)]
        current = Result.objects.current().filter(store=self.store)
        with_findings = current.filter(product__in=among(self.products_with_findings.values()))
        # Outside a check it is the last word on its item. In an old check, only until it has been cleared.
        unproven = Q(pk__in=Finding.objects.live().filter(store=self.store).values("result"))
        listed = Q(stage=Result.Stage.JUDGED) & (~Q(status__in=sorted(CLEARED)) | Q(advisory=True))
        unsettled = with_findings.filter(Q(batch_check=None) | Q(listed | unproven, batch_check__in=self.checks))
        groups = Result.objects.current().filter(batch_check__in=whole), unsettled, current.waiting()
        stored = (result for group in groups for result in stored_results(group))
        return list({result.pk: result for result in (*stored, *self.handed_back)}.values())

    @cached_property
    def handed_back(self) -> list[StoredResult]:
        """Of items with a finding, that a batch took over whose new revision may give them back to an old one."""
        new_revisions = self.store.checks.in_force().filter(revision__gt=1, checked_at=None)
        taken = Result.objects.current().filter(
            store=self.store,
            product__in=among(self.products_with_findings.values()),
            superseded_by__batch__reference__in=new_revisions.values("batch__reference"),
            batch_check__replaced_at=None,
        )
        return stored_results(taken)

    @cached_property
    def wanted(self) -> set[str]:
        """The codes of the items that must be judged whatever their prices."""
        judged = (result for result in self.results if result.stage in (Result.Stage.JUDGED, Result.Stage.WAITING))
        overcharged = self.store.overcharges.outstanding().values_list("code", flat=True).distinct()
        return {*self.products_with_findings, *overcharged, *(result.code for result in judged)}

    @cached_property
    def scene(self) -> Scene:
        """Suspect files are left out of it."""
        shown = {surface: self._sound(surface) for surface in self.store.surfaces}
        heard = [each.origins[0].holds_from for each in shown.values() if each.origins]
        thresholds = Setup.current().watcher_thresholds
        for feed in (*self.feeds[Surface.POS], *self.feeds[Surface.DIGITAL]):
            thresholds = thresholds | feed.thresholds
        return Scene(
            currency=self.store.money,
            shown=shown,
            # Dated promotions are judged at the time of the data, not of the check.
            day=clock.local_day(max(heard, default=self.now), self.store.zone),
            now=self.now,
            zone=self.store.zone,
            expected=self._expected(),
            promotions=[*self.book.dated, *self.book.undated(["", *(check.batch.reference for check in self.checks)])],
            older_promotions=self._older_promotions,
            background=partial(with_background, self.store),
            seen_tags=self._seen_tags(),
            catalogue=load_catalogue(),
            placements=placements(self.store),
            rules=self.rulebook.rules,
            thresholds=WatcherThresholds.from_json(thresholds),
        )

    def shown(self, surface: Surface, captures: list[Capture]) -> ShownPrices:
        feeds = self.feeds[surface]
        today = clock.local_day(self.now, zone_for(self.store, feeds))
        return replace(shown_prices(self.store, captures, today, feeds), today=wait_for_day(self.store, feeds, today))

    def next_run(self) -> datetime | None:
        """The next moment at which time alone can change a verdict, but for a wait for today's files."""
        zone, turn = self.store.zone, self.book.next_turn(self.today)
        moments = [clock.local_moment(turn, zone)] if turn else []
        for surface, shown in self.scene.shown.items():
            if day := shown.next_turn():
                moments.append(clock.local_moment(day, zone_for(self.store, self.feeds[surface])))
        moments += [check.batch.starts_at(zone) for check in self.checks]
        moments += [wait.until for batch in self.scene.expected.batches for wait in batch.waits.values()]
        ahead = Capture.objects.of_store(self.store).filter(holds_from__gt=self.now).order_by("holds_from")
        moments += ahead.values_list("holds_from", flat=True)[:1]
        return min((moment for moment in moments if moment > self.now), default=None)

    def _open_checks(self) -> list[Check]:
        """The watched ones, and those that would get their items back if a later batch dropped them."""
        young = Q(state=Check.State.SUPERSEDED, batch__effective_on__gt=(self.now - WATCHED_FOR).date())
        ids = [
            *watched_checks([self.store.pk], self.now).values_list("pk", flat=True),
            *self.store.checks.in_force().filter(young).values_list("pk", flat=True),
            *{result.check for result in self.handed_back if result.check},
        ]
        return list(Check.objects.filter(pk__in=ids).select_related("batch", "rulebook"))

    def _sent_checks(self) -> Iterable[Check]:
        return checks_on_timeline(self.store)

    def _older_promotions(self, codes: list[str]) -> list[ItemPromotion]:
        book = PromotionBook(self.store, self.today - REMEMBERED, codes, known_by=self.known_by)
        return [*book.dated, *book.undated(check.batch.reference for check in self.timeline.due)]

    def _sound(self, surface: Surface) -> ShownPrices:
        if not any(capture.suspect for capture in self.captures[surface]):
            return self.shown(surface, self.captures[surface])
        trusted = standing_captures(self.store, surface, self.now, trusted=True, known_by=self.known_by)
        return replace(self.shown(surface, trusted), doubted=True)

    def _expected(self) -> ExpectedPrices:
        pending = defaultdict(list)
        for result in self.results:
            if result.check and result.item:
                pending[result.check].append(result.item)
        return ExpectedPrices(self.timeline.lines(pending), list(map(self._due_batch, self.timeline.due)))

    def _due_batch(self, check: Check) -> DueBatch:
        batch = check.batch
        due = DueBatch(batch.pk, batch.reference, batch.effective_on, check.received_at)
        if check.pk not in self.timeline.open:
            return due
        waits = {surface: wait_for_batch(self.store, self.feeds[surface], batch) for surface in self.store.surfaces}
        return due._replace(rules=check.rulebook.rules, waits=waits)

    def _seen_tags(self) -> list[SeenTag]:
        seen = Observation.objects.filter(Q(seen_at__lte=self.known_by) if self.known_by else Q(), store=self.store)
        # An entry that was kept on a phone can come after a newer one.
        later = Q(seen_at__gt=OuterRef("seen_at")) | Q(seen_at=OuterRef("seen_at"), pk__gt=OuterRef("pk"))
        looks = seen.filter(~Exists(seen.filter(later, product=OuterRef("product"))), reprint=None)
        return list(
            map(
                SeenTag._make, looks.values_list("product__code", "pk", "price", "printed", "seen_at", "exported_price")
            )
        )
