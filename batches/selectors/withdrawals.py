"""What withdrawing a mistake would change, to be said before it is done."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import Count, Q, QuerySet

from batches.checks.traces import results_resting_on
from batches.intake.withdrawing import Mistake
from batches.models import Access, Action, Batch, Capture, Check, Finding, PastPrice, Result, Store, Upload, Withdrawal
from batches.prices.earlier_batches import under_the_same_file_name, unrevised_elsewhere

from .rows import FindingRow, finding_rows, with_parts

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

SHOWN = 10
_CLOSINGS = (Action.Kind.VERIFIED, Action.Kind.RECLASSIFIED, Action.Kind.WITHDRAWN)


class Touched(NamedTuple):
    total: int
    first: list[FindingRow]


class LostCapture(NamedTuple):
    capture: Capture
    # The newest of the others. None if the surface is left with no file.
    instead: Capture | None


class Consequences(NamedTuple):
    captures: list[LostCapture]
    more_captures: int
    # Each one's reference, revision and number of stores.
    batches: list[tuple[str, int, int]]
    promotion_files: list[str]
    past_prices: int
    # The findings that were closed on its word, and those that were opened on it.
    closed: Touched
    opened: Touched


def consequences(mistake: Mistake) -> Consequences:
    results = Result.objects.filter(results_resting_on(mistake.withdrawal, mistake.store_ids))
    acted = Action.objects.filter(result__in=results)
    closed = Finding.objects.filter(pk__in=acted.filter(kind__in=_CLOSINGS).values("finding"), void=False)
    opened = Finding.objects.live().filter(pk__in=acted.filter(kind=Action.Kind.OPENED).values("finding"))
    captures = mistake.captures.select_related("store", "file").order_by("store__code", "-surface")
    batches = mistake.checks.order_by("batch__reference").values_list("batch__reference", "revision")
    return Consequences(
        captures=[LostCapture(capture, _newest_other(capture, mistake)) for capture in captures[:SHOWN]],
        more_captures=max(captures.count() - SHOWN, 0),
        batches=list(batches.annotate(Count("pk"))),
        promotion_files=sorted(set(mistake.promotion_lists.values_list("file__name", flat=True))),
        past_prices=PastPrice.objects.filter(file__in=mistake.imports).count(),
        closed=_touched(closed.exclude(closed_at=None), list(mistake.stores)),
        opened=_touched(opened, list(mistake.stores)),
    )


def withdrawal_of(check: Check) -> Withdrawal | None:
    if check.state != Check.State.WITHDRAWN:
        return None
    own = check.store.withdrawals.filter(Q(batch=check.batch_id) | Q(upload__checks_begun=check))
    return own.select_related("by").first()


def earlier_batches(upload: Upload, user: "User") -> dict[Batch, list[str]]:
    """Those that it may have been meant to replace, each with the codes of the user's stores that it stands in."""
    found: dict[Batch, list[str]] = defaultdict(list)
    for checks in (unrevised_elsewhere(upload), under_the_same_file_name(upload)):
        workable = checks.of_stores(Store.objects.for_user(user, Access.DESK))
        for check in workable.select_related("batch", "store").order_by("store__code"):
            found[check.batch].append(check.store.code)
    return dict(found)


def _touched(findings: QuerySet[Finding], stores: list[Store]) -> Touched:
    return Touched(findings.count(), finding_rows(with_parts(findings).order_by("pk")[:SHOWN], stores))


def _newest_other(capture: Capture, mistake: Mistake) -> Capture | None:
    others = Capture.objects.of_store(capture.store) if capture.store else Capture.objects.filter(**capture.series)
    others = others.filter(surface=capture.surface).exclude(pk__in=mistake.captures.values("pk"))
    return others.select_related("file").newest_first().first()
