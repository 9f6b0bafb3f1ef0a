"""A later upload that repeated part of an earlier one stored nothing for it. It inherits that if the earlier goes."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet

from batches.lib import bulk
from batches.models import Capture, Check, SourceFile, Upload
from batches.readers.roles import Role


class Inheritance:
    def __init__(self, upload: Upload | None) -> None:
        self.captures = dict(_repeated_captures(upload)) if upload else {}
        self.checks = dict(_repeated_checks(upload)) if upload else {}

    @property
    def heirs(self) -> list[int]:
        """The later uploads' ids."""
        return sorted({*(file.upload_id for file in self.captures.values()), *(u.pk for u in self.checks.values())})

    def pass_on(self) -> None:
        for capture, file in self.captures.items():
            Capture.objects.filter(pk=capture).update(file=file, received_at=file.upload.received_at)
        for heir in set(self.checks.values()):
            checks = bulk.among(check for check in self.checks if self.checks[check] == heir)
            Check.objects.filter(pk__in=checks).update(sent_with=heir)
            Check.objects.filter(pk__in=checks, record__isnull=False).update(record=heir.files.first())


def _later(upload: Upload) -> QuerySet[Upload]:
    return Upload.objects.filter(pk__gt=upload.pk, state=Upload.State.DONE, withdrawn_at=None)


def _repeated_captures(upload: Upload) -> Iterator[tuple[int, SourceFile]]:
    for file in upload.files.all():
        twins = SourceFile.objects.filter(sha256=file.sha256, role=file.role, upload__in=_later(upload))
        twins = twins.filter(upload__partial=upload.partial).select_related("upload").order_by("upload")
        for capture in file.captures.all() if twins.exists() else ():
            own = Capture.with_withdrawn.filter(file=OuterRef("pk"), store=capture.store_id, surface=capture.surface)
            reaching = Q(upload__stores=capture.store_id) if capture.store_id else Q(upload__feed=capture.feed_id)
            # One that was stored anew is what any after it repeated.
            if (first := twins.filter(reaching).annotate(stored=Exists(own)).first()) and not first.stored:
                yield capture.pk, first


def _repeated_checks(upload: Upload) -> Iterator[tuple[int, Upload]]:
    begun = Check.objects.in_force().filter(sent_with=upload)
    with_batches = _later(upload).filter(files__role__in=(Role.BATCH, Role.RECORD), checks__in=begun).distinct()
    for later in with_batches.order_by("-pk"):
        known = [said["batch"] for said in later.outcome if isinstance(said, dict) and said["code"] == "batch_known"]
        repeated = begun.filter(uploads=later, batch__reference__in=bulk.among(known))
        yield from ((check, later) for check in repeated.values_list("pk", flat=True))
