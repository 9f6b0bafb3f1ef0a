"""Accept files and queue them. The pages, the API, the command and the watched folder all come through here."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import combinations
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import IntegrityError, OperationalError, transaction
from django.db.models import QuerySet

from batches import jobs
from batches.captures.routing import StoreIndex, store_code_in, zone_of
from batches.captures.taken import CLOCK_SKEW
from batches.intake.llm.config import NotConfigured, configured
from batches.lib import clock, storage
from batches.lib.bulk import among
from batches.models import Access, Feed, Job, SavedProfile, SourceFile, Store, Upload
from batches.readers import limits
from batches.readers.presets import PRESETS
from batches.readers.profiles import Profile
from batches.readers.records.record import Reader
from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.source import Refusal
from rulebooks.terms import Surface

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

SENT_BEFORE = "These very files were sent before, so nothing has changed. If they are a new export, state its time."
HEAD_OFFICE_ROLES = (Role.CATALOGUE, Role.STORES)
_YEARS = range(1970, 2200)


class NotAccepted(Exception):
    """The files were not taken in. The message says why, and what to do."""


class CannotStore(NotAccepted):
    """The fault is the server's, and the same files may be sent again later."""


@dataclass(frozen=True)
class Incoming:
    role: Role
    content: File
    # None takes the feed's profile, or else detection.
    profile: Profile | None = None

    @property
    def name(self) -> str:
        return plain_name(self.content.name or "")


def plain_name(path: str) -> str:
    name = PureWindowsPath(path).name.encode(errors="replace").decode()
    return re.sub(r"[\x00-\x1f\x7f]", " ", name)[-255:] or "unnamed"


@dataclass(frozen=True)
class Submission:
    files: Sequence[Incoming]
    # With a feed, none means all that it serves and the sender may work.
    stores: Sequence[Store] = field(default_factory=list)
    feed: Feed | None = None
    taken_at: datetime | None = None
    partial: bool = False
    batch_ref: str = ""
    # A day, or a moment: naive for each store's local time.
    effective_on: date | datetime | None = None
    # None takes the feed's, or else plain code.
    reader: Reader | None = None
    # For files that are read again: when they first came.
    received_at: datetime | None = None

    @property
    def chosen_reader(self) -> Reader:
        return self.reader or Reader(self.feed.reader if self.feed else Reader.PLAIN)


def submit(submission: Submission, user: "User | None") -> tuple[Upload, bool]:
    """Return the upload, and whether it is new. `user` is None for whoever has the server's own shell or folder."""
    _check_files(submission, user)
    stores = _stores(submission, user)
    files = [_kept(incoming, submission.feed) for incoming in submission.files]
    if not submission.feed:
        _check_none_stands_for_another_surface(files, stores)
    fingerprint, effective = _fingerprint(submission, stores, files), submission.effective_on
    try:
        with transaction.atomic():
            _forget_if_followed(fingerprint)
            upload = Upload.objects.create(
                fingerprint=fingerprint,
                feed=submission.feed,
                sent_by=user,
                received_at=submission.received_at or clock.now(),
                taken_at=submission.taken_at,
                partial=submission.partial or bool(submission.feed and submission.feed.partial),
                batch_ref=submission.batch_ref,
                effective_on=effective.date() if isinstance(effective, datetime) else effective,
                effective_time=effective.timetz().isoformat() if isinstance(effective, datetime) else "",
                reader=submission.chosen_reader,
            )
            upload.stores.add(*stores)
            upload.files.add(*files, bulk=False)
            alone = len(stores) == 1 and upload.reader == Reader.PLAIN
            jobs.request_first(Job.Kind.READ_UPLOAD, upload.pk, lane=stores[0].pk if alone else None)
    except IntegrityError:
        return Upload.objects.get(fingerprint=fingerprint), False
    except OperationalError as error:
        if storage.is_disk_full(error):
            raise CannotStore("The database's disk is full or cannot be written. Nothing was taken in.") from error
        raise
    return upload, True


def profile_named(name: str) -> Profile:
    if saved := SavedProfile.objects.filter(name=name).first():
        return saved.profile
    if name in PRESETS:
        return Profile(preset=name)
    raise NotAccepted(f'There is no profile "{name}". Use a saved profile, or one of {", ".join(PRESETS)}.')


def _check_files(submission: Submission, user: "User | None") -> None:
    roles, feed = [incoming.role for incoming in submission.files], submission.feed
    if not roles:
        raise NotAccepted("No file was given. Choose a batch record, or at least one table.")
    if len(roles) > 1 and {Role.RECORD, Role.STORES} & set(roles):
        raise NotAccepted("A batch record or a list of stores must be sent alone.")
    if feed and (roles != [feed.role] or not feed.active):
        raise NotAccepted(f'The feed "{feed.code}" ' + ("takes one file at a time." if feed.active else "is inactive."))
    if user and not user.is_head_office and (set(roles) & set(HEAD_OFFICE_ROLES) or (feed and feed.chain_wide)):
        raise PermissionDenied("Only head office may send the catalogue, the list of stores or a chain-wide file.")
    if submission.chosen_reader is Reader.LLM:
        _check_llm_reader(roles)
    if len(submission.batch_ref) > limits.CODE_CHARACTERS:
        raise NotAccepted(f"A batch reference has at most {limits.CODE_CHARACTERS} characters.")
    if submission.effective_on and submission.effective_on.year not in _YEARS:
        raise NotAccepted(f"The effective day is in the year {submission.effective_on.year}. Check how it is written.")
    if submission.taken_at and submission.taken_at > clock.now() + CLOCK_SKEW:
        raise NotAccepted("The time that the files were taken is in the future. Check it and its time zone.")
    for incoming in submission.files:
        try:
            limits.check_size(incoming.name, incoming.content.size)
        except Refusal as refusal:
            raise NotAccepted(str(refusal)) from None
    _check_no_file_is_chosen_twice(submission.files)


