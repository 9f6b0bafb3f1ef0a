from django.db import models

from .stores import Store


class Tally(models.Model):
    """A store's totals of findings. batches.findings.tallies says what each column counts, and when it holds."""

    store = models.OneToOneField(Store, models.CASCADE, primary_key=True, related_name="tally")
    stale = models.BooleanField(default=True)
    counted_at = models.DateTimeField(null=True)
    # When time alone changes a total: a finding falls due, or the period of fix times moves on.
    expires_at = models.DateTimeField(null=True)

    exceptions = models.PositiveIntegerField(default=0)
    records = models.PositiveIntegerField(default=0)
    advisories = models.PositiveIntegerField(default=0)
    advised_overcharges = models.PositiveIntegerField(default=0)
    unmet_promotions = models.PositiveIntegerField(default=0)
    overcharges = models.PositiveIntegerField(default=0)
    claimed = models.PositiveIntegerField(default=0)
    doubted = models.PositiveIntegerField(default=0)
    accepted = models.PositiveIntegerField(default=0)
    overdue = models.PositiveIntegerField(default=0)

    # See batches.findings.fix_times.
    fixed_in_1h = models.PositiveIntegerField(default=0)
    fixed_in_4h = models.PositiveIntegerField(default=0)
    fixed_in_12h = models.PositiveIntegerField(default=0)
    fixed_in_24h = models.PositiveIntegerField(default=0)
    fixed_in_48h = models.PositiveIntegerField(default=0)
    fixed_later = models.PositiveIntegerField(default=0)
    not_verified = models.PositiveIntegerField(default=0)
    ended_unfixed = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"The findings of {self.store}"


class DayTally(models.Model):
    """A scorecard's totals of the findings that a store opened on one day. See batches.findings.day_totals."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    stale = models.BooleanField(default=True)

    wrong_prices = models.PositiveIntegerField(default=0)
    overcharges = models.PositiveIntegerField(default=0)
    undercharges = models.PositiveIntegerField(default=0)
    repeats = models.PositiveIntegerField(default=0)
    verified = models.PositiveIntegerField(default=0)
    seconds_fixing = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "day"], name="one_tally_a_day")]

    def __str__(self) -> str:
        return f"The findings of {self.store} on {self.day}"
