"""Propose a new mapping when a feed's columns change, and apply it only on approval."""

from copy import copy
from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from batches.captures import extracts
from batches.captures.taken import TakenTime
from batches.domain.watchers.repair import propose_repair
from batches.domain.watchers.snapshot import prices_in
from batches.domain.watchers.terms import Health
from batches.feeds.judging import last_healthy
from batches.intake.contents import Contents
from batches.intake.mapping import save_profile
from batches.intake.submit import Incoming, Submission, submit
from batches.lib import clock
from batches.models import Feed, FeedAlert, FeedEvent, Repair, SourceFile, Store, Upload
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal
from rulebooks.sentences import coded, joined

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

READ_AGAIN_FOR = timedelta(days=14)


class NothingToDecide(Exception):
    pass


def propose(file: SourceFile, stores: list[Store]) -> None:
    """For a file that was refused or is suspect. All stores of a feed break alike, so the first speaks for them."""
    feed = file.upload.feed
    if not feed or not feed.is_surface or feed.repairs.filter(state=Repair.State.PROPOSED).exists():
        return
    healthy = last_healthy({"feed": feed} if feed.chain_wide else {"feed": feed, "store__in": stores})
    if not healthy or file.profile != feed.reading_profile:
        return
    store = healthy.store or stores[0]
    taken = TakenTime.of(file, [store])
    if taken.at < healthy.taken_at:
        return  # The mapping has worked since.
    repair = propose_repair(
        file.source(),
        Role(feed.role),
        file.profile,
        prices_in(extracts.load(healthy.extract)),
        taken.price_day,
        currency_code=store.currency,
        headers=healthy.columns,
        stores=[each.code for each in (store, *stores)] if healthy.store else (),
    )
    if not repair or not _reads(file, repair.profile, stores):
        return
    proposal = repair.to_json()
    with transaction.atomic():
        Feed.objects.select_for_update(no_key=True).get(pk=feed.pk)
        # Declining answers for the rest of that day's files, but not for one that a person then sends.
        midnight = clock.local_moment(clock.local_day(file.upload.received_at, feed.zone), feed.zone)
        since = file.upload.received_at if file.upload.sent_by else midnight
        declined = Q(state=Repair.State.DECLINED, proposal__profile=proposal["profile"], decided_at__gte=since)
        if not feed.repairs.filter(declined | Q(state=Repair.State.PROPOSED)):
            made = Repair.objects.create(feed=feed, file=file, healthy=healthy, proposal=proposal)
            _log(made, FeedEvent.Kind.REPAIR_PROPOSED, None, coded("agreement", **asdict(repair.agreement)))


@transaction.atomic
def approve(repair: Repair, user: "User") -> list[Upload]:
    """The feed keeps its code, history and baseline. Returns the uploads that read its broken files again."""
    feed = _decide(repair, user, Repair.State.APPROVED)
    broken = _broken_files(repair)
    save_profile(feed, Profile.from_settings(repair.proposal["profile"]))
    _log(repair, FeedEvent.Kind.REPAIR_APPROVED, user, coded("read_again", files=len(broken)))
    return [_read_again(file, feed, user) for file in broken] if feed.active else []


@transaction.atomic
def decline(repair: Repair, user: "User") -> None:
    _decide(repair, user, Repair.State.DECLINED)
    _log(repair, FeedEvent.Kind.REPAIR_DECLINED, user, "")


def outdate_if_well(feed: Feed) -> None:
    """Once all of its files read well again, a proposal would break it."""
    proposed = Repair.objects.filter(feed=feed, state=Repair.State.PROPOSED)
    if proposed.exists():
        broken = feed.alerts.filter(closed_at=None).exclude(kind__in=(FeedAlert.Kind.LATE, FeedAlert.Kind.PULL))
        proposed.filter(~Exists(broken)).update(state=Repair.State.OUTDATED, decided_at=clock.now())


def stores_left_behind(repair: Repair) -> int:
    """How many stores send files of their own that the present mapping still reads well."""
    feed = repair.feed
    broken = feed.alerts.filter(closed_at=None, store__isnull=False).exclude(kind=FeedAlert.Kind.LATE)
    others = feed.served_stores().filter(Exists(feed.captures.filter(store=OuterRef("pk"))))
    return others.exclude(uploads=repair.file.upload_id).exclude(pk__in=broken.values("store")).count()


def _reads(file: SourceFile, profile: Profile, stores: list[Store]) -> bool:
    """Good prices are not enough: each row must also reach its store."""
    trial = copy(file)
    trial.profile_settings = profile.to_settings()
    try:
        Contents(file.upload, stores).read(trial)
    except Refusal:
        return False
    return True


def _decide(repair: Repair, user: "User", state: Repair.State) -> Feed:
    if not user.is_head_office:
        raise PermissionDenied("Only head office may decide on a feed's mapping.")
    feed = Feed.objects.select_for_update(no_key=True).get(pk=repair.feed_id)
    if (
        state == Repair.State.APPROVED
        and repair.state == Repair.State.PROPOSED
        and feed.reading_profile != repair.file.profile
    ):
        raise NothingToDecide("The feed's mapping has been changed since this was proposed. Decline it.")
    if not feed.repairs.filter(pk=repair.pk, state=Repair.State.PROPOSED).update(
        state=state, decided_by=user, decided_at=clock.now()
    ):
        raise NothingToDecide("This repair has been decided already, or is outdated.")
    return feed


def _broken_files(repair: Repair) -> list[SourceFile]:
    since = max(repair.healthy.received_at, clock.now() - READ_AGAIN_FOR)
    broken = Q(upload__state=Upload.State.FAILED) | Q(captures__health=Health.SUSPECT)
    files = SourceFile.objects.filter(broken, upload__feed=repair.feed_id, upload__received_at__gte=since, pruned=False)
    return list(files.select_related("upload").distinct().order_by("pk"))


def _read_again(file: SourceFile, feed: Feed, user: "User") -> Upload:
    first, incoming = file.upload, Incoming(Role(feed.role), ContentFile(file.source().data, file.name))
    stores = list(feed.served_stores().filter(uploads=first))
    return submit(
        Submission([incoming], stores, feed, first.taken_at, first.partial, received_at=first.received_at), user
    )[0]


def _log(repair: Repair, kind: FeedEvent.Kind, user: "User | None", note: str) -> None:
    moves = [column for column in repair.proposal["columns"] if column["old"] != column["new"]]
    note = joined(coded("columns_moved", moves=moves), note)
    FeedEvent.objects.create(kind=kind, feed=repair.feed, surface=repair.feed.role, actor=user, stored_note=note)
