from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, Self

from django.conf import settings
from django.db import models
from django.db.models import Q

from batches.domain.watchers.measure import Measure
from batches.domain.watchers.terms import Health, Signal
from batches.domain.wording import WORDING
from batches.lib import clock
from batches.readers import limits
from rulebooks.measures import EACH
from rulebooks.prices import PriceTerms
from rulebooks.sentences import coded, joined
from rulebooks.terms import Surface

from .catalogue import Product
from .feeds import Feed, seen_by
from .fields import AppendOnly, AppendOnlyQuerySet, MoneyField, busy_key
from .stores import Store
from .uploads import SourceFile

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class CaptureQuerySet(models.QuerySet["Capture"]):
    def of_store(self, store: Store) -> Self:
        """The store's own captures, and the chain-wide ones that serve it."""
        serving = Feed.objects.filter(Q(stores=store) | Q(stores=None))
        return self.filter(Q(store=store) | Q(store=None, feed__in=serving))

    def newest_first(self) -> Self:
        return self.order_by("-holds_from", "-taken_at", "-pk")

    def for_user(self, user: "User") -> Self:
        return self.filter(seen_by(user))

    def trusted(self) -> Self:
        return self.readable().exclude(health=Health.SUSPECT)

    def known_by(self, moment: datetime | None) -> Self:
        """Those that had been read by then. None is now."""
        return self.filter(file__upload__finished_at__lte=moment) if moment else self

    def readable(self) -> Self:
        return self.exclude(extract="")

    def in_series_of(self, capture: "Capture") -> Self:
        """Those that the watchers compare with each other. Full files sent by hand are a feed of their own."""
        captures = self.filter(**capture.series)
        return captures.filter(full=True) if capture.feed_id is None else captures

    def back_to_full(self) -> list["Capture"]:
        """Newest first, as far as the newest full one, which settles every item."""
        captures: Any = self.newest_first()
        newest = captures.first()
        if newest is None or newest.full:
            return [newest] if newest else []
        full = captures.filter(full=True).first()
        since = list(captures.filter(holds_from__gte=full.holds_from) if full else captures)
        return since[: since.index(full) + 1] if full else since


class StandingCaptures(models.Manager["Capture"]):
    def get_queryset(self) -> models.QuerySet["Capture"]:
        return super().get_queryset().filter(withdrawn_at=None)


class Capture(models.Model):
    """What one file says about one surface of one store, or of the whole chain where `store` is null."""

    class TakenFrom(models.TextChoices):
        STATED = "stated"
        FILE_NAME = "file_name", "From the file name"
        ASSUMED = "assumed", "Assumed from its arrival"

    file = models.ForeignKey(SourceFile, models.PROTECT, related_name="captures")
    feed = models.ForeignKey(Feed, models.PROTECT, null=True, related_name="captures", db_index=False)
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

    # Once a person has accepted it as the new normal, it is a cold start.
    health = models.CharField(max_length=12, choices=Health.choices, default=Health.COLD_START.value)
    accepted = models.BooleanField(default=False)
    # The watchers' Measures and Figures, and the run of repeats that it ends. Empty for a few lines sent by hand.
    measures = models.JSONField(default=list)
    figures = models.JSONField(default=dict)
    repeats = models.PositiveIntegerField(default=0)
    # The header that each field was read from.
    columns = models.JSONField(default=dict)

    items = models.PositiveIntegerField()
    # Blank once retention has removed it.
    extract = models.CharField(max_length=64)
    digest = models.CharField(max_length=64)
    # Price history holds its prices or, once it is withdrawn, no longer does.
    in_history = models.BooleanField(default=False)
    withdrawn_at = models.DateTimeField(null=True)

    # A query that forgot about withdrawals would judge a store by a wrong file, so the default is to leave them out.
    objects = StandingCaptures.from_queryset(CaptureQuerySet)()
    with_withdrawn = CaptureQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["store", "surface", "-holds_from", "-taken_at", "-id"], name="captures_newest_first"),
            models.Index(fields=["feed", "-holds_from"], name="captures_of_a_feed"),
            models.Index(fields=["store"], condition=Q(in_history=False), name="captures_not_in_history"),
        ]

    def __str__(self) -> str:
        return f"{self.get_surface_display()} capture {self.pk}"

    @property
    def suspect(self) -> bool:
        return self.health == Health.SUSPECT

    @property
    def judged_measures(self) -> list[Measure]:
        return list(map(Measure.from_stored, self.measures))

    @property
    def signals(self) -> list[Signal]:
        return [Signal(measure["signal"]) for measure in self.measures if measure["fired"]]

    @property
    def coded_reason(self) -> str:
        return joined(*(coded(measure.code, **measure.figures) for measure in self.judged_measures if measure.fired))

    @property
    def reason(self) -> str:
        return WORDING.of(self.coded_reason)

    @property
    def series(self) -> dict[str, Any]:
        return {"feed_id": self.feed_id, "store_id": self.store_id, "surface": self.surface}

    def stored_before(self) -> CaptureQuerySet:
        """All that stand, for one that is not stored yet."""
        return Capture.objects.filter(pk__lt=self.pk) if self.pk else Capture.objects.all()

    def stores(self) -> list[Store]:
        return [self.store] if self.store else list(self.feed.served_stores() if self.feed else ())

    @property
    def speaks_for_surface(self) -> bool:
        """A few lines speak only for their own items, unless their feed sends nothing but changes."""
        return self.full or bool(self.feed and self.feed.partial)


