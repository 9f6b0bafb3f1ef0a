from typing import TYPE_CHECKING, Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Q

from batches.lib import clock
from rulebooks.gates import Facts, Verdict
from rulebooks.models import RulebookVersion
from rulebooks.promotions import Offer
from rulebooks.routing import needs_price_decision
from rulebooks.terms import READING_MARKS, Flag, Propagation, Route, Scope, Status, Surface

from .batches import Batch, Item
from .captures import Capture, Observation
from .fields import FlagsField, MoneyField, SurfacesField, busy_key
from .stores import Store
from .uploads import SourceFile, has_unread_files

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

    def standing(self) -> Self:
        """Those that no re-check under another rulebook, and no later batch, has wholly replaced."""
        return self.filter(replaced_at=None).exclude(state=Check.State.SUPERSEDED)


class Check(models.Model):
    """One batch in one store under one rulebook version. It runs again as newer captures arrive."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        NOT_DUE = "not_due", "Not yet due"
        WAITING = "waiting", "Waiting for files"
        DONE = "done"
        FAILED = "failed"
        SUPERSEDED = "superseded"

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="checks")
    store = models.ForeignKey(Store, models.PROTECT, related_name="checks")
    rulebook = models.ForeignKey(RulebookVersion, models.PROTECT, related_name="checks")
    # Counted in this store, among batches of the same reference.
    revision = models.PositiveIntegerField(default=1)
    # The record whose own lines the first check uses alone.
    record = models.ForeignKey(SourceFile, models.PROTECT, null=True, related_name="+")
    received_at = models.DateTimeField(default=clock.now)
    # A re-check under another version is a new row, which names who asked for it.
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replacement")
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    replaced_at = models.DateTimeField(null=True)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    error = models.TextField(blank=True)
    checked_at = models.DateTimeField(null=True)
    # Null until every item has been judged once.
    watched_until = models.DateTimeField(null=True, db_index=True)
    captures = models.ManyToManyField(Capture, related_name="checks")
    waiting_for = SurfacesField(blank=True)
    late = SurfacesField(blank=True)

    # The same for as long as its results need no change.
    results_digest = models.CharField(max_length=32, blank=True)
    last_route = models.CharField(max_length=8, choices=Route.choices, default=Route.UNKNOWN.value)
    counts = models.JSONField(default=dict)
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
    def judged(self) -> int:
        return sum(self.counts.values())


class ResultQuerySet(models.QuerySet["Result"]):
    def ever(self, **lookups: Any) -> Self:
        """Current and replaced alike. Asked in two halves, since each has an index of its own."""
        return self.filter(Q(replaced_at=None, **lookups) | Q(replaced_at__isnull=False, **lookups))


class Result(models.Model):
    """One item's verdict in one check. A change adds a row and marks the last as replaced.

    A plainly aligned item usually has none: see AlignedBlock.
    """

    class Stage(models.TextChoices):
        JUDGED = "judged"
        # Stored only where an overcharge is already known.
        WAITING = "waiting"
        SUPERSEDED = "superseded"
        WITHDRAWN = "withdrawn"

    batch_check = busy_key(Check, "results")
    item = busy_key(Item, "results")
    created_at = models.DateTimeField()
    replaced_at = models.DateTimeField(null=True)

    stage = models.CharField(max_length=10, choices=Stage)
    superseded_by = busy_key(Check, null=True)
    status = models.CharField(max_length=24, choices=Status.choices, blank=True)
    reason = models.TextField()
    compared = SurfacesField()
    shelf_price = MoneyField(null=True)
    pos_price = MoneyField(null=True)
    digital_price = MoneyField(null=True)
    shelf_confirmed_on = models.DateField(null=True)
    pos_activated_on = models.DateField(null=True)
    digital_published_on = models.DateField(null=True)
    observation = busy_key(Observation, null=True)
    promotion_scope = models.CharField(max_length=8, choices=Scope.choices, default=Scope.NONE.value)
    promotion_price = MoneyField(null=True)
    worst_gap_minor = models.BigIntegerField(null=True)
    overcharge_minor = models.BigIntegerField(null=True)
    surfaces_at_issue = SurfacesField()
    propagation = models.CharField(max_length=8, choices=Propagation.choices, blank=True)
    advisory = models.BooleanField(default=False)
    flags = FlagsField()
    # The same for the same verdict on the same prices.
    fingerprint = models.BigIntegerField()

    # Where each price was printed. There is no line where the capture lacks the item.
    shelf_capture = busy_key(Capture, null=True)
    pos_capture = busy_key(Capture, null=True)
    digital_capture = busy_key(Capture, null=True)
    shelf_line = models.IntegerField(null=True)
    pos_line = models.IntegerField(null=True)
    digital_line = models.IntegerField(null=True)
    shelf_printed = models.TextField(blank=True)
    pos_printed = models.TextField(blank=True)
    digital_printed = models.TextField(blank=True)
    # What few results have. Under a surface, its conflicting rows: [[line, text as printed], ...].
    # Under "in_force" and "ended": [[price, scope], ...]. Under "promotions": their ids.
    # Under "suspect": the surfaces whose capture was.
    evidence = models.JSONField(default=dict, editable=False)

    objects = ResultQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["batch_check", "item"], condition=Q(replaced_at=None), name="one_current_result_per_item"
            )
        ]
        # With the constraint this covers every row, while each new one costs a single index entry.
        indexes = [
            models.Index(fields=["batch_check"], condition=models.Q(stage="waiting"), name="waiting_results"),
            models.Index(
                fields=["batch_check", "item"], condition=Q(replaced_at__isnull=False), name="replaced_results"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.item}: {self.status or self.stage}"

    @classmethod
    def fields_for(cls, verdict: Verdict) -> dict[str, Any]:
        named = ("status", "reason", "worst_gap_minor", "overcharge_minor", "surfaces_at_issue", "advisory", "flags")
        return {name: getattr(verdict, name) for name in named} | {
            "stage": cls.Stage.JUDGED,
            "promotion_scope": verdict.promotion.scope if verdict.promotion else Scope.NONE,
            "promotion_price": verdict.promotion.price if verdict.promotion else None,
            "propagation": verdict.propagation or "",
        }

    @property
    def facts(self) -> Facts:
        """What the gates were given, so that another rulebook can be tried on the same."""
        in_force, ended = (
            tuple(Offer(price, Scope(scope)) for price, scope in self.evidence.get(name, ()))
            for name in ("in_force", "ended")
        )
        prices = self.item.previous_price, self.item.batch_price, self.shelf_price, self.pos_price, self.digital_price
        tag_confirmed, conflicting = Flag.TAG_UNCONFIRMED not in self.flags, Flag.CONFLICTING_ROWS in self.flags
        marks = tuple(flag for flag in self.flags if flag in READING_MARKS)
        suspect = tuple(map(Surface, self.evidence.get("suspect", ())))
        return Facts(*prices, self.compared, tag_confirmed, conflicting, in_force, ended, marks, suspect)
