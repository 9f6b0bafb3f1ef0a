"""Where each of a store's open batches stands in one run."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from batches.captures.surfaces import shown_prices
from batches.domain.comparison.compare import AWAITED, IN_OPEN_BATCH, Comparison
from batches.domain.comparison.expected import LINES, ExpectedPrices
from batches.domain.comparison.outcomes import Outcome
from batches.models import Capture, Check
from rulebooks.judging import judge
from rulebooks.terms import EXCEPTIONS, SURFACES, Surface

from .view import StoreView


@dataclass
class BatchProgress:
    check: Check
    due: bool
    # Whether it answers for all of its items in this run.
    whole: bool
    outcomes: list[Outcome] = field(default_factory=list)
    # Of the other items that it governs: those that are plainly aligned, and how many the batch moved.
    plain: int = 0
    plain_unconfirmed_tags: int = 0
    plain_changed: int = 0
    waiting_for: set[Surface] = field(default_factory=set)
    captures: set[int] = field(default_factory=set)
    # By item, the check that has taken it over. A revision takes all, and then this is empty.
    overtaken: dict[int, Check] = field(default_factory=dict)
    # How many of the items that it answers for in this run had been taken over already.
    overtaken_before: int = 0
    revision: Check | None = None
    # Newer data was set aside, because a record's first check uses its own lines alone.
    run_again: bool = False


_ByBatch = tuple[dict[int, list[Outcome]], dict[int, dict[str, Any]]]


def _by_batch(comparison: Comparison) -> _ByBatch:
    """Each open batch's outcomes, and figures over all of its rows."""
    outcomes = defaultdict(list)
    for outcome in comparison.outcomes:
        if outcome.open_batch:
            outcomes[outcome.open_batch.pk].append(outcome)
    plain = ~pl.col("judged") & ~AWAITED
    figures = (
        comparison.rows.lazy()
        .filter(IN_OPEN_BATCH)
        .group_by("batch")
        .agg(
            *(pl.col(f"{surface}_awaited").any() for surface in SURFACES),
            *(pl.col(f"{surface}_capture").drop_nulls().unique() for surface in SURFACES),
            plain=plain.sum(),
            changed=(plain & pl.col("previous_price").ne_missing(pl.col("batch_price"))).sum(),
            unconfirmed=(plain & pl.col("shelf_sold") & pl.col("shelf_stamp").is_null()).sum(),
        )
        .collect()
    )
    return outcomes, {row["batch"]: row for row in figures.iter_rows(named=True)}


