from datetime import timedelta
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Q

from batches.domain.lifecycle import CLAIMED, UNSETTLED, State
from batches.lib import clock
from rulebooks.terms import Status
from rulebooks.wording import worded

from .batches import Batch
from .catalogue import Product
from .fields import AppendOnly, SurfacesField
from .incidents import Incident
from .results import Result
from .stores import Store

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

# Not a list of states: SQLite uses a partial index only for a condition with no parameters.
_LIVE = Q(closed_at=None)
REPEATS_WITHIN = timedelta(days=30)


def _affecting(stores: "models.QuerySet[Store] | list[int]") -> Q:
    affected = AffectedStore.objects.filter(Q(ended_at=None) | Q(finding__closed_at__isnull=False), store__in=stores)
    return Q(store=None, pk__in=affected.values("finding"))


class FindingQuerySet(models.QuerySet["Finding"]):
    def of_stores(self, stores: "models.QuerySet[Store] | list[Store]") -> Self:
        """Their own findings, and the chain-wide ones that affect them or did so to the end."""
        # Beside an OR, a subquery would keep PostgreSQL from using the index by store.
        ids = [store.pk for store in stores] if isinstance(stores, list) else list(stores.values_list("pk", flat=True))
        return self.of_store_ids(ids)

    def of_store_ids(self, ids: list[int]) -> Self:
        return self.filter(Q(store__in=ids) | _affecting(ids))

    def chain_wide_in(self, stores: "models.QuerySet[Store] | list[int]") -> Self:
        return self.filter(_affecting(stores))

    def for_user(self, user: "User") -> Self:
        return self.all() if user.is_head_office else self.of_stores(Store.objects.for_user(user))

    def live(self) -> Self:
        return self.filter(_LIVE)

    def unsettled(self) -> Self:
        """Open, or claimed and not yet confirmed."""
        return self.filter(_LIVE, state__in=sorted(UNSETTLED))

    def worst_first(self) -> Self:
        return self.order_by("-overcharge_minor", "-gap_minor", "opened_at", "pk")

    def scored(self) -> Self:
        """The wrong prices that a scorecard counts: a store's own, and no price that is only missing."""
        return self.filter(store__isnull=False, void=False).exclude(kind=Finding.Kind.RECORD)

    def as_rows_of(self, store: Store) -> Self:
        """Less the chain-wide findings of items that the store has one of its own for, which share that one's row."""
        return self.exclude(store=None, closed_at=None, product__in=self.filter(_LIVE, store=store).values("product"))


