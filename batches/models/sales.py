from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Q

from batches.lib import clock
from batches.readers import limits
from rulebooks.money import SCALE

from .fields import MoneyField, busy_key
from .findings import Finding
from .stores import Store
from .uploads import SourceFile


class StandingSales(models.Manager["SalesFile"]):
    def get_queryset(self) -> models.QuerySet["SalesFile"]:
        return super().get_queryset().filter(file__upload__withdrawn_at=None)


class SalesFile(models.Model):
    """A store's share of a file of sales lines."""

    file = models.ForeignKey(SourceFile, models.CASCADE, related_name="+")
    store = models.ForeignKey(Store, models.PROTECT, related_name="sales_files")
    last_day = models.DateField()
    # Those on which it has lines, as ISO dates.
    days = models.JSONField(default=list)
    # False until its lines have been held against the tags as those are now known.
    judged = models.BooleanField(default=False, db_index=True)

    objects = StandingSales()

    def __str__(self) -> str:
        return f"Sales of {self.store} in {self.file}"


class ItemSales(models.Model):
    """How much of an item a file has for a day. It is kept for as long as it counts towards the rate of sale."""

    KEPT_FOR = timedelta(days=28)

    sales_file = busy_key(SalesFile)
    store = models.ForeignKey(Store, models.PROTECT, related_name="+", db_index=False)
    code = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS)
    unit = models.TextField()
    day = models.DateField()
    first_at = models.TimeField()
    last_at = models.TimeField()
    # In millionths.
    quantity = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["store", "code"], name="sales_by_item")]

    def __str__(self) -> str:
        return f"{self.code} on {self.day}"


class NegativeLine(models.Model):
    """A discount or a refund. The sale that it belongs to may be in another file."""

    file = busy_key(SourceFile)
    store = models.ForeignKey(Store, models.PROTECT, related_name="+", db_index=False)
    item_ref = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS)
    day = models.DateField()
    purchase = models.CharField(max_length=limits.CODE_CHARACTERS, blank=True)
    amount = MoneyField()

    class Meta:
        indexes = [models.Index(fields=["store", "day"], name="negative_lines_by_day")]

    def __str__(self) -> str:
        return f"{self.item_ref} on {self.day}"


class OverchargeQuerySet(models.QuerySet["Overcharge"]):
    def standing(self) -> Self:
        return self.filter(file__upload__withdrawn_at=None, look__withdrawal=None)

    def outstanding(self) -> Self:
        return self.standing().filter(Q(finding__closed_at=None) | Q(finding__void=True))

    def paid(self) -> Self:
        """By customers."""
        return self.standing().filter(look=None)


class Overcharge(models.Model):
    """A sales line above the tag that stood at its time, or an audit's scan that rang above the tag."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="overcharges", db_index=False)
    # One of these two.
    file = models.ForeignKey(SourceFile, models.PROTECT, null=True, related_name="+")
    look = models.ForeignKey("batches.Observation", models.PROTECT, null=True, related_name="+")
    line = models.PositiveIntegerField(null=True)
    code = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS)
    receipt = models.CharField(max_length=limits.CODE_CHARACTERS, blank=True)
    sold_on = models.DateField()
    # Null where only the day is known.
    sold_at = models.DateTimeField(null=True)
    # In millionths.
    quantity = models.BigIntegerField()
    paid = MoneyField()
    excess_minor = models.BigIntegerField()
    # Both for the tag's unit.
    price = MoneyField()
    tag_price = MoneyField()
    # A later sale of the item was right.
    rang_right_since = models.BooleanField(default=False)
    finding = models.ForeignKey(Finding, models.PROTECT, null=True, related_name="overcharges")
    found_at = models.DateTimeField(default=clock.now)

    objects = OverchargeQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["store", "sold_on"], name="overcharges_by_day")]

    def __str__(self) -> str:
        return f"{self.code} on {self.sold_on}"

    @property
    def quantity_text(self) -> str:
        return f"{self.quantity / SCALE:f}".rstrip("0").rstrip(".")
