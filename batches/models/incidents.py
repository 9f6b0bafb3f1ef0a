from django.db import models
from django.db.models import Q

from batches.lib import clock
from rulebooks.terms import Surface

from .batches import REFERENCE_CHARACTERS


class Incident(models.Model):
    """One cause behind many findings."""

    class Kind(models.TextChoices):
        MISSED = "missed", "A surface missed a batch"
        NO_PRICES = "no_prices", "A surface's prices did not come"
        LATE = "late", "A surface's file is late"
        SUSPECT = "suspect", "A surface's file is suspect"
        ITEM = "item", "An item fails across stores"

    kind = models.CharField(max_length=10, choices=Kind)
    # Blank for a late or a suspect file, which is one cause for all of that day's batches.
    batch_ref = models.CharField(max_length=REFERENCE_CHARACTERS, blank=True)
    effective_on = models.DateField()
    # The surface, or the item's code.
    subject = models.CharField(max_length=100)
    opened_at = models.DateTimeField(default=clock.now)

    # Its unsettled findings in all stores. As with a Tally, these are not used while they are stale.
    stale = models.BooleanField(default=True)
    unsettled = models.PositiveIntegerField(default=0)
    still_open = models.PositiveIntegerField(default=0)
    overcharges = models.PositiveIntegerField(default=0)
    store_count = models.PositiveIntegerField(default=0)
    first_store = models.CharField(max_length=30, blank=True)
    # With its settled findings too.
    finding_count = models.PositiveIntegerField(default=0)
    whole_store_count = models.PositiveIntegerField(default=0)
    whole_first_store = models.CharField(max_length=30, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["effective_on", "batch_ref", "kind", "subject"], name="one_incident_per_cause"
            )
        ]
        indexes = [
            models.Index(
                fields=["-overcharges", "-unsettled"], condition=Q(unsettled__gt=0), name="incidents_worst_first"
            ),
            models.Index(fields=["id"], condition=Q(stale=True), name="stale_incidents"),
        ]

    def __str__(self) -> str:
        if self.kind == self.Kind.ITEM:
            return f"Item {self.subject} of batch {self.batch_ref} is wrong"
        if self.kind == self.Kind.LATE:
            return f"The {Surface(self.subject).label} file for {self.effective_on:%d %b} is late"
        if self.kind == self.Kind.SUSPECT:
            return f"The {Surface(self.subject).label} file for {self.effective_on:%d %b} is suspect"
        if self.kind == self.Kind.MISSED:
            return f"The {Surface(self.subject).label} missed batch {self.batch_ref}"
        return f"No {Surface(self.subject).label} prices came for batch {self.batch_ref}"