class BatchViews:
    def __init__(self, view: StoreView, comparison: Comparison) -> None:
        self.view, self.comparison = view, comparison
        self.checks = {check.batch_id: check for check in view.timeline.due}

    def progress(self, check: Check) -> BatchProgress:
        revision = self.view.timeline.revision_of(check)
        due = check.batch_id in self.checks
        progress = BatchProgress(check, due or bool(revision), check.is_whole(self.view.now), revision=revision)
        if revision or not due:
            return progress
        own = self._on_own_lines(progress)
        outcomes, figures = _by_batch(own) if own else self._shared
        progress.outcomes = list(map(self._unless_it_hides, outcomes.get(check.batch_id, ())))
        if of_batch := figures.get(check.batch_id):
            progress.plain, progress.plain_changed = of_batch["plain"], of_batch["changed"]
            progress.plain_unconfirmed_tags = of_batch["unconfirmed"]
            progress.waiting_for = {surface for surface in SURFACES if of_batch[f"{surface}_awaited"]}
            progress.captures = {pk for surface in SURFACES for pk in of_batch[f"{surface}_capture"]}
        seen = (each for outcome in progress.outcomes for each in outcome.seen.values())
        progress.captures.update(each.origin.capture for each in seen if each and each.origin.capture)
        progress.overtaken = self._overtaken[check.batch_id]
        progress.overtaken_before = sum(result.check == check.pk for result in self.view.handed_back)
        return progress

    @cached_property
    def _shared(self) -> _ByBatch:
        return _by_batch(self._with_suspect_files or self.comparison)

    @cached_property
    def _overtaken(self) -> dict[int, dict[int, Check]]:
        """By batch and item."""
        scene, overtaken = self.comparison.scene, defaultdict[int, dict[int, Check]](dict)
        in_force = pl.col("item").is_in(self.comparison.rows["item"].implode())
        lines = scene.expected.lines.filter("open", ~in_force).select("item", "batch", identity=scene.identity)
        lines = lines.join(self.comparison.rows.select("identity", governing="batch"), "identity").drop("identity")
        for item, batch, governing in lines.filter(pl.col("batch") != pl.col("governing")).iter_rows():
            overtaken[batch][item] = self.checks[governing]
        return overtaken

    @cached_property
    def _with_suspect_files(self) -> Comparison | None:
        """A batch is never cleared on a suspect file, nor on an older one in its place."""
        scene = self.comparison.scene
        if not any(shown.doubted for shown in scene.shown.values()):
            return None
        shown = {surface: self.view.shown(surface, captures) for surface, captures in self.view.captures.items()}
        expected = replace(scene.expected, lines=self.comparison.rows.filter(IN_OPEN_BATCH).select(LINES.names()))
        return Comparison(replace(scene, shown=shown, expected=expected), self.view.wanted, whole_range=False)

    @cached_property
    def _sound_exceptions(self) -> dict[str, Outcome]:
        exceptions = [each for each in self.comparison.outcomes if each.verdict.status in EXCEPTIONS]
        return {outcome.code: outcome for outcome in exceptions}

    def _unless_it_hides(self, outcome: Outcome) -> Outcome:
        """A suspect file hides nothing: where it would end an exception, the last sound one counts."""
        if not outcome.suspect or outcome.verdict.status in EXCEPTIONS or outcome.code not in self._sound_exceptions:
            return outcome
        sound = self._sound_exceptions[outcome.code]
        facts = sound.facts._replace(suspect=outcome.facts.suspect)
        verdict = judge(facts, sound.rules, self.view.store.money)
        return sound._replace(facts=facts, verdict=verdict, suspect=outcome.suspect)

    def _on_own_lines(self, progress: BatchProgress) -> Comparison | None:
        """A record's own captures, for its first check and for as long as nothing newer is known."""
        check, view, scene = progress.check, self.view, self.comparison.scene
        if not check.record:
            return None
        store, changed_at = view.store, check.batch.starts_at(view.store.zone)
        own = list(Capture.objects.filter(file=check.record, store=store).select_related("file"))
        taken_at = own[0].holds_from if own else check.record.upload.received_at
        if taken_at < changed_at:
            return None
        others = Capture.objects.of_store(store).known_by(view.known_by).exclude(file=check.record)
        newer = (
            others.filter(holds_from__gte=taken_at, holds_from__lte=view.now).exists()
            or any(tag.seen_at >= changed_at for tag in scene.seen_tags)
            or store.promotion_lists.standing().exclude(file=check.record).filter(taken_at__gte=taken_at).exists()
        )
        if newer and (check.watched_until or check.replaces_id):
            return None
        progress.run_again = newer
        lines = self.comparison.rows.filter(IN_OPEN_BATCH, batch=check.batch_id).select(LINES.names())
        [batch] = (batch._replace(waits={}) for batch in scene.expected.batches if batch.pk == check.batch_id)
        alone = replace(
            scene,
            shown={s: shown_prices(store, [c for c in own if c.surface == s], view.today) for s in store.surfaces},
            expected=ExpectedPrices(lines, [batch]),
            promotions=[each for each in scene.promotions if each.batch_ref == batch.reference],
            seen_tags=(),
        )
        return Comparison(alone, view.wanted, whole_range=False)
