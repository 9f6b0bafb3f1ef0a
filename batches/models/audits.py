from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.db.models import Count, Max, Q

from batches.domain import sampling
from batches.lib import clock
from batches.readers import limits
from rulebooks.models import RulebookVersion

from .captures import Observation
from .fields import MoneyField
from .stores import Store

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

ENTERED = Q(look__isnull=False, look__withdrawal=None)


class AuditQuerySet(models.QuerySet["Audit"]):
    def for_user(self, user: "User") -> Self:
        return self.filter(store__in=Store.objects.for_user(user))


class Audit(models.Model):
    """A random sample of a store's items, each of whose tags is held against the till."""

    class Result(models.TextChoices):
        PASS = "pass"
        FAIL = "fail"
        INCOMPLETE = "incomplete"

    store = models.ForeignKey(Store, models.PROTECT, related_name="audits")
    rulebook = models.ForeignKey(RulebookVersion, models.PROTECT, related_name="+")
    seed = models.CharField(max_length=64)
    size = models.PositiveIntegerField()
    promoted_percent = models.PositiveSmallIntegerField(default=0)
    # How many items it was drawn from.
    range_size = models.PositiveIntegerField()
    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    started_at = models.DateTimeField(default=clock.now)

    checked = models.PositiveIntegerField(default=0)
    overcharges = models.PositiveIntegerField(default=0)
    undercharges = models.PositiveIntegerField(default=0)
    result = models.CharField(max_length=10, choices=Result, default=Result.INCOMPLETE)
    finished_at = models.DateTimeField(null=True)
    # It is finished, and as large as the rulebook asks or as the range allows.
    counts = models.BooleanField(default=False)

    objects = AuditQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Audit {self.pk}"

    @property
    def right(self) -> int:
        return self.checked - self.overcharges - self.undercharges

    @property
    def accuracy(self) -> float | None:
        return round(100 * self.right / self.checked, 2) if self.checked else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return sampling.confidence_interval(self.right, self.checked) if self.checked else None

    def recount(self) -> None:
        if self.finished_at:
            return  # Its prices have been shown, so anyone could now enter the right ones.
        self.size, rules = self.items.filter(absent=False).count(), self.rulebook.rules
        errors = {
            "overcharges": Count("pk", filter=Q(excess__gt=0)),
            "undercharges": Count("pk", filter=Q(excess__lt=0)),
        }
        figures = self.items.filter(ENTERED).aggregate(checked=Count("pk"), finished_at=Max("look__seen_at"), **errors)
        for name, figure in figures.items():
            setattr(self, name, figure)
        if 0 < self.checked == self.size:
            passed = sampling.passes(self.right, self.checked, rules.audit_pass_percent)
            self.result = self.Result.PASS if passed else self.Result.FAIL
        else:
            self.finished_at = None
        self.counts = bool(self.finished_at) and (
            self.size >= rules.audit_size or self.items.count() >= self.range_size
        )
        self.save()


class AuditItem(models.Model):
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="items", db_index=False)
    code = models.CharField(max_length=limits.CODE_CHARACTERS)
    description = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS, blank=True)
    aisle = models.CharField(max_length=100, blank=True)
    promoted = models.BooleanField(default=False)
    # It was not on the shelf.
    absent = models.BooleanField(default=False)
    replaces = models.OneToOneField("self", models.CASCADE, null=True, related_name="replaced_by")

    look = models.OneToOneField(Observation, models.PROTECT, null=True, related_name="audit_item")
    till_price = MoneyField(null=True)
    # Someone rang it up. Otherwise the price is that of the till's file.
    rang = models.BooleanField(default=False)
    # The till less the tag.
    excess = MoneyField(null=True)
    times_entered = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["audit", "code"], name="drawn_once")]

    def __str__(self) -> str:
        return self.description or self.code

    @property
    def withdrawn(self) -> bool:
        return hasattr(self.look, "withdrawal")

    @property
    def entered(self) -> bool:
        return self.look is not None and not self.absent and not (self.withdrawn and self.audit.finished_at is None)

    @property
    def outcome(self) -> str:
        if not self.entered:
            return "not_on_shelf" if self.absent else "to_check"
        return "right" if not self.excess else "overcharge" if self.excess > 0 else "undercharge"

    @property
    def tag_price(self) -> int | None:
        return self.look.price if self.look and self.entered else None

    @property
    def shown_outcome(self) -> str:
        """Whoever knew early that it was going badly might look less closely."""
        return "entered" if self.entered and not self.audit.finished_at else self.outcome

    @property
    def shown_till_price(self) -> int | None:
        return self.till_price if self.entered and (self.rang or self.audit.finished_at) else None
