from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.db.models import Q

from batches.domain.wording import WORDING
from batches.lib import clock
from rulebooks.terms import Surface

from .captures import Capture
from .feeds import Feed, seen_by
from .fields import AppendOnly
from .stores import Store
from .uploads import SourceFile

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class FeedAlertQuerySet(models.QuerySet["FeedAlert"]):
    def for_user(self, user: "User") -> Self:
        return self.filter(seen_by(user))

    def standing(self) -> Self:
        return self.filter(closed_at=None)


class FeedAlert(models.Model):
    """Something wrong with one store's files on a feed. It stays one alert for as long as that lasts."""

    class Kind(models.TextChoices):
        SUSPECT = "suspect", "Suspect file"
        UNREADABLE = "unreadable", "Unreadable file"
        CUT_SHORT = "cut_short", "File cut short"
        LATE = "late", "Late"
        FOLDER = "folder", "Files not taken"
        PULL = "pull", "Pull failed"

    kind = models.CharField(max_length=10, choices=Kind)
    # Null for files sent by hand, and for a folder that is no feed's.
    feed = models.ForeignKey(Feed, models.PROTECT, null=True, related_name="alerts")
    # Null for a chain-wide feed, or an unreadable file whose name fits no store.
    store = models.ForeignKey(Store, models.PROTECT, null=True, related_name="+")
    # Blank for a feed of batches or promotions.
    surface = models.CharField(max_length=8, choices=Surface.choices, blank=True)
    coded_message = models.TextField()
    # The newest that it is about.
    capture = models.ForeignKey(Capture, models.PROTECT, null=True, related_name="+")
    opened_at = models.DateTimeField(default=clock.now)
    closed_at = models.DateTimeField(null=True)

    objects = FeedAlertQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["feed", "store"], condition=Q(closed_at=None), name="standing_feed_alerts")]

    def __str__(self) -> str:
        return self.message

    @property
    def message(self) -> str:
        return WORDING.of(self.coded_message)


class FeedEvent(AppendOnly):
    """The ledger of a feed's health. `actor` is null for the watchers."""

    class Kind(models.TextChoices):
        VERDICT = "verdict"
        LATE = "late"
        ACCEPTED = "accepted", "New normal accepted"
        REPAIR_PROPOSED = "repair_proposed"
        REPAIR_APPROVED = "repair_approved"
        REPAIR_DECLINED = "repair_declined"
        THRESHOLDS = "thresholds", "Thresholds changed"
        WITHDRAWN = "withdrawn", "File withdrawn"

    kind = models.CharField(max_length=16, choices=Kind)
    feed = models.ForeignKey(Feed, models.PROTECT, null=True, related_name="events")
    store = models.ForeignKey(Store, models.PROTECT, null=True, related_name="+")
    surface = models.CharField(max_length=8, choices=Surface.choices, blank=True)
    capture = models.ForeignKey(Capture, models.PROTECT, null=True, related_name="events")
    # As it was first given. A capture's own changes when it is accepted.
    verdict = models.CharField(max_length=12, blank=True)
    # Coded, except for the words of whoever accepted a new normal or withdrew a file.
    stored_note = models.TextField(blank=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def note(self) -> str:
        in_words = self.kind in (self.Kind.ACCEPTED, self.Kind.WITHDRAWN)
        return self.stored_note if in_words else WORDING.of(self.stored_note)


class Repair(models.Model):
    """A new mapping for a feed whose columns were renamed or moved. It does nothing until it is approved."""

    class State(models.TextChoices):
        PROPOSED = "proposed"
        APPROVED = "approved"
        DECLINED = "declined"
        OUTDATED = "outdated"

    feed = models.ForeignKey(Feed, models.PROTECT, related_name="repairs")
    # The first file that needed it, and the capture that it was held against.
    file = models.ForeignKey(SourceFile, models.PROTECT, related_name="+")
    healthy = models.ForeignKey(Capture, models.PROTECT, related_name="+")
    # watchers.repair.ProposedRepair.to_json.
    proposal = models.JSONField()
    state = models.CharField(max_length=8, choices=State, default=State.PROPOSED)
    proposed_at = models.DateTimeField(default=clock.now)
    decided_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["feed"], condition=Q(state="proposed"), name="one_proposal_per_feed")
        ]

    def __str__(self) -> str:
        return f"Repair {self.pk} of {self.feed}"
