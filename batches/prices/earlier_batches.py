"""Earlier batches that an upload may have been meant to replace, and has left standing."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q

from batches.models import Batch, Check, Upload
from batches.models.checks import CheckQuerySet

RECENT = timedelta(days=7)


def unrevised_elsewhere(upload: Upload) -> CheckQuerySet:
    """A revision touches only the stores that it has rows for. These were sent with what it revised, to others."""
    in_force = Check.objects.in_force()
    namesake = Q(store=OuterRef("store"), batch__reference=OuterRef("batch__reference"))
    revisions = in_force.filter(sent_with=upload, revision__gt=1)
    revised = in_force.filter(Exists(revisions.filter(namesake, revision__gt=OuterRef("revision"))))
    sent_together = revised.filter(sent_with=OuterRef("sent_with"), batch__reference=OuterRef("batch__reference"))
    alike = in_force.filter(batch__reference__in=revisions.values("batch__reference"))
    return alike.filter(Exists(sent_together), ~Exists(in_force.filter(namesake, revision__gt=OuterRef("revision"))))


def under_the_same_file_name(upload: Upload) -> CheckQuerySet:
    """With no reference, a corrected file is a batch of its own."""
    own = Check.objects.in_force().filter(sent_with=upload)
    unnamed = [batch for batch in Batch.objects.filter(pk__in=own.values("batch")) if _has_no_reference(batch)]
    recent = Check.objects.in_force().filter(
        store__in=own.filter(batch__in=unnamed).values("store"),
        sent_with__lt=upload.pk,
        received_at__gt=upload.received_at - RECENT,
        batch__file__name__in=[batch.file.name for batch in unnamed if batch.file],
    )
    earlier = Batch.objects.filter(pk__in=recent.values("batch")).exclude(reference__in=[b.reference for b in unnamed])
    return recent.filter(batch__in=[batch for batch in earlier if _has_no_reference(batch)])


def _has_no_reference(batch: Batch) -> bool:
    """See BatchDraft.reference."""
    return batch.reference.endswith(f"-{batch.digest[:6]}")