class SurfaceState(models.Model):
    """A price, and when it held. Written from captures after their checks, and only where it changed.

    It is kept by the file's own code, so that a catalogue loaded later joins the past as well. Its end is not stored:
    that is the next row's start. Updating 1% of the rows would have the database rewrite half of their pages.
    """

    store = busy_key(Store, null=True)
    feed = busy_key(Feed, null=True)  # If chain-wide.
    surface = models.CharField(max_length=8, choices=Surface.choices)
    code = models.CharField(max_length=limits.CODE_CHARACTERS)
    is_barcode = models.BooleanField(default=False)
    price = MoneyField(null=True)
    # Null where the file has no sale column.
    on_sale = models.BooleanField(null=True)
    # See rulebooks.prices. Null for a price that is only a figure.
    terms = models.JSONField(null=True, editable=False)
    # True where the price moved with this row, and the unit price beside it did not.
    unit_price_stayed = models.BooleanField(null=True)
    valid_from = models.DateTimeField()
    capture = busy_key(Capture)
    # Null where the file no longer lists the item. Such a row only ends the one before it.
    line = models.PositiveIntegerField(null=True)

    # Set by prices.ends.
    valid_to: datetime | None
    # Set by prices.known_since.
    known_since: datetime

    class Meta:
        indexes = [models.Index(fields=["store", "code", "surface"], name="states_by_store_and_code")]

    def __str__(self) -> str:
        return f"{self.code} on {self.surface} from {self.valid_from}"

    @property
    def price_terms(self) -> PriceTerms:
        return PriceTerms.of(self.terms)

    @property
    def unit(self) -> str:
        return self.price_terms.unit or EACH


class ZonePrice(models.Model):
    """An item for which a store's till was dearer than nearly all of its zone."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="+")
    code = models.CharField(max_length=limits.CODE_CHARACTERS)
    day = models.DateField()
    till_price = MoneyField()
    usual_price = MoneyField()

    def __str__(self) -> str:
        return f"{self.code} at {self.store}"


class StandingObservations(models.Manager["Observation"]):
    def get_queryset(self) -> models.QuerySet["Observation"]:
        return AppendOnlyQuerySet(self.model).filter(withdrawal=None)


class Observation(AppendOnly):
    """What a person saw on a tag."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="observations")
    product = models.ForeignKey(Product, models.PROTECT, related_name="observations")
    price = MoneyField()
    printed = models.CharField(max_length=60)
    # What the tag's export said then. Another price in a later one is a new tag.
    exported_price = MoneyField(null=True)
    seen_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    seen_at = models.DateTimeField(default=clock.now)
    # Chosen by the sender, so that an entry which is sent twice is taken once.
    key = models.UUIDField(null=True, unique=True, editable=False)

    objects: ClassVar[StandingObservations] = StandingObservations()
    with_withdrawn = AppendOnlyQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.product} seen at {self.printed}"


class Reprint(models.Model):
    """The capture that showed a tag to be newer than a look at it. Later exports need not say so again."""

    observation = models.OneToOneField(Observation, models.PROTECT, related_name="reprint")
    capture = models.ForeignKey(Capture, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"Reprinted since {self.observation}"
