from django.conf import settings
from django.db import models
from django.db.models import Q

from batches.lib import clock
from rulebooks.sentences import coded

from .batches import Batch
from .captures import Observation
from .fields import AppendOnly
from .stores import Store
from .uploads import Upload


class Withdrawal(AppendOnly):
    """Somebody took a mistake back: an upload, a batch in some of its stores, or a look at a tag."""

    upload = models.OneToOneField(Upload, models.PROTECT, null=True, related_name="withdrawal")
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="withdrawals")
    observation = models.OneToOneField(Observation, models.PROTECT, null=True, related_name="withdrawal")
    stores = models.ManyToManyField(Store, related_name="withdrawals")
    # Those whose findings have yet to be worked out again without it.
    stores_to_correct = models.ManyToManyField(Store, related_name="withdrawals_to_correct")
    # When the mistake came in.
    since = models.DateTimeField()
    at = models.DateTimeField(default=clock.now)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    # Blank where a look was corrected by the next one.
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.CheckConstraint(
                condition=~Q(upload=None, batch=None, observation=None), name="a_withdrawal_is_of_something"
            )
        ]

    def __str__(self) -> str:
        return f"Withdrawal of {self.subject}"

    @property
    def subject(self) -> Upload | Batch | Observation:
        subject = self.upload or self.batch or self.observation
        assert subject
        return subject

    def coded_reason(self, *, for_other_stores: bool = False) -> str:
        """What one store's people did and wrote is not for another's to read."""
        if for_other_stores and not self.by.is_head_office:
            return coded("mistake_withdrawn")
        said = {"person": str(self.by), "note": self.note}
        if self.observation:
            return coded("look_withdrawn" if self.note else "look_corrected", price=self.observation.printed, **said)
        if self.batch:
            return coded("batch_withdrawn", batch=self.batch.reference, **said)
        return coded("upload_withdrawn", upload=self.upload_id, **said)
