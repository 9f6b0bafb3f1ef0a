from decimal import Decimal
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.db.models import Q

from batches.domain.history.rises import Severity
from batches.readers import limits
from batches.readers.values.units import UNIT_CHARACTERS

from .batches import Batch
from .fields import MoneyField, busy_key
from .stores import Store
from .uploads import SourceFile

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class InSeries(models.Model):
    """Belongs to one item's prices in one store and unit. Where there is no code, `item_ref` is the exact name."""

    store = busy_key(Store)
    item_ref = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS)
    unit = models.CharField(max_length=UNIT_CHARACTERS)

    class Meta:
        abstract = True


class PastPrice(InSeries):
    """One day's price from an imported history. A later import of that day replaces it."""

    day = models.DateField()
    price = MoneyField()
    on_promotion = models.BooleanField(null=True)
    description = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS, blank=True)
    file = busy_key(SourceFile)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "item_ref", "unit", "day"], name="one_past_price_a_day")
        ]

    def __str__(self) -> str:
        return f"{self.item_ref} on {self.day}"


class CyclingMark(InSeries):
    """The item goes on and off promotion. The mark is never taken away."""

    since = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "item_ref", "unit"], name="one_cycling_mark")]

    def __str__(self) -> str:
        return f"{self.item_ref} cycles since {self.since}"


class RiseQuerySet(models.QuerySet["Rise"]):
    def for_user(self, user: "User") -> Self:
        return self.all() if user.is_head_office else self.filter(store__in=Store.objects.for_user(user))

    def standing(self) -> Self:
        return self.filter(withdrawn_at=None)

    def unacknowledged(self) -> Self:
        return self.filter(withdrawn_at=None, acknowledged_at=None)


class Rise(InSeries):
    """An alert that a regular price rose."""

    description = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS, blank=True)
    day = models.DateField()
    baseline = MoneyField()
    price = MoneyField()
    # In hundredths of a per cent.
    basis_points = models.BigIntegerField()
    severity = models.CharField(max_length=6, choices=Severity.choices)
    cycling = models.BooleanField()
    # The batch that asked for this price, if one did.
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="+", db_index=False)

    raised_at = models.DateTimeField()
    # Set when later files about its past, or new thresholds, make it no rise.
    withdrawn_at = models.DateTimeField(null=True)
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    note = models.TextField(blank=True)

    objects = RiseQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "item_ref", "unit", "day"], name="one_rise_a_day")]
        indexes = [
            models.Index(
                fields=["-day", "-basis_points"],
                condition=Q(withdrawn_at=None, acknowledged_at=None),
                name="rises_newest_first",
            ),
            models.Index(fields=["store", "day"], condition=Q(batch=None), name="rises_unexplained"),
        ]

    def __str__(self) -> str:
        return f"{self.item_ref} rose on {self.day}"

    @property
    def rise_pct(self) -> Decimal:
        return Decimal(self.basis_points).scaleb(-2)


class SeriesToJudge(models.Model):
    """An item whose history has changed in a way that could add or remove a rise. No `item_ref` means every item."""

    store = busy_key(Store, indexed=True)
    item_ref = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS, blank=True)

    def __str__(self) -> str:
        return f"{self.item_ref or 'Every item'} at {self.store}"
