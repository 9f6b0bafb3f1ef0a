"""After a withdrawal, put right all that followed from the mistake in one store. Its next run starts with this."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta

from django.db.models import Q

from batches import jobs
from batches.feeds.appraisal import appraise_again
from batches.findings.restoring import Restorer, findings_since
from batches.jobs.checks import request_checks
from batches.jobs.sales import request_sales_judging
from batches.lib import bulk, clock
from batches.models import (
    Audit,
    Capture,
    Feed,
    Finding,
    NegativeLine,
    Observation,
    Overcharge,
    Reprint,
    Result,
    Rise,
    Store,
    Withdrawal,
)
from batches.rises.alerts import explain
from rulebooks.sentences import joined
from rulebooks.terms import Surface

from .replay import PastView, Replay
from .results import ResultChanges, stored_results
from .traces import results_resting_on

# How far back runs are gone through again. Retention keeps every file for longer.
REPLAYED_FOR = timedelta(days=28)


def request_correction(withdrawal: Withdrawal, store_ids: Collection[int]) -> None:
    """The caller has locked these stores' checks."""
    withdrawal.stores.set(store_ids)
    withdrawal.stores_to_correct.set(store_ids)
    request_checks(store_ids)
    for audit in Audit.objects.filter(items__look=withdrawal.observation_id) if withdrawal.observation_id else ():
        audit.recount()
    tags = Capture.with_withdrawn.filter(file__upload=withdrawal.upload_id, surface=Surface.SHELF)
    sales = Overcharge.objects.filter(file__upload=withdrawal.upload_id or 0)
    moments = [*tags.values_list("holds_from", flat=True), *([withdrawal.since] * bool(withdrawal.observation_id))]
    # Another file may hold the same sales, or those that its discounts were taken off.
    discounts = NegativeLine.objects.filter(file__upload=withdrawal.upload_id or 0)
    days = {*sales.values_list("sold_on", flat=True), *discounts.values_list("day", flat=True)}
    moments += [clock.local_moment(day - timedelta(days=1), UTC) for day in days]
    if moments:
        request_sales_judging(Store.objects.filter(pk__in=bulk.among(store_ids)), min(moments))


def replayed_since(since: datetime) -> datetime:
    return max(since, clock.now() - REPLAYED_FOR)


def correct(claim: jobs.Claim, store: Store, withdrawals: Sequence[Withdrawal], now: datetime) -> None:
    since = _last_sound_moment(store, withdrawals)
    with claim.publishing():
        appraise_again(Capture.objects.filter(store=store, received_at__gte=since))
        for withdrawal in withdrawals:
            Result.objects.filter(results_resting_on(withdrawal, [store.pk])).update(void=True)
        Rise.objects.filter(store=store).exclude(batch__in=store.checks.in_force().values("batch")).update(batch=None)
        explain(store)
    # If somebody acts on a finding during a replay, it is played again.
    while (bereft := _replay_and_restore(claim, store, withdrawals, since, now)) is None:
        now = clock.now()
    request_checks(bereft)


def _last_sound_moment(store: Store, withdrawals: Sequence[Withdrawal]) -> datetime:
    """When no mistake stood, not even one that has been withdrawn before."""
    since = min(withdrawal.since for withdrawal in withdrawals)
    for began, ended in store.withdrawals.order_by("-at").values_list("since", "at"):
        since = min(since, began) if ended >= since else since
    return replayed_since(since)


def _replay_and_restore(
    claim: jobs.Claim, store: Store, withdrawals: Sequence[Withdrawal], since: datetime, now: datetime
) -> set[int] | None:
    """Returns the other stores to check, or None if the findings changed meanwhile."""
    replay = Replay(store, since, now)
    with claim.publishing():
        of_later_files = Q(capture__received_at__gte=since) | Q(capture__withdrawn_at__isnull=False)
        Reprint.objects.filter(of_later_files, observation__store=store).delete()
    _renew_exported_prices(replay, withdrawals)
    replay.play()

    with claim.publishing():
        # Stores take turns at chain-wide findings, as they do in a run.
        list(Feed.objects.select_for_update(no_key=True).filter(chain_wide=True).order_by("pk"))
        shared = bulk.among(finding.product_id for finding in replay.live if not finding.store_id)
        own = Q(pk__in=findings_since(store, since).values("pk"))
        findings = Finding.objects.filter(own | Q(store=None, closed_at=None, product__in=shared))
        recorded = list(findings.select_for_update(no_key=True).order_by("pk"))
        versions = {finding.pk: finding.version for finding in recorded}
        if any(versions.get(finding.pk) != finding.version for finding in replay.recorded):
            return None
        restorer = Restorer(
            store,
            clock.now(),
            why=joined(*(withdrawal.coded_reason() for withdrawal in withdrawals)),
            why_for_all=joined(*(withdrawal.coded_reason(for_other_stores=True) for withdrawal in withdrawals)),
            results=_save_results(replay),
        )
        restorer.restore(recorded, replay.findings)
        store.withdrawals_to_correct.remove(*withdrawals)
    return restorer.bereft


def _renew_exported_prices(replay: Replay, withdrawals: Sequence[Withdrawal]) -> None:
    """A look remembers the tag's export, to tell a new tag by. One from a withdrawn file would end it too soon."""
    store, uploads = replay.store, [withdrawal.upload_id for withdrawal in withdrawals]
    if not Capture.with_withdrawn.filter(file__upload__in=uploads, surface=Surface.SHELF).exists():
        return
    for look in Observation.objects.filter(store=store, seen_at__gte=replay.since).select_related("product"):
        scene = PastView(replay, look.seen_at).scene
        if shown := scene.shown.get(Surface.SHELF):
            row = shown.by_item(scene.identity).filter(identity=scene.identities([look.product.code])[0])
            Observation._base_manager.filter(pk=look.pk).update(exported_price=row["price"].first())


def _save_results(replay: Replay) -> dict[int, int]:
    """Returns, by product, the id of each live finding's verdict."""
    now, current = clock.now(), Result.objects.current().filter(store=replay.store)
    # Those of a withdrawn batch stay, as its last word.
    current.filter(void=True).exclude(batch_check__replaced_at__isnull=False).update(replaced_at=now)
    products = {finding.product_id for finding in replay.live}
    verdicts = {product: verdict for product, verdict in replay.verdicts.items() if product in products}
    keys = {verdict.key for verdict in verdicts.values()}
    stored = stored_results(current.filter(product__in=bulk.among(verdicts)))
    changes = ResultChanges(result for result in stored if result.key in keys)
    for verdict in verdicts.values():
        changes.want(*verdict)
    ids = changes.save(replay.store, now)
    # An item that has waited for a file ever since has only its verdict from before.
    earlier = {finding.product_id: finding.result_id for finding in replay.live if finding.result_id}
    earlier |= {product: result.pk for product, result in replay.results.items()}
    return earlier | {product: ids[verdict.key] for product, verdict in verdicts.items()}
