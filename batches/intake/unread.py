"""Keep what was not read in mind, until it is read or a person has dealt with it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q

from batches import events
from batches.captures.taken import TakenTime
from batches.feeds import refusals
from batches.findings.actions import checked_text
from batches.lib import bulk, clock
from batches.models import Access, CodeDecision, Event, ReadList, SourceFile, Store, UnknownCode, Unread, Upload
from batches.readers import limits
from batches.readers.roles import SURFACE_ROLES, Role
from pricedesk.accounts.models import User

from .contents import Contents
from .gaps import Gap, references_of


def record_reading(contents: Contents, gaps: Sequence[Gap]) -> None:
    """Once the upload is stored and marked as done."""
    left_out: dict[tuple[SourceFile, Role, str], set[str]] = defaultdict(set)
    for gap in gaps:
        for reference in gap.references:
            left_out[gap.file, gap.role, reference] |= gap.rows
    lists = _lists_in(contents)
    for key in {*lists, *(key for key, rows in left_out.items() if rows)}:
        file, role, reference = key
        full = key in lists and not (file.role == Role.PROMOTIONS and contents.upload.partial)
        said = {"role": role, "reference": reference, "full": full, "left_out": sorted(left_out[key])}
        read = ReadList.objects.create(file=file, taken_at=_taken_at(file, role, contents.stores), **said)
        read.stores.add(*lists.get(key, ()))
    _record(contents.upload, gaps)


def record_refusal(upload: Upload, gaps: Iterable[Gap]) -> None:
    """Once the upload is marked as failed."""
    refusals.log(upload)
    stores = upload.stores.values_list("pk", flat=True)[:2]
    events.record(Event.Type.UPLOAD_FAILED, stores[0] if len(stores) == 1 else None, upload=upload.pk)
    _record(upload, gaps)


@transaction.atomic
def dismiss(upload: Upload, user: User, note: str = "") -> None:
    """Say that what it left unread is dealt with. The same rows in later files are then dealt with too."""
    if not may_dismiss(upload, user):
        raise PermissionDenied("Dismissing an upload takes the desk role in each of its stores.")
    unread = Q(state=Upload.State.FAILED) | Q(files__unread__isnull=False)
    waiting = Upload.objects.filter(unread, pk=upload.pk, dismissed_at=None)
    waiting.update(dismissed_at=clock.now(), dismissed_by=user, dismissal_note=checked_text(note))
    refusals.review(upload.stores.values_list("pk", flat=True))


def may_dismiss(upload: Upload, user: User) -> bool:
    stores = upload.stores.all()
    others = stores.exclude(pk__in=Store.objects.for_user(user, Access.DESK))
    return user.is_head_office or (stores.exists() and not others.exists())


@transaction.atomic
def decide(codes: Iterable[UnknownCode], user: User, note: str, *, foreign: bool) -> None:
    """Say that they are none of ours, so that their rows hold no store back. Or take that back."""
    if not user.is_head_office:
        raise PermissionDenied("Only head office may say whether a code is one of ours.")
    note = checked_text(note, needed=True)
    for code in codes:
        if UnknownCode.objects.filter(pk=code.pk, foreign=not foreign).update(foreign=foreign):
            CodeDecision.objects.create(code=code, foreign=foreign, note=note, by=user)
    Unread.objects.filter(kind__in=(Unread.Kind.STRAY, Unread.Kind.STRAY_ROWS)).question_answers()
    refusals.review()


def _lists_in(contents: Contents) -> dict[tuple[SourceFile, Role, str], set[Store]]:
    """By file, role and reference: the stores that had rows."""
    lists: dict[tuple[SourceFile, Role, str], set[Store]] = defaultdict(set)
    for file in contents.upload.files.exclude(role__in=(Role.BATCH, Role.RECORD, *SURFACE_ROLES)):
        lists[file, Role(file.role), ""].update(() if file in contents.bundles else contents.stores)
    for batch in contents.batches:
        if batch.file:
            for reference in references_of(batch, contents.tables.get(batch.file)):
                for role in (Role.BATCH, Role.PROMOTIONS) if batch.file.role == Role.RECORD else (Role.BATCH,):
                    lists[batch.file, role, reference].update(batch.stores)
    return lists


def _record(upload: Upload, gaps: Iterable[Gap]) -> None:
    unread = {}
    for gap in gaps:
        gap.file.unknown_codes.add(*_unknown_codes(gap.unknown_codes))
        taken_at = _taken_at(gap.file, gap.role, gap.stores)
        for reference in gap.references:
            for store in _still_held(gap, reference) if gap.stores else [None]:
                unread[gap.kind, gap.file.pk, gap.role, reference, store] = taken_at
    names = ("kind", "file_id", "role", "reference", "store_id", "taken_at")
    bulk.insert(Unread, (dict(zip(names, (*key, at), strict=True)) for key, at in unread.items()))
    # Under a wrong name, the same bytes held other stores back too.
    twins = Unread.objects.filter(answered=False, file__sha256__in=upload.files.values("sha256")).exclude(store=None)
    stores = {*upload.stores.values_list("pk", flat=True), *twins.values_list("store", flat=True)}
    Unread.objects.filter(Q(store__in=bulk.among(stores)) | Q(store=None)).set_answered_aside()
    refusals.review(stores)


def _still_held(gap: Gap, reference: str) -> Sequence[int | None]:
    """Not the stores for which a person has dealt with these very rows before, or each night's file would undo that."""
    stores = {store.pk for store in gap.stores}
    if not gap.rows:
        return list(stores)
    dealt_with = ReadList.objects.filter(
        role=gap.role, reference=reference, file__upload__dismissed_at__isnull=False, file__upload__withdrawn_at=None
    )
    sent_to = Upload.stores.through.objects.filter(store__in=bulk.among(stores))
    known: dict[int, set[str]] = defaultdict(set)
    for upload, rows in dealt_with.values_list("file__upload", "left_out"):
        if same := gap.rows.intersection(rows):
            for store in sent_to.filter(upload=upload).values_list("store", flat=True):
                known[store] |= same
    return [store for store in stores if known[store] != gap.rows]


def _unknown_codes(codes: Iterable[str]) -> list[UnknownCode]:
    """A code is the same in any case, and keeps its first spelling."""
    if not (spelled := {code[: limits.CODE_CHARACTERS].casefold(): code[: limits.CODE_CHARACTERS] for code in codes}):
        return []
    known = {code.casefold(): code for code in UnknownCode.objects.values_list("code", flat=True)}
    codes = sorted(known.get(folded, code) for folded, code in spelled.items())
    UnknownCode.objects.bulk_create((UnknownCode(code=code) for code in codes), ignore_conflicts=True)
    return list(UnknownCode.objects.filter(code__in=bulk.among(codes)))


def _taken_at(file: SourceFile, role: Role, stores: Sequence[Store]) -> datetime | None:
    """The times by which files of its role are put in order. Batches go by arrival unless both have a time."""
    if not stores or role not in (Role.BATCH, Role.PROMOTIONS, *SURFACE_ROLES):
        return None
    taken = TakenTime.of(file, stores)
    return taken.at if taken.exact or role is not Role.BATCH else None
