"""Write what a run has made of each check: its state, its totals and the captures that it used."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Q, Value

from batches.lib import bulk
from batches.models import AlignedBlock, Check, Result
from batches.models.blocks import tally_of
from rulebooks.routing import summarise_tally
from rulebooks.terms import EXCEPTIONS, SURFACES, Status

from .assess import Assessment

WATCHED_FOR = timedelta(days=7)
_WRITTEN = (
    "state", "error", "checked_at", "watched_until", "waiting_for", "late", "results_digest", "last_route", "counts",
    "exceptions", "records_to_open", "advisories", "superseded_items", "unconfirmed_tags",
    "cleared_on_unconfirmed_tags", *(f"{surface}_faults" for surface in SURFACES),
)  # fmt: skip


def count_results(assessment: Assessment, blocks: Iterable[AlignedBlock]) -> None:
    check = assessment.check
    tally = Counter({group[:3]: group[3] for group in _verdicts(check)}) + tally_of(blocks)
    summary = summarise_tally(tally, assessment.rules, check.batch.unread_rows)
    check.last_route, check.counts, check.advisories = summary.route, summary.counts, summary.advisories
    check.exceptions = sum(summary.counts[status] for status in EXCEPTIONS)
    check.records_to_open = summary.counts[Status.NOT_DETERMINABLE]
    check.unconfirmed_tags = summary.unconfirmed_tags
    check.cleared_on_unconfirmed_tags = summary.cleared_on_unconfirmed_tags
    if not any(outcome.verdict.status in EXCEPTIONS for outcome in assessment.outcomes):
        return
    for name, count in _faults_ever(check)[0].items():
        setattr(check, name, count)


def save_checks(assessments: Sequence[Assessment], now: datetime, *, queued_again: bool) -> None:
    for assessment in assessments:
        _settle(assessment, now, queued_again=queued_again)
    bulk.update(Check, (assessment.check for assessment in assessments), _WRITTEN)

    judged = [each for each in assessments if each.outcomes or each.aligned.ids or each.aligned_so_far.ids]
    used = [(each.check.pk, capture) for each in judged for capture in sorted(set(_captures_used(each)))]
    links = Check.captures.through
    links.objects.filter(check__in=[each.check.pk for each in judged]).delete()
    bulk.insert(links, ({"check_id": check, "capture_id": capture} for check, capture in used))


def _settle(assessment: Assessment, now: datetime, *, queued_again: bool) -> None:
    check, outcomes = assessment.check, assessment.outcomes
    waiting = set(assessment.aligned_so_far.waiting_for).union(*(outcome.waiting for outcome in outcomes))
    late = {surface for outcome in outcomes for surface in outcome.late}
    check.waiting_for, check.late = (tuple(s for s in SURFACES if s in surfaces) for surfaces in (waiting, late))
    check.superseded_items = len(assessment.overtaken)
    if not assessment.due:
        check.state = Check.State.NOT_DUE
    elif check.superseded_items == check.batch.item_count:
        check.state = Check.State.SUPERSEDED
    elif check.waiting_for:
        check.state = Check.State.WAITING
    else:
        check.state, check.watched_until = Check.State.DONE, check.watched_until or now + WATCHED_FOR
    if queued_again and check.state != Check.State.SUPERSEDED:
        check.state = Check.State.QUEUED

    check.checked_at, check.error = now, ""


def _captures_used(assessment: Assessment) -> Iterator[int]:
    for plain in (assessment.aligned, assessment.aligned_so_far):
        yield from (capture.pk for capture in plain.captures.values())
    for outcome in assessment.outcomes:
        yield from (seen.capture.pk for seen in outcome.seen.values() if seen and seen.capture)
        yield from (capture.pk for capture in outcome.suspect.values())


def _verdicts(check: Check) -> list[Any]:
    judged = Result.objects.filter(batch_check=check, replaced_at=None, stage=Result.Stage.JUDGED)
    return list(judged.values_list("status", "flags", "advisory").annotate(Count("pk")))


def _faults_ever(check: Check) -> list[Any]:
    ever = Result.objects.ever(batch_check=check).filter(status__in=sorted(EXCEPTIONS))
    faults = {f"{s}_faults": Count("item", distinct=True, filter=Q(surfaces_at_issue__contains=s)) for s in SURFACES}
    # With one constant to group by, there is one row even where there are no results.
    return list(ever.annotate(whole=Value(1)).values("whole").annotate(**faults).values(*faults))
