from django.db import models

from .stores import Store


class Tally(models.Model):
    """See batches.findings.tallies."""

    store = models.OneToOneField(Store, models.CASCADE, primary_key=True, related_name="tally")
    stale = models.BooleanField(default=True)
    # tallies.Totals, packed.
    totals = models.BinaryField(default=b"")
    fixes_since = models.DateField(null=True)

    def __str__(self) -> str:
        return f"The findings of {self.store}"
