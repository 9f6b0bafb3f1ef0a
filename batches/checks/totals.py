"""Write what a run has made of each check: its state, its totals and the captures that it used."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Count, Q

from batches.jobs.checks import WATCHED_FOR
from batches.lib import bulk
from batches.models import Check, Result, Store
from rulebooks.routing import VerdictCounts, plainly_aligned, summarise
from rulebooks.terms import EXCEPTIONS, SURFACES, Status

from .batch_progress import BatchProgress

_WRITTEN = (
    "state", "error", "checked_at", "watched_until", "waiting_for", "late", "last_route", "plain_items",
    "plain_unconfirmed_tags", "aligned", "authorised", "rounded", "not_propagated", "exceptions", "records_to_open",
    "advisories", "superseded_items", "unconfirmed_tags", "cleared_on_unconfirmed_tags",
    *(f"{surface}_faults" for surface in SURFACES),
)  # fmt: skip


def save_checks(batches: Sequence[BatchProgress], store: Store, now: datetime, *, queued_again: bool) -> None:
    checks = [progress.check for progress in batches]
    results = Result.objects.filter(batch_check__in=checks).order_by()
    verdicts: dict[int, VerdictCounts] = defaultdict(Counter)
    current = (
        results.current().filter(stage=Result.Stage.JUDGED).values_list("batch_check", "status", "flags", "advisory")
    )
    for check_id, status, flags, advisory, count in current.annotate(Count("pk")):
        verdicts[check_id][Status(status), flags, advisory] = count
    faults = {f"{s}_faults": Count("item", distinct=True, filter=Q(surfaces_at_issue__contains=s)) for s in SURFACES}
    ever = results.filter(status__in=sorted(EXCEPTIONS), void=False).values("batch_check").annotate(**faults)
    faults_ever: dict[int, Any] = {row["batch_check"]: row for row in ever}

    for progress in batches:
        check = progress.check
        _settle(progress, store, now, queued_again=queued_again)
        _count(check, verdicts[check.pk])
        for name in faults if check.pk in faults_ever else ():
            setattr(check, name, faults_ever[check.pk][name])
    bulk.update(Check, checks, _WRITTEN)

    whole = [progress for progress in batches if progress.whole or progress.revision]
    _link(Check.captures.through, ("check_id", "capture_id"), {p.check.pk: p.captures for p in whole if p.captures})
    successors = {p.check.pk: {c.pk for c in ([p.revision] if p.revision else p.overtaken.values())} for p in whole}
    _link(Check.overtaken_by.through, ("from_check_id", "to_check_id"), successors)


def _settle(progress: BatchProgress, store: Store, now: datetime, *, queued_again: bool) -> None:
    check = progress.check
    late = {surface for outcome in progress.outcomes for surface in outcome.late}
    check.waiting_for, check.late = (tuple(s for s in SURFACES if s in each) for each in (progress.waiting_for, late))
    if progress.revision:
        check.superseded_items = check.batch.item_count
    else:
        earlier = 0 if progress.whole else check.superseded_items - progress.overtaken_before
        check.superseded_items = len(progress.overtaken) + earlier
    if not progress.due:
        check.state = Check.State.NOT_DUE
    elif check.superseded_items >= check.batch.item_count:
        check.state = Check.State.SUPERSEDED
    elif check.waiting_for:
        check.state = Check.State.WAITING
    else:
        check.state = Check.State.DONE
        check.watched_until = check.watched_until or check.batch.starts_at(store.zone) + WATCHED_FOR
    if progress.whole or progress.revision:
        judged = check.watched_until is not None
        check.plain_items, check.plain_unconfirmed_tags = (
            progress.plain * judged,
            progress.plain_unconfirmed_tags * judged,
        )
    if queued_again and check.state != Check.State.SUPERSEDED:
        check.state = Check.State.QUEUED
    check.checked_at, check.error = now, ""


def _count(check: Check, with_rows: VerdictCounts) -> None:
    verdicts = with_rows + plainly_aligned(check.plain_items, check.plain_unconfirmed_tags)
    summary = summarise(verdicts, check.rulebook.rules, check.batch.unread_rows)
    counts = summary.counts
    check.last_route, check.advisories = summary.route, summary.advisories
    check.aligned, check.rounded = counts[Status.ALIGNED], counts[Status.ROUNDING_DIFFERENCE]
    check.authorised, check.not_propagated = counts[Status.AUTHORISED_CHANNEL_PRICE], counts[Status.NOT_PROPAGATED]
    check.exceptions, check.records_to_open = (
        sum(counts[status] for status in EXCEPTIONS),
        counts[Status.NOT_DETERMINABLE],
    )
    check.unconfirmed_tags, check.cleared_on_unconfirmed_tags = (
        summary.unconfirmed_tags,
        summary.cleared_on_unconfirmed_tags,
    )


def _link(through: Any, names: tuple[str, str], wanted: Mapping[int, Collection[int]]) -> None:
    """`set()` on a many-to-many field, for all of the checks at once."""
    links = through.objects.filter(**{f"{names[0]}__in": list(wanted)})
    stored = {(check, other): pk for pk, check, other in links.values_list("pk", *names)}
    pairs = {(check, other) for check, others in wanted.items() for other in others}
    if gone := [pk for pair, pk in stored.items() if pair not in pairs]:
        links.filter(pk__in=bulk.among(gone)).delete()
    bulk.insert(through, (dict(zip(names, pair, strict=True)) for pair in sorted(pairs - stored.keys())))
