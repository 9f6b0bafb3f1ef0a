from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Self
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from batches.readers.tables.stores import STORE_CODE, STORE_CODE_RULE, time_zone_fault, time_zones
from batches.readers.values.closed_days import CLOSED_DAYS_LENGTH, parse_closed_days
from rulebooks.money import Currency, currency, stored_currency
from rulebooks.terms import SURFACES

from .fields import SurfacesField

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

# When an inactive store next opens. It is short of date.max, to leave room for hours and time zones.
NEVER = date(9000, 1, 1)


class Access(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = 1, "Viewer"
    DESK = 2, "Desk"
    MANAGER = 3, "Manager"


def validate_currency(code: str) -> None:
    try:
        currency(code)
    except ValueError as error:
        raise ValidationError(str(error)) from None


def validate_time_zone(name: str) -> None:
    if time_zones().get(name.lower()) != name:
        raise ValidationError(time_zone_fault(name))


def validate_closed_days(text: str) -> None:
    try:
        parse_closed_days(text)
    except ValueError as error:
        raise ValidationError(str(error)) from None


class StoreQuerySet(models.QuerySet["Store"]):
    def for_user(self, user: "User", access: Access = Access.VIEWER) -> Self:
        """All access control starts here: every other `for_user` is built on this."""
        if user.is_head_office:
            return self.all()
        own = Membership.objects.filter(user=user, role__gte=access).values("store")
        regions = RegionRole.objects.filter(user=user, role__gte=access).values(name=Lower("region"))
        return self.alias(any_case=Lower("region")).filter(Q(pk__in=own) | Q(any_case__in=regions))

    def active(self) -> Self:
        return self.filter(active=True)


class Store(models.Model):
    code = models.CharField(
        max_length=30,
        unique=True,
        validators=[RegexValidator(rf"^{STORE_CODE.pattern}\Z", STORE_CODE_RULE)],
        help_text="As it appears in files and file names.",
    )
    name = models.CharField(max_length=100, blank=True)
    region = models.CharField(max_length=100, blank=True)
    price_zone = models.CharField(
        "zone", max_length=100, blank=True, help_text="The price zone, by which a batch or promotion can name it."
    )
    currency = models.CharField(max_length=3, help_text="An ISO 4217 code, such as EUR.")
    time_zone = models.CharField(max_length=64, validators=[validate_time_zone])
    surfaces = SurfacesField(default=tuple(map(str, SURFACES)), help_text="Where this store shows a price.")
    opens_at = models.TimeField(
        default=time(7), help_text="Files are late from then, unless their feed has its own hour."
    )
    closed_on = models.CharField(
        max_length=CLOSED_DAYS_LENGTH,
        blank=True,
        validators=[validate_closed_days],
        help_text="Weekdays and dates, such as Sun 2026-12-25. Nothing is late on them, and deadlines pause.",
    )
    active = models.BooleanField(default=True, help_text="An inactive store is closed for good, and takes no files.")

    objects = StoreQuerySet.as_manager()

    class Meta:
        ordering = ["code"]
        constraints = [
            models.UniqueConstraint(
                Lower("code"), name="one_store_per_code", violation_error_message="A store has this code already."
            )
        ]

    def __str__(self) -> str:
        return f"{self.code} {self.name}".strip()

    def clean(self) -> None:
        self.currency = self.currency.upper()
        stored = Store.objects.filter(pk=self.pk).first()
        # One that has left ISO 4217 since it was chosen may stay.
        if not self.currency or (stored and stored.currency == self.currency):
            return
        try:
            currency(self.currency)
        except ValueError as error:
            raise ValidationError({"currency": str(error)}) from None
        if stored and (stored.captures.exists() or stored.checks.exists()):
            message = f"Store {stored.code} has prices in {stored.currency}. Add a store with a new code."
            raise ValidationError({"currency": message})

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def money(self) -> Currency:
        return stored_currency(self.currency)

    def is_closed(self, day: date) -> bool:
        return not self.active or day in parse_closed_days(self.closed_on)

    def is_closed_at(self, moment: datetime) -> bool:
        return self.is_closed(moment.astimezone(self.zone).date())

    def next_open_day(self, day: date) -> date:
        """That day itself if the store is open on it."""
        if not self.active:
            return max(day, NEVER)
        while self.is_closed(day):
            day += timedelta(days=1)
        return day


class Membership(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    store = models.ForeignKey(Store, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Access, default=Access.DESK)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "store"], name="one_role_per_user_and_store")]

    def __str__(self) -> str:
        return f"{self.user}: {self.get_role_display()} at {self.store}"


class RegionRole(models.Model):
    """A role in every store of a region, also in those that join it later."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="region_roles")
    region = models.CharField(max_length=100)
    role = models.PositiveSmallIntegerField(choices=Access, default=Access.VIEWER)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "region"], name="one_role_per_user_and_region")]

    def __str__(self) -> str:
        return f"{self.user}: {self.get_role_display()} in {self.region}"

    def clean(self) -> None:
        if self.region and not Store.objects.filter(region__iexact=self.region).exists():
            raise ValidationError({"region": "No store is in this region."})


def roles_by_person(**of_users: object) -> dict[int, dict[int, int]]:
    """Each person's highest role in each store, by their ids. Head office needs none."""
    grants = list(Membership.objects.filter(**of_users).values_list("user", "store", "role"))
    if of_regions := list(RegionRole.objects.filter(**of_users).values_list("user", Lower("region"), "role")):
        stores = list(Store.objects.values_list("pk", Lower("region")))
        grants += [(user, pk, role) for user, region, role in of_regions for pk, its in stores if its == region]
    roles: dict[int, dict[int, int]] = defaultdict(dict)
    for user, store, role in sorted(grants):
        roles[user][store] = role
    return roles
