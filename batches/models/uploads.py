from datetime import date, datetime, time
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models

from batches.domain.wording import WORDING
from batches.lib import clock, storage
from batches.readers import limits
from batches.readers.profiles import Profile
from batches.readers.records.record import Reader
from batches.readers.roles import Role
from batches.readers.source import Source

from .feeds import Feed
from .jobs import alive_since
from .stores import Store

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class UploadQuerySet(models.QuerySet["Upload"]):
    def for_user(self, user: "User") -> Self:
        """An upload's messages can speak of any of its stores, so seeing it takes all of them."""
        return self.all() if user.is_head_office else self.only_for(Store.objects.for_user(user))

    def only_for(self, stores: models.QuerySet[Store]) -> Self:
        sent_to = Upload.stores.through.objects
        own = self.filter(pk__in=sent_to.filter(store__in=stores).values("upload"))
        return own.exclude(pk__in=sent_to.exclude(store__in=stores).values("upload"))


class Upload(models.Model):
    """Files that came in together. They are stored whole or not at all."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        UNCONFIRMED = "unconfirmed", "Awaits confirmation"
        DONE = "done"
        FAILED = "failed"

    state = models.CharField(max_length=12, choices=State, default=State.QUEUED, db_index=True)
    error = models.TextField(blank=True)
    # How far a long reading has come, in words.
    progress = models.CharField(max_length=400, blank=True)
    # What was stored, a code with its figures for each thing.
    outcome = models.JSONField(default=list)
    # The same for the same files sent again. Cleared on failure, so that they can be.
    fingerprint = models.CharField(max_length=64, null=True, unique=True)  # noqa: DJ001
    stores = models.ManyToManyField(Store, related_name="uploads")
    feed = models.ForeignKey(Feed, models.PROTECT, null=True, related_name="uploads")
    # The upload of the archive that it came in.
    part_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="parts")
    sent_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    received_at = models.DateTimeField(default=clock.now)
    finished_at = models.DateTimeField(null=True)
    # What it left unread has been dealt with.
    dismissed_at = models.DateTimeField(null=True)
    dismissed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    dismissal_note = models.TextField(blank=True)
    withdrawn_at = models.DateTimeField(null=True)

    taken_at = models.DateTimeField(null=True)
    partial = models.BooleanField(default=False)
    reader = models.CharField(max_length=5, choices=Reader.choices, default=Reader.PLAIN.value)
    batch_ref = models.CharField(max_length=limits.CODE_CHARACTERS, blank=True)
    effective_on = models.DateField(null=True)
    effective_time = models.CharField(max_length=32, blank=True)
    # The checks that these files began or set going again.
    checks = models.ManyToManyField("batches.Check", related_name="uploads")

    objects = UploadQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Upload {self.pk}"

    @property
    def outcome_sentences(self) -> list[str]:
        """Release 0.1.0 stored the sentences themselves."""
        return [each if isinstance(each, str) else WORDING.sentence(**each) for each in self.outcome]

    @property
    def effective_moment(self) -> date | datetime | None:
        if self.effective_on and self.effective_time:
            return datetime.combine(self.effective_on, time.fromisoformat(self.effective_time))
        return self.effective_on

    @property
    def finished(self) -> bool:
        return self.state in (self.State.DONE, self.State.FAILED)

    @property
    def in_progress(self) -> bool:
        """Whether it waits for a worker, not for a person."""
        return self.state in (self.State.QUEUED, self.State.RUNNING)


class PendingFileQuerySet(models.QuerySet["PendingFile"]):
    def current(self) -> Self:
        return self.filter(seen_at__gte=alive_since())


class PendingFile(models.Model):
    """A file for this store is in a feed's watched folder, and becomes an upload once it has stood still."""

    feed = models.ForeignKey(Feed, models.CASCADE, related_name="pending_files")
    store = models.ForeignKey(Store, models.CASCADE, related_name="+")
    seen_at = models.DateTimeField()

    objects = PendingFileQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["feed", "store"], name="one_pending_file_per_feed_and_store")]

    def __str__(self) -> str:
        return f"A file of {self.feed} for {self.store}"


def has_unread_files(store_field: str) -> models.Q:
    """Files that will be read in a moment, which a model's records need not be."""
    sent = Upload.stores.through.objects.filter(
        upload__state__in=(Upload.State.QUEUED, Upload.State.RUNNING), upload__reader=Reader.PLAIN
    )
    lookup = f"{store_field}__in"
    return models.Q((lookup, sent.values("store"))) | models.Q((lookup, PendingFile.objects.current().values("store")))


class SourceFile(models.Model):
    """A file's original bytes, with the profile that they were read by."""

    FOLDER = "originals"

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    role = models.CharField(max_length=12, choices=Role.choices)
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64, db_index=True)
    size = models.BigIntegerField()
    profile_settings = models.JSONField(default=dict)
    # Retention has removed its bytes and its problems, or they could not be taken in.
    pruned = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def profile(self) -> Profile:
        return Profile.from_settings(self.profile_settings)

    def starts_with(self, marks: tuple[bytes, ...]) -> bool:
        with storage.opened(self.FOLDER, self.sha256) as content:
            return bool(content.read(max(map(len, marks))).startswith(marks))

    def source(self) -> Source:
        return Source(self.name, storage.fetch(self.FOLDER, self.sha256))


class FileProblem(models.Model):
    file = models.ForeignKey(SourceFile, models.CASCADE, related_name="problems")
    # Whose rows it is about, or "" for every store that the file serves.
    store_code = models.CharField(max_length=limits.CODE_CHARACTERS, blank=True)
    line = models.PositiveIntegerField(null=True)
    message = models.TextField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.message
