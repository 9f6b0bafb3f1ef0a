from django.db import models

from batches.lib import clock
from rulebooks.terms import Surface
from rulebooks.wording import FLAG_LABELS

from .batches import REFERENCE_CHARACTERS


class Incident(models.Model):
    """One cause behind many findings."""

    class Kind(models.TextChoices):
        MISSED = "missed", "A surface missed a batch"
        NO_PRICES = "no_prices", "A surface's prices did not come"
        LATE = "late", "A surface's file is late"
        SUSPECT = "suspect", "A surface's file is suspect"
        ITEM = "item", "An item fails across stores"
        FLAG = "flag", "Items have the same flag"
        UNREADABLE = "unreadable", "A surface has unreadable prices"
        SAME_AMOUNT = "same_amount", "Items differ by the same amount"
        SAME_SHARE = "same_share", "Items differ by the same percentage"
        ODD_ONE = "odd_one", "One surface alone differs"
        OUT_OF_STEP = "out_of_step", "A store is dearer than its zone"

    # These belong to no batch or day. `effective_on` is when they were first seen.
    LASTING = (Kind.FLAG, Kind.UNREADABLE, Kind.SAME_AMOUNT, Kind.SAME_SHARE, Kind.ODD_ONE, Kind.OUT_OF_STEP)

    kind = models.CharField(max_length=12, choices=Kind)
    # Blank for a late or a suspect file, which is one cause for all of that day's batches.
    batch_ref = models.CharField(max_length=REFERENCE_CHARACTERS, blank=True)
    effective_on = models.DateField()
    # A surface, an item's or a store's code, a flag, or two surfaces and the first's price less the second's.
    subject = models.CharField(max_length=100)
    opened_at = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["effective_on", "batch_ref", "kind", "subject"], name="one_incident_per_cause"
            )
        ]

    def __str__(self) -> str:
        figures = {"subject": self.subject, "batch": self.batch_ref, "day": f"{self.effective_on:%d %b}"}
        title = _TITLES[self.kind]
        if self.kind == self.Kind.ITEM:
            title = title if self.batch_ref else "Item {subject} is wrong"
        elif self.kind == self.Kind.FLAG:
            figures["subject"] = FLAG_LABELS[self.subject]
        elif self.kind in (self.Kind.SAME_AMOUNT, self.Kind.SAME_SHARE):
            surface, base, excess = self.subject.split()
            figures |= {"subject": Surface(surface).label, "base": Surface(base).label, "excess": excess.lstrip("-")}
            title = "The {subject} is {excess} below the {base}" if excess.startswith("-") else title
        elif self.kind != self.Kind.OUT_OF_STEP:
            figures["subject"] = Surface(self.subject).label
        return title.format_map(figures)

    @property
    def lasts(self) -> bool:
        return self.kind in self.LASTING


_TITLES: dict[str, str] = {
    Incident.Kind.MISSED: "The {subject} missed batch {batch}",
    Incident.Kind.NO_PRICES: "No {subject} prices came for batch {batch}",
    Incident.Kind.LATE: "The {subject} file for {day} is late",
    Incident.Kind.SUSPECT: "The {subject} file for {day} is suspect",
    Incident.Kind.ITEM: "Item {subject} of batch {batch} is wrong",
    Incident.Kind.FLAG: "{subject}",
    Incident.Kind.UNREADABLE: "The {subject} has unreadable prices",
    Incident.Kind.SAME_AMOUNT: "The {subject} is {excess} above the {base}",
    Incident.Kind.SAME_SHARE: "The {subject} is {excess} above the {base}",
    Incident.Kind.ODD_ONE: "The {subject} alone has another price",
    Incident.Kind.OUT_OF_STEP: "Store {subject} is dearer than the rest of its zone",
}
