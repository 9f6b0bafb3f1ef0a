from datetime import time

from django.core.validators import MaxValueValidator
from django.db import models

from batches.domain.history import rises
from batches.domain.watchers import thresholds


class Setup(models.Model):
    """The one row of what holds for the whole chain. Thresholds are kept only where they are not the defaults."""

    watcher_thresholds = models.JSONField(default=dict)
    rise_thresholds = models.JSONField(default=dict)
    # New with each catalogue that is loaded, so that a worker knows whether its own copy is still good.
    catalogue_version = models.UUIDField(null=True)

    digest_minutes = models.PositiveSmallIntegerField(
        "a store's digest goes out",
        default=30,
        validators=[MaxValueValidator(720)],
        help_text="Minutes before it opens.",
    )
    estate_digest_at = models.TimeField(
        "the estate's digest goes out at", default=time(7), help_text="In the time zone of most stores."
    )
    estate_digest_on = models.DateField(null=True)
    # Findings that fell due up to then have been announced.
    overdue_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return "The chain's settings"

    @classmethod
    def current(cls) -> "Setup":
        return cls.objects.first() or cls(pk=1)

    @classmethod
    def change(cls, **values: object) -> None:
        cls.objects.update_or_create(pk=1, defaults=values)

    @property
    def for_watchers(self) -> thresholds.WatcherThresholds:
        return thresholds.WatcherThresholds.from_json(self.watcher_thresholds)

    @property
    def for_rises(self) -> rises.RiseThresholds:
        return rises.RiseThresholds.from_json(self.rise_thresholds)
