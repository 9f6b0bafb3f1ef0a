"""The job that gives back to earlier imports of price history the days that a withdrawn one had replaced."""

import logging

from batches import jobs
from batches.jobs.rises import forget_cycling, request_judging
from batches.models import Job, SourceFile, Upload
from batches.readers.roles import Role

from .contents import Contents
from .history import save_history

logger = logging.getLogger(__name__)


def run(claim: jobs.Claim) -> None:
    withdrawn = Upload.objects.get(pk=claim.job.target)
    stores = set(withdrawn.stores.all())
    imports = SourceFile.objects.filter(role=Role.HISTORY, upload__state=Upload.State.DONE, upload__withdrawn_at=None)
    earlier = imports.filter(upload__lt=withdrawn.pk, upload__stores__in=stores).distinct()
    for file in earlier.select_related("upload").order_by("-pk"):
        contents = Contents(file.upload, list(file.upload.stores.all()))
        contents.read(file)
        with claim.publishing():
            jobs.lock(Job.Kind.CHECK_STORE, (store.pk for store in stores))
            # It may have been withdrawn too while it was read.
            for draft in contents.histories if imports.filter(pk=file.pk).exists() else ():
                draft.stores = [store for store in draft.stores if store in stores]
                save_history(draft, replace=False)
    with claim.publishing():
        forget_cycling(store.pk for store in stores)
        request_judging((store.pk for store in stores), [""])


def fail(job: Job, message: str) -> None:
    logger.error("The prices that upload %s replaced are not all back. Import them again: %s", job.target, message)