def _check_no_file_is_chosen_twice(files: Sequence[Incoming]) -> None:
    """Bytes alone do not tell: two systems that agree may write the same, and two profiles may read two columns."""
    for one, other in combinations([file for file in files if file.role in SURFACE_ROLES], 2):
        read_alike = (one.name, one.profile or Profile()) == (other.name, other.profile or Profile())
        if read_alike and b"".join(one.content.chunks()) == b"".join(other.content.chunks()):
            raise NotAccepted(
                f"{one.name} was chosen for two places, and would only be compared with itself. "
                "Choose each system's own file. If these are two files, rename one."
            )


def _check_none_stands_for_another_surface(files: Sequence[SourceFile], stores: Sequence[Store]) -> None:
    others = SourceFile.objects.filter(
        role__in=set(SURFACE_ROLES) - {file.role for file in files},
        upload__stores__in=among(store.pk for store in stores),
        upload__withdrawn_at=None,
    ).exclude(upload__state=Upload.State.FAILED)
    for file in (file for file in files if file.role in SURFACE_ROLES):
        twins = others.filter(sha256=file.sha256, name=file.name)
        if twin := next((each for each in twins if each.profile == file.profile), None):
            raise NotAccepted(
                f"{file.name} was sent as the {Surface(twin.role).label} file in upload {twin.upload_id}, and would "
                "be compared with itself. If that was the mistake, withdraw it. If these are two files, rename one."
            )


def _check_llm_reader(roles: list[Role]) -> None:
    if roles != [Role.RECORD]:
        raise NotAccepted("A model reads only batch records. Send tables with the plain reader.")
    try:
        configured()
    except NotConfigured as error:
        raise NotAccepted(str(error)) from None


def _stores(submission: Submission, user: "User | None") -> list[Store]:
    allowed = Store.objects.for_user(user, Access.DESK) if user else Store.objects.all()
    stores, feed = list(submission.stores), submission.feed
    if stores and allowed.filter(pk__in=among(store.pk for store in stores)).count() < len(set(stores)):
        raise PermissionDenied("Sending files takes the desk role in each store that they are for.")
    if all(incoming.role in HEAD_OFFICE_ROLES for incoming in submission.files):
        return stores
    if feed:
        stores = _of_feed(feed, submission.files[0].name, stores, allowed)
    if inactive := [store.code for store in stores if not store.active]:
        raise NotAccepted(f"Store {inactive[0]} is inactive, and takes no files. Head office can make it active again.")
    if not stores:
        raise NotAccepted("The files are for no store. Choose at least one.")
    return stores


def _of_feed(feed: Feed, name: str, chosen: list[Store], allowed: QuerySet[Store]) -> list[Store]:
    """Inactive stores are among them only where the file is meant for those."""
    code, reach = store_code_in(name, feed), feed.named_stores() & allowed
    # A night brings a file for each store, so none should load all the others.
    if code and not chosen and (exactly := list(reach.filter(code=code))):
        return exactly
    stores = list(reach)
    if strangers := [store.code for store in chosen if store not in stores]:
        raise NotAccepted(f'The feed "{feed.code}" does not serve {", ".join(strangers[:5])}.')
    # A name that fits no store is refused by the worker, where the rejection is kept for people to see.
    if code and (named := StoreIndex(chosen or stores).get(code)):
        return [named]
    if chosen and not feed.chain_wide:
        return chosen
    return [store for store in stores if store.active] or stores


def _kept(incoming: Incoming, feed: Feed | None) -> SourceFile:
    profile = incoming.profile or (feed.reading_profile if feed else Profile())
    try:
        sha256 = storage.keep(SourceFile.FOLDER, incoming.content)
    except OSError as error:
        raise CannotStore(
            f"{incoming.name}: The server could not store the file ({error.strerror}). Nothing was taken in."
        ) from error
    return SourceFile(
        role=incoming.role,
        name=incoming.name,
        sha256=sha256,
        size=incoming.content.size,
        profile_settings=profile.to_settings(),
    )


def _forget_if_followed(fingerprint: str | None) -> None:
    """After other files of their kind, the same files are news again, unless they state the same time."""
    if fingerprint and (earlier := Upload.objects.filter(fingerprint=fingerprint, taken_at=None).first()):
        roles = set(earlier.files.values_list("role", flat=True))
        later = Upload.objects.filter(pk__gt=earlier.pk, stores__in=earlier.stores.all())
        # A record holds a batch and every surface.
        if (later if Role.RECORD in roles else later.filter(files__role__in={*roles, Role.RECORD})).exists():
            Upload.objects.filter(pk=earlier.pk).update(fingerprint=None)


def _fingerprint(submission: Submission, stores: list[Store], files: list[SourceFile]) -> str | None:
    """Stops the same files being read twice. Reading finds any subtler repeat, and stores nothing for it."""
    if any(file.role in HEAD_OFFICE_ROLES for file in files):
        return None  # Loading these again is how an edit is undone.
    parts = [
        [(file.role, file.name, file.sha256, file.profile_settings) for file in files],
        sorted(store.pk for store in stores),
        submission.feed and submission.feed.pk,
        submission.taken_at.timestamp()
        if submission.taken_at
        else clock.local_day(submission.received_at or clock.now(), zone_of(stores)),
        (submission.partial, submission.batch_ref, submission.effective_on, submission.chosen_reader),
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
