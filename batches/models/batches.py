from datetime import datetime, time, tzinfo
from typing import TYPE_CHECKING, Self

from django.db import models

from batches.lib import clock
from batches.readers import limits
from batches.readers.values.units import UNIT_CHARACTERS
from rulebooks.terms import Audience, Scope

from .catalogue import Product
from .feeds import Feed
from .fields import FlagsField, MoneyField, busy_key
from .stores import Store
from .uploads import SourceFile

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

# Room for a day after a file's own reference.
REFERENCE_CHARACTERS = limits.CODE_CHARACTERS + 20


class BatchQuerySet(models.QuerySet["Batch"]):
    def for_user(self, user: "User") -> Self:
        return self.filter(models.Exists(Store.objects.for_user(user).filter(checks__batch=models.OuterRef("pk"))))


class Batch(models.Model):
    """An intended change, stored once however many stores it goes to."""

    class Kind(models.TextChoices):
        PRICE_CHANGE = "price_change"
        PROMOTION_START = "promotion_start"
        PROMOTION_END = "promotion_end"

    kind = models.CharField(max_length=16, choices=Kind, default=Kind.PRICE_CHANGE)
    reference = models.CharField(max_length=REFERENCE_CHARACTERS, db_index=True)
    effective_on = models.DateField(db_index=True)
    # In ISO format, with an offset unless it is each store's local time. Blank is the start of the day.
    effective_time = models.CharField(max_length=32, blank=True)
    note = models.TextField(blank=True)
    # Null for a batch that a promotion's start or end made.
    file = models.ForeignKey(SourceFile, models.PROTECT, null=True, related_name="batches")
    key = models.CharField(max_length=4, default="text")
    model_read = models.BooleanField(default=False)
    digest = models.CharField(max_length=64, db_index=True)
    item_count = models.PositiveIntegerField()
    unread_rows = models.PositiveIntegerField(default=0)
    received_at = models.DateTimeField(default=clock.now)
    # When its file was exported, where that is known.
    taken_at = models.DateTimeField(null=True)

    objects = BatchQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return self.reference

    @property
    def changes_prices(self) -> bool:
        """Whether somebody sent it. The others stand for promotions' starts and ends."""
        return self.kind == self.Kind.PRICE_CHANGE

    def starts_at(self, zone: tzinfo) -> datetime:
        at = time.fromisoformat(self.effective_time or "00:00")
        return datetime.combine(self.effective_on, at, at.tzinfo or zone)


class Item(models.Model):
    """A batch's items are inserted in its own order, so their ids keep that order."""

    batch = busy_key(Batch, "items", indexed=True)
    product = busy_key(Product, "items", indexed=True)
    item_ref = models.CharField(max_length=limits.CODE_CHARACTERS)
    description = models.CharField(max_length=limits.DESCRIPTION_CHARACTERS, blank=True)
    previous_price = MoneyField(null=True)
    batch_price = MoneyField(null=True)
    line = models.PositiveIntegerField(null=True)
    previous_printed = models.TextField(blank=True)
    batch_printed = models.TextField(blank=True)
    unit = models.CharField(max_length=UNIT_CHARACTERS, blank=True)
    conflicting = models.BooleanField(default=False)
    marks = FlagsField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.item_ref


class PromotionListQuerySet(models.QuerySet["PromotionList"]):
    def standing(self) -> Self:
        return self.filter(file__upload__withdrawn_at=None)


class PromotionList(models.Model):
    """One file's promotions for some stores. It has rows only for those that the list which it continues lacked."""

    file = models.ForeignKey(SourceFile, models.PROTECT, related_name="promotion_lists")
    stores = models.ManyToManyField(Store, related_name="promotion_lists")
    # The feed for which this is the whole list, so that a promotion absent from it is called off.
    complete_for = models.ForeignKey(Feed, models.PROTECT, null=True, related_name="+")
    # The batch that it came with, to which alone its undated promotions apply.
    batch_ref = models.CharField(max_length=REFERENCE_CHARACTERS, blank=True)
    continues = models.OneToOneField("self", models.PROTECT, null=True, related_name="continuation")
    taken_at = models.DateTimeField()
    digest = models.CharField(max_length=64)

    objects = PromotionListQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Promotions in {self.file}"


class Promotion(models.Model):
    promotion_list = models.ForeignKey(PromotionList, models.CASCADE, related_name="promotions")
    # The first of the lists that continue its own not to state it.
    dropped_by = models.ForeignKey(PromotionList, models.PROTECT, null=True, related_name="+")
    product = models.ForeignKey(Product, models.PROTECT, related_name="promotions")
    scope = models.CharField(max_length=8, choices=Scope.choices)
    price = MoneyField()
    starts_on = models.DateField(null=True)
    ends_on = models.DateField(null=True)
    # See rulebooks.promotions.Offer.
    unit = models.CharField(max_length=UNIT_CHARACTERS, blank=True)
    quantity = models.PositiveIntegerField(default=1)
    paid_for = models.PositiveIntegerField(default=0)
    audience = models.CharField(max_length=8, choices=Audience.choices, default=Audience.ALL.value)
    line = models.PositiveIntegerField()
    printed = models.TextField()

    def __str__(self) -> str:
        return f"{self.product} at {self.printed}"