class Finding(models.Model):
    """A row of the queue. It outlives checks and batches. `store` is null for a fault on a chain-wide feed."""

    class Kind(models.TextChoices):
        EXCEPTION = "exception"
        RECORD = "record_to_open", "Record to open"
        ADVISORY = "advisory"

    class Direction(models.TextChoices):
        OVER = "over", "Overcharge"
        UNDER = "under", "Undercharge"

    store = models.ForeignKey(Store, models.PROTECT, null=True, related_name="findings", db_index=False)
    product = models.ForeignKey(Product, models.PROTECT, related_name="findings")
    # The batch that gives the item its expected price, if one does.
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="findings")
    # The newest verdict. A chain-wide finding has one for each store instead: see AffectedStore.
    result = models.ForeignKey(Result, models.PROTECT, null=True, related_name="+")
    incident = models.ForeignKey(Incident, models.PROTECT, null=True, related_name="findings")

    # The fault as it was last seen, which stays while a fix awaits proof.
    kind = models.CharField("list", max_length=14, choices=Kind)
    status = models.CharField(max_length=24, choices=Status.choices)
    surfaces = SurfacesField(blank=True)
    gap_minor = models.BigIntegerField(default=0)
    overcharging = models.BooleanField(default=False)
    overcharge_minor = models.BigIntegerField(default=0)
    # It stays after a fix, and once the till has been the dearer it stays that. Blank where tag and till agreed.
    direction = models.CharField(max_length=5, choices=Direction, blank=True)
    # The same item was verified as fixed a short while before.
    is_repeat = models.BooleanField(default=False)
    # The till or the web shop charges more than a promotion in force.
    above_promotion = models.BooleanField(default=False)
    # lifecycle.Memory.
    memory = models.JSONField(default=dict, editable=False)
    # The newest prices are right, but are not proof of a fix.
    looks_right = models.BooleanField(default=False)
    # Why newer data has neither verified nor reopened it.
    coded_awaiting = models.TextField(blank=True)

    state = models.CharField(max_length=16, choices=State.choices, default=State.OPEN.value)
    # Counts changes of state, owner and fault, so that the second of two people acting on one row can be told.
    version = models.PositiveIntegerField(default=1)
    times_reopened = models.PositiveIntegerField(default=0)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    opened_at = models.DateTimeField()
    # In the store's time zone.
    opened_on = models.DateField(null=True)
    due_at = models.DateTimeField()
    claimed_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    updated_at = models.DateTimeField(db_index=True)

    # Only something that has been withdrawn made it a finding.
    void = models.BooleanField(default=False)

    objects = FindingQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "product"], condition=_LIVE, name="one_live_finding_per_store"),
            models.UniqueConstraint(
                fields=["product"], condition=_LIVE & Q(store=None), name="one_live_finding_per_chain"
            ),
        ]
        indexes = [
            models.Index(fields=["store", "id"], name="findings_of_a_store"),
            models.Index(fields=["id"], condition=_LIVE, name="live_findings"),
            # Incidents, lists and batches are counted from these alone. SQLite needs `closed_at` in them for that.
            models.Index(
                fields=["incident", "store", "state", "overcharging", "overcharge_minor", "kind", "closed_at"],
                condition=_LIVE & Q(incident__isnull=False),
                name="live_findings_by_incident",
            ),
            models.Index(
                fields=["product", "state", "kind", "incident", "closed_at"],
                condition=_LIVE,
                name="live_findings_by_item",
            ),
            models.Index(
                fields=["batch", "state", "store", "closed_at"], condition=_LIVE, name="live_findings_by_batch"
            ),
            models.Index(
                fields=["-overcharge_minor", "-gap_minor", "opened_at", "id"], condition=_LIVE, name="largest_first"
            ),
            models.Index(fields=["opened_on", "store"], name="findings_by_day"),
        ]

    def __str__(self) -> str:
        return f"Finding {self.pk}"

    @property
    def awaiting(self) -> str:
        return worded(self.coded_awaiting)

    @property
    def unsettled(self) -> bool:
        return self.state in UNSETTLED

    @property
    def is_scored(self) -> bool:
        return bool(self.store_id) and not self.void and self.kind != self.Kind.RECORD

    @property
    def claimed(self) -> bool:
        return self.state in CLAIMED

    @property
    def overdue(self) -> bool:
        return self.unsettled and self.due_at < clock.now()


class AffectedStore(models.Model):
    """A store that a chain-wide finding touches, with that store's own verdict."""

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="affected", db_index=False)
    store = models.ForeignKey(Store, models.PROTECT, related_name="+")
    result = models.ForeignKey(Result, models.PROTECT, related_name="+")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["finding", "store"], name="one_row_per_affected_store")]

    def __str__(self) -> str:
        return f"{self.finding} at {self.store}"


class Action(AppendOnly):
    """What a person or a check did to a finding. `actor` is null for a check."""

    class Kind(models.TextChoices):
        RESOLVE = "resolve", "Marked resolved"
        RETRY = "retry", "Retry requested"
        ACCEPT = "accept", "Accepted"
        UNACCEPT = "unaccept", "Acceptance withdrawn"
        COMMENT = "comment", "Comment"
        ASSIGN = "assign", "Owner changed"
        OPENED = "opened", "Opened"
        CHANGED = "changed", "Fault changed"
        INCONCLUSIVE = "inconclusive", "Newer data, no proof"
        REOPENED = "reopened", "Reopened"
        VERIFIED = "verified", "Verified"
        RECLASSIFIED = "reclassified", "Reclassified"
        WITHDRAWN = "withdrawn", "Withdrawn"
        RESTORED = "restored", "Put back"

    finding = models.ForeignKey(Finding, models.PROTECT, related_name="actions")
    kind = models.CharField(max_length=12, choices=Kind)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    # A person's words, or a check's coded reason.
    note = models.TextField(blank=True)
    at = models.DateTimeField(default=clock.now)
    # The verdict that a check acted on. On a chain-wide finding it is one store's, and is never shown.
    result = models.ForeignKey(Result, models.PROTECT, null=True, related_name="+")
    # The finding's fields as that check found them, for a withdrawal to go back to. Release 0.1.0 kept none.
    before = models.JSONField(null=True, encoder=DjangoJSONEncoder, editable=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def text(self) -> str:
        return self.note if self.actor_id else worded(self.note)
