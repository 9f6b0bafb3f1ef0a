from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q

from batches import clock
from batches.readers import limits
from rulebooks.terms import Surface

from .catalogue import Product
from .feeds import Feed
from .fields import AppendOnly, MoneyField
from .stores import Store
from .uploads import SourceFile


class CaptureQuerySet(models.QuerySet["Capture"]):
    def of_store(self, store: Store) -> Self:
        """The store's own captures, and the chain-wide ones that serve it."""
        return self.filter(Q(store=store) | Q(store=None, feed__in=Feed.objects.serving([store])))

    def newest_first(self) -> Self:
        return self.order_by("-holds_from", "-taken_at", "-pk")


class Capture(models.Model):
    """What one file says about one surface of one store, or of the whole chain where `store` is null."""

    class TakenFrom(models.TextChoices):
        STATED = "stated"
        FILE_NAME = "file_name", "From the file name"
        ASSUMED = "assumed", "Assumed from its arrival"

    class Health(models.TextChoices):
        COLD_START = "cold_start", "Used as it is"
        REPEAT = "repeat", "Repeats an earlier file"

    file = models.ForeignKey(SourceFile, models.PROTECT, related_name="captures")
    feed = models.ForeignKey(Feed, models.PROTECT, null=True, related_name="captures")
    store = models.ForeignKey(Store, models.PROTECT, null=True, related_name="captures", db_index=False)
    surface = models.CharField(max_length=8, choices=Surface.choices)
    full = models.BooleanField()
    confirms_tags = models.BooleanField(default=False)
    model_read = models.BooleanField(default=False)

    received_at = models.DateTimeField()
    taken_at = models.DateTimeField()
    taken_from = models.CharField(max_length=10, choices=TakenFrom)
    # Later than `taken_at` for a feed that exports tomorrow's prices.
    holds_from = models.DateTimeField()
    # When this content was first taken: a repeat proves nothing newer than what it repeats.
    news_at = models.DateTimeField()
    health = models.CharField(max_length=12, choices=Health, default=Health.COLD_START)

    items = models.PositiveIntegerField()
    extract = models.CharField(max_length=64)
    digest = models.CharField(max_length=64)
    in_history = models.BooleanField(default=False)

    objects = CaptureQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["store", "surface", "-holds_from"], name="captures_newest_first"),
            models.Index(fields=["store"], condition=Q(in_history=False), name="captures_not_in_history"),
        ]

    def __str__(self) -> str:
        return f"{self.get_surface_display()} capture {self.pk}"

    @property
    def speaks_for_surface(self) -> bool:
        """A few lines sent by hand speak only for their own items."""
        return self.full or self.feed_id is not None


class SurfaceState(models.Model):
    """A price, and when it held. Written from captures after their checks, and only where it changed.

    It is kept by the file's own code, so that a catalogue loaded later joins the past as well.
    """

    store = models.ForeignKey(Store, models.PROTECT, null=True, related_name="+", db_index=False)
    feed = models.ForeignKey(Feed, models.PROTECT, null=True, related_name="+", db_index=False)  # If chain-wide.
    surface = models.CharField(max_length=8, choices=Surface.choices)
    code = models.CharField(max_length=limits.CODE_CHARACTERS)
    is_barcode = models.BooleanField(default=False)
    price = MoneyField(null=True)
    valid_from = models.DateTimeField()
    valid_to = models.DateTimeField(null=True)
    capture = models.ForeignKey(Capture, models.PROTECT, related_name="+", db_index=False)
    line = models.PositiveIntegerField()

    class Meta:
        indexes = [models.Index(fields=["store", "code"], name="states_by_store_and_code")]

    def __str__(self) -> str:
        return f"{self.code} on {self.surface} from {self.valid_from}"


class Observation(AppendOnly):
    """What a person saw on a tag."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="observations")
    product = models.ForeignKey(Product, models.PROTECT, related_name="observations")
    price = MoneyField()
    printed = models.CharField(max_length=60)
    seen_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    seen_at = models.DateTimeField(default=clock.now)

    def __str__(self) -> str:
        return f"{self.product} seen at {self.printed}"
