from datetime import datetime
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.db.models import Q

from batches.lib import clock
from rulebooks.models import RulebookVersion
from rulebooks.routing import needs_price_decision
from rulebooks.terms import Route, Status
from rulebooks.wording import worded

from .batches import Batch
from .captures import Capture
from .fields import SurfacesField
from .stores import Store
from .uploads import SourceFile, Upload, has_unread_files

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class CheckQuerySet(models.QuerySet["Check"]):
    def of_stores(self, stores: models.QuerySet[Store]) -> Self:
        return self.filter(store__in=stores)

    def for_user(self, user: "User") -> Self:
        return self.of_stores(Store.objects.for_user(user)).as_of_now()

    def as_of_now(self) -> Self:
        """A check counts as queued from when a file comes for its store, and not only once that is read."""
        done = Q(state=Check.State.DONE, replaced_at=None, watched_until__gt=clock.now())
        queued = models.When(done & has_unread_files("store"), models.Value(Check.State.QUEUED))
        return self.annotate(state_now=models.Case(queued, default="state", output_field=models.CharField()))

    def in_force(self) -> Self:
        """One for each batch that a store has been sent, and that is not withdrawn there."""
        return self.filter(replaced_at=None)

    def standing(self) -> Self:
        """Those of them that later batches have not wholly replaced."""
        return self.in_force().exclude(state=Check.State.SUPERSEDED)


class Check(models.Model):
    """One batch in one store under one rulebook version: a view of the store's runs, for that batch's items."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        NOT_DUE = "not_due", "Not yet due"
        WAITING = "waiting", "Waiting for files"
        DONE = "done"
        FAILED = "failed"
        SUPERSEDED = "superseded"
        WITHDRAWN = "withdrawn"

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="checks")
    store = models.ForeignKey(Store, models.PROTECT, related_name="checks")
    rulebook = models.ForeignKey(RulebookVersion, models.PROTECT, related_name="checks")
    # Counted in this store, among batches of the same reference.
    revision = models.PositiveIntegerField(default=1)
    # The record whose own lines the first check uses alone.
    record = models.ForeignKey(SourceFile, models.PROTECT, null=True, related_name="+")
    # Which brought the batch to this store. The same file, sent for another store before, has the same Batch.
    sent_with = models.ForeignKey(Upload, models.PROTECT, null=True, related_name="checks_begun")
    received_at = models.DateTimeField(default=clock.now)
    # A re-check under another version is a new row, which names who asked for it.
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replacement")
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    # By a re-check, or by being withdrawn.
    replaced_at = models.DateTimeField(null=True)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    error = models.TextField(blank=True)
    checked_at = models.DateTimeField(null=True)
    # When its batch is a week old, and its cleared items are final. Null until every item has been judged once.
    watched_until = models.DateTimeField(null=True, db_index=True)
    # An item with no Result is plainly aligned in these captures, unless one of the checks below has taken it over.
    captures = models.ManyToManyField(Capture, related_name="checks")
    overtaken_by = models.ManyToManyField("self", symmetrical=False, related_name="+")
    plain_items = models.PositiveIntegerField(default=0)
    plain_unconfirmed_tags = models.PositiveIntegerField(default=0)
    waiting_for = SurfacesField(blank=True)
    late = SurfacesField(blank=True)

    last_route = models.CharField(max_length=8, choices=Route.choices, default=Route.UNKNOWN.value)
    aligned = models.PositiveIntegerField(default=0)
    authorised = models.PositiveIntegerField(default=0)
    rounded = models.PositiveIntegerField(default=0)
    not_propagated = models.PositiveIntegerField(default=0)
    exceptions = models.PositiveIntegerField(default=0)
    records_to_open = models.PositiveIntegerField(default=0)
    advisories = models.PositiveIntegerField(default=0)
    superseded_items = models.PositiveIntegerField(default=0)
    unconfirmed_tags = models.PositiveIntegerField(default=0)
    cleared_on_unconfirmed_tags = models.PositiveIntegerField(default=0)
    # Retention has removed the results of the items that it cleared.
    pruned = models.BooleanField(default=False)
    # Items that have ever been an exception on each surface.
    shelf_faults = models.PositiveIntegerField(default=0)
    pos_faults = models.PositiveIntegerField(default=0)
    digital_faults = models.PositiveIntegerField(default=0)

    objects = CheckQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["store", "batch"], condition=Q(replaced_at=None), name="one_check_per_store_and_batch"
            )
        ]

    def __str__(self) -> str:
        return f"{self.batch} at {self.store}"

    @property
    def state_now(self) -> str:
        return self.state

    @state_now.setter
    def state_now(self, state: str) -> None:
        """See `as_of_now`. Such an instance is for showing, not for saving."""
        self.state = state

    @property
    def route(self) -> Route:
        """Derived from the state, so that no unfinished or failed check can show an earlier pass."""
        return Route(self.last_route) if self.state == self.State.DONE else Route.UNKNOWN

    @property
    def needs_price_decision(self) -> bool | None:
        return needs_price_decision(self.route)

    @property
    def in_progress(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)

    @property
    def counts(self) -> dict[Status, int]:
        counts = {
            Status.NOT_DETERMINABLE: self.records_to_open,
            Status.AUTHORISED_CHANNEL_PRICE: self.authorised,
            Status.NOT_PROPAGATED: self.not_propagated,
            Status.ROUNDING_DIFFERENCE: self.rounded,
            Status.DIVERGED: self.exceptions - self.not_propagated,
            Status.ALIGNED: self.aligned,
        }
        return counts if self.checked_at else {}

    @property
    def judged(self) -> int:
        return sum(self.counts.values())

    def is_whole(self, now: datetime) -> bool:
        """Whether it still answers for all of its items, and not just for those with a finding."""
        return self.watched_until is None or self.watched_until > now


class StoreRun(models.Model):
    """What the last run over a store's whole range found, beside its findings."""

    store = models.OneToOneField(Store, models.CASCADE, primary_key=True, related_name="run")
    finished_at = models.DateTimeField(null=True)
    # Why the run after it failed, if that did.
    error = models.TextField(blank=True)
    items = models.PositiveIntegerField(default=0)
    compared = models.PositiveIntegerField(default=0)
    offers_unchecked = models.PositiveIntegerField(default=0)
    # Items in no open batch whose difference may end with a file that is still to come.
    waiting = models.PositiveIntegerField(default=0)
    # Coded reasons, for a file whose codes or units are not the store's.
    till_unjoined = models.TextField(blank=True)
    web_unjoined = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"The last check of {self.store}"

    @property
    def unjoined(self) -> list[str]:
        return [worded(reason) for reason in (self.till_unjoined, self.web_unjoined) if reason]


class StoreDay(models.Model):
    """How many items a store's last run of a day compared."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    compared = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "day"], name="one_row_a_day")]

    def __str__(self) -> str:
        return f"{self.store} on {self.day}"
