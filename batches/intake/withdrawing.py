"""Take back an upload, a batch or a look at a tag. The pages, the admin and the API all come through here."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet

from batches import jobs
from batches.checks.corrections import replayed_since, request_correction
from batches.checks.traces import captures_of, checks_of, promotion_lists_of
from batches.feeds import alerts, refusals
from batches.feeds.appraisal import appraise_again
from batches.findings.actions import InvalidAction, NothingToWithdraw, checked_text
from batches.jobs.rises import forget_cycling, request_judging
from batches.lib import bulk
from batches.models import (
    Access,
    Batch,
    Capture,
    Check,
    FeedEvent,
    Item,
    Job,
    Observation,
    PastPrice,
    Result,
    Store,
    Unread,
    Upload,
    Withdrawal,
    ZonePrice,
)
from batches.readers.roles import Role
from rulebooks.terms import Surface

from . import repairs
from .duplicates import Inheritance
from .submit import HEAD_OFFICE_ROLES

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class Mistake:
    """Something that is about to be withdrawn, from the stores that it reached."""

    def __init__(self, withdrawal: Withdrawal, stores: Collection[Store]) -> None:
        self.withdrawal, self.stores = withdrawal, stores
        self.store_ids = sorted(store.pk for store in stores)
        self.inheritance = Inheritance(withdrawal.upload)
        self.captures = captures_of(withdrawal).exclude(pk__in=bulk.among(self.inheritance.captures))
        checks = checks_of(withdrawal, self.store_ids).filter(replaced_at=None)
        self.checks = checks.exclude(pk__in=bulk.among(self.inheritance.checks))
        self.promotion_lists = promotion_lists_of(withdrawal)
        self.imports = withdrawal.upload.files.filter(role=Role.HISTORY) if withdrawal.upload else ()

    @classmethod
    def of_upload(cls, upload: Upload, user: "User") -> "Mistake":
        if not may_withdraw(upload, user):
            raise PermissionDenied("Withdrawing an upload takes the right to send it.")
        stores = set(upload.stores.all())
        stores.update(upload.feed.served_stores() if upload.feed and upload.feed.chain_wide else ())
        return cls(Withdrawal(upload_id=upload.pk, by=user, since=upload.received_at), stores)

    @classmethod
    def of_batch(cls, batch: Batch, user: "User", stores: Collection[Store] = ()) -> "Mistake":
        """With no `stores`, it is all of those that the batch stands in and the user works."""
        workable = Store.objects.for_user(user, Access.DESK)
        sent_to = set(workable.filter(checks__batch=batch))
        if not sent_to or not set(stores) <= set(workable):
            raise PermissionDenied("Withdrawing a batch takes the desk role in each store that it is withdrawn from.")
        if strangers := sorted(store.code for store in stores if store not in sent_to):
            raise InvalidAction(f"Batch {batch} was never sent to {', '.join(strangers[:5])}.")
        checks = Check.objects.in_force().filter(batch=batch, store__in=stores or sent_to).select_related("store")
        since = min((check.received_at for check in checks), default=batch.received_at)
        return cls(Withdrawal(batch=batch, by=user, since=since), [check.store for check in checks])

    @classmethod
    def of_observation(cls, look: Observation, user: "User") -> "Mistake":
        if not user.can(Access.DESK, look.store_id):
            raise PermissionDenied("Withdrawing a look at a tag takes the desk role in its store.")
        return cls(Withdrawal(observation_id=look.pk, by=user, since=look.seen_at), [look.store])

    def obstacle(self) -> str:
        """Why it cannot be withdrawn, or ""."""
        if look := self.withdrawal.observation:
            return "" if Observation.objects.filter(pk=look.pk).exists() else "This entry has been withdrawn already."
        if upload := self.withdrawal.upload:
            return self._obstacle_to(Upload.objects.get(pk=upload.pk))
        if self.withdrawal.batch and not self.withdrawal.batch.changes_prices:
            return "This batch stands for promotions that started or ended. Withdraw their file, or send another."
        return "" if self.checks.exists() else "This batch has been withdrawn already."

    def _obstacle_to(self, upload: Upload) -> str:
        if upload.withdrawn_at:
            return "This upload has been withdrawn already."
        if upload.state == Upload.State.UNCONFIRMED:
            return "Nothing is stored until its reading is confirmed. Reject the reading instead."
        if upload.in_progress:
            return "This upload is still being read. Withdraw it once that has finished."
        if upload.state == Upload.State.FAILED:
            return ""
        if upload.parts.exists() and not (self.captures or self.checks or self.promotion_lists):
            return "Each file of the archive is an upload of its own. Withdraw those."
        if not upload.files.exclude(role__in=HEAD_OFFICE_ROLES).exists():
            return "A catalogue or a list of stores is corrected by sending another."
        if not any((self.captures, self.checks, self.promotion_lists, self.imports, self.inheritance.heirs)):
            return "Nothing stands from this upload. If it repeated an earlier one, withdraw that."
        return "Its prices are too old: the files before them have been pruned." if self._is_pruned() else ""

    def _is_pruned(self) -> bool:
        """Price history is written again from the last full capture before it, which must still be there."""
        for capture in self.captures.filter(received_at__lt=replayed_since(self.withdrawal.since)):
            earlier = Capture.objects.filter(**capture.series, holds_from__lt=capture.holds_from)
            if not capture.extract or (earlier.filter(extract="").exists() and not earlier.trusted().filter(full=True)):
                return True
        return False


def may_withdraw(upload: Upload, user: "User") -> bool:
    stores = set(upload.stores.all())
    is_local = stores and not (upload.feed and upload.feed.chain_wide)
    return user.is_head_office or bool(is_local and stores <= set(Store.objects.for_user(user, Access.DESK)))


@transaction.atomic
def withdraw(mistake: Mistake, note: str) -> Withdrawal:
    """It stops counting at once. Its stores are not known to be ready until their findings have been put right."""
    withdrawal, note = mistake.withdrawal, checked_text(note, needed=True)
    jobs.lock(Job.Kind.CHECK_STORE, mistake.store_ids)
    mistake = Mistake(withdrawal, mistake.stores)  # As things stand now that no upload can interleave.
    if obstacle := mistake.obstacle():
        raise NothingToWithdraw(obstacle)
    withdrawal.note = note
    withdrawal.save()
    # Sending it again puts it back, under whatever name it has come since.
    sent_since = Upload.objects.filter(stores__in=bulk.among(mistake.store_ids), finished_at__gte=withdrawal.since)
    Upload.objects.filter(pk__in=sent_since.values("pk")).update(fingerprint=None)

    mistake.inheritance.pass_on()
    _withdraw_checks(mistake.checks, withdrawal)
    if upload := withdrawal.upload:
        upload.withdrawn_at = withdrawal.at
        upload.save(update_fields=["withdrawn_at"])
        _withdraw_captures(mistake)
        if mistake.promotion_lists.exists():
            forget_cycling(mistake.store_ids)
            request_judging(mistake.store_ids, [""])
        if mistake.imports:
            PastPrice.objects.filter(store__in=bulk.among(mistake.store_ids), file__in=mistake.imports).delete()
            jobs.request(Job.Kind.UNDO_IMPORT, [upload.pk])
        if upload.feed:
            repairs.outdate_if_well(upload.feed)
    Unread.objects.filter(Q(store__in=bulk.among(mistake.store_ids)) | Q(store=None)).question_answers()
    refusals.review(mistake.store_ids)
    request_correction(withdrawal, mistake.store_ids)
    return withdrawal


def _withdraw_checks(checks: QuerySet[Check], withdrawal: Withdrawal) -> None:
    """The batches that they took items from answer for those again."""
    gone = bulk.among(checks.values_list("pk", flat=True))
    taken_over = Result.objects.current().filter(store__in=checks.values("store"), superseded_by__in=gone)
    overtaken = set(
        Check.objects.in_force().filter(Q(overtaken_by__in=gone) | Q(pk__in=taken_over.values("batch_check")))
    )
    taken_over.update(replaced_at=withdrawal.at)
    Check.overtaken_by.through.objects.filter(to_check__in=gone).delete()
    for check in overtaken:
        later = Item.objects.filter(batch__in=check.overtaken_by.values("batch"))
        check.superseded_items = check.batch.items.filter(product__in=later.values("product")).count()
        check.state = Check.State.QUEUED
    bulk.update(Check, overtaken, ["superseded_items", "state"])
    Check.objects.filter(pk__in=gone).update(state=Check.State.WITHDRAWN, replaced_at=withdrawal.at)


def _withdraw_captures(mistake: Mistake) -> None:
    withdrawal, captures = mistake.withdrawal, list(mistake.captures)
    mistake.captures.update(withdrawn_at=withdrawal.at, in_history=False)
    tills = (capture.store_id for capture in captures if capture.store_id and capture.surface == Surface.POS)
    ZonePrice.objects.filter(store__in=bulk.among(tills)).delete()
    for capture in captures:
        if not capture.store_id and capture.feed_id:
            # Each store's run sees to its own captures, and none to the chain's.
            appraise_again(Capture.objects.filter(**capture.series, received_at__gte=replayed_since(withdrawal.since)))
            jobs.request(Job.Kind.CHAIN_HISTORY, [capture.feed_id])
        if capture.measures:
            said = {"actor": withdrawal.by, "stored_note": withdrawal.note}
            FeedEvent.objects.create(kind=FeedEvent.Kind.WITHDRAWN, capture=capture, **said, **capture.series)
        alerts.review(capture)
