from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q

from batches.readers.presets import PRESETS
from batches.readers.profiles import InvalidProfile, Profile
from batches.readers.records.record import Reader
from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.values.names import InvalidPattern, compile_pattern

from .stores import Store

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


def validate_profile(settings: object) -> None:
    try:
        Profile.from_settings(settings)
    except InvalidProfile as error:
        raise ValidationError(str(error)) from None


def validate_pattern(pattern: str) -> None:
    try:
        compile_pattern(pattern)
    except InvalidPattern as error:
        raise ValidationError(str(error)) from None


class SavedProfile(models.Model):
    name = models.SlugField(unique=True)
    settings = models.JSONField(validators=[validate_profile], default=dict, blank=True)

    class Meta:
        verbose_name = "profile"
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def profile(self) -> Profile:
        return Profile.from_settings(self.settings or {})


class FeedQuerySet(models.QuerySet["Feed"]):
    def serving(self, stores: "models.QuerySet[Store] | list[Store]") -> Self:
        served = Feed.stores.through.objects
        return self.filter(Q(pk__in=served.filter(store__in=stores).values("feed")) | ~Q(pk__in=served.values("feed")))


class Feed(models.Model):
    """One system's regular export."""

    code = models.SlugField(unique=True, help_text="Names the feed in the API and in the watched folder.")
    name = models.CharField(max_length=100)
    role = models.CharField("holds", max_length=12, choices=Role.choices)
    stores = models.ManyToManyField(Store, blank=True, related_name="feeds", help_text="Choose none for every store.")
    chain_wide = models.BooleanField(
        "one price list for all its stores",
        default=False,
        help_text="As for a single web shop. A fault on it is one finding for all affected stores.",
    )
    file_pattern = models.CharField(
        max_length=200,
        blank=True,
        validators=[validate_pattern],
        help_text="Where each store sends its own file: its name, such as till_{store}_*.csv.",
    )
    profile = models.ForeignKey(SavedProfile, models.PROTECT, null=True, blank=True, related_name="feeds")
    preset = models.CharField(
        max_length=20, blank=True, choices=[(name, name) for name in PRESETS], help_text="Used if it has no profile."
    )
    reader = models.CharField(
        max_length=5,
        choices=Reader.choices,
        default=Reader.PLAIN.value,
        help_text="For batch records. A model is never sent their contact details.",
    )
    expected_by = models.TimeField(
        null=True, blank=True, help_text="The store's local time from which a file is late. Blank means opening time."
    )
    partial = models.BooleanField("files are partial", default=False, help_text="An absent item is not missing.")
    exports_tomorrow = models.BooleanField("exports tomorrow's prices", default=False)
    confirms_tags = models.BooleanField(
        default=False, help_text="For electronic labels, whose export says what the shelf really shows."
    )
    # Their watched folders are still its own.
    former_codes = models.JSONField(default=list, editable=False)
    # Those of the watchers' thresholds that differ from the chain's.
    thresholds = models.JSONField(default=dict, editable=False)
    active = models.BooleanField(default=True, help_text="An inactive feed takes no files and is never late.")

    objects = FeedQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        stored = Feed.objects.filter(pk=self.pk).values_list("code", flat=True) if self.pk else ()
        self.former_codes = sorted({*self.former_codes, *stored} - {self.code})
        super().save(*args, **kwargs)

    def clean(self) -> None:
        for option in ("chain_wide", "exports_tomorrow"):
            if getattr(self, option) and not self.is_surface:
                raise ValidationError({option: "This applies only to shelf, till and web shop feeds."})
        if self.confirms_tags and self.role != Role.SHELF:
            raise ValidationError({"confirms_tags": "Only a shelf feed can confirm tags."})
        if self.reader == Reader.LLM and self.role != Role.RECORD:
            raise ValidationError({"reader": "A model reads only batch records. Map a table's columns instead."})
        if self.chain_wide and self.file_pattern:
            raise ValidationError({"file_pattern": "One price list for all stores has no store in its name."})

    @property
    def is_surface(self) -> bool:
        return self.role in SURFACE_ROLES

    @property
    def surface(self) -> str:
        """Blank for a feed of batches, promotions or another list."""
        return self.role if self.is_surface else ""

    @property
    def reading_profile(self) -> Profile:
        return self.profile.profile if self.profile else Profile(preset=self.preset or None)

    @cached_property
    def zone(self) -> ZoneInfo:
        """That of most of its stores. A chain-wide feed's days and hours are counted in it."""
        zones = Counter(self.served_stores().values_list("time_zone", flat=True))
        return ZoneInfo(zones.most_common(1)[0][0] if zones else "UTC")

    def served_stores(self) -> models.QuerySet[Store]:
        return self.named_stores().filter(active=True)

    def named_stores(self) -> models.QuerySet[Store]:
        """Inactive ones too."""
        return Store.objects.filter(feeds=self) if self.stores.exists() else Store.objects.all()


def seen_by(user: "User") -> Q:
    """For rows about a feed: those of the user's stores, and those about a whole feed that serves one."""
    if user.is_head_office:
        return Q()
    stores = Store.objects.for_user(user)
    chain_wide = Feed.objects.serving(stores).filter(models.Exists(stores), chain_wide=True)
    return Q(store__in=stores) | Q(store=None, feed__in=chain_wide)
