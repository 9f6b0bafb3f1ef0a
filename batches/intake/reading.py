"""The job that reads an upload, and stores it whole or not at all."""

from django.db import transaction

from batches import jobs
from batches.feeds import refusals
from batches.lib import bulk, clock
from batches.models import FileProblem, Job, Upload
from batches.readers.records.record import Reader
from batches.readers.roles import Role
from batches.readers.source import Refusal
from rulebooks.sentences import coded

from . import llm_reading, repairs, unread
from .contents import Contents
from .gaps import gaps_in, gaps_of_refusal
from .saving import Saver

_LONG_READ_BYTES = 2_000_000


def run(claim: jobs.Claim) -> None:
    upload = Upload.objects.select_related("feed").get(pk=claim.job.target)
    if not upload.in_progress:
        return
    # The catalogue gives the others their tax rates, and a batch with no date takes the day of the files sent with it.
    files = sorted(upload.files.all(), key=lambda file: (file.role != Role.CATALOGUE, file.role == Role.BATCH))
    contents = Contents(upload, list(upload.stores.all()))
    Upload.objects.filter(pk=upload.pk, state=Upload.State.QUEUED).update(state=Upload.State.RUNNING)
    at_fault = files[0]
    try:
        if upload.reader == Reader.LLM:
            contents.llm_record = llm_reading.advance(claim, files[0], contents.store_of_record(files[0]))
            if contents.llm_record is None:
                return
        for number, file in enumerate(files, start=1):
            at_fault = file
            if file.size > _LONG_READ_BYTES:
                _say(claim, upload, f"Reading {file.name}, file {number} of {len(files)}.")
            contents.read(file)
        if sum(file.size for file in files) > _LONG_READ_BYTES:
            _say(claim, upload, "Storing what was read.")
        gaps = list(gaps_in(contents))
        with claim.publishing() as job:
            Saver(contents).save(job)
            _tell_of_cuts(contents)
            _finish(contents, Upload.State.DONE)
            unread.record_reading(contents, gaps)
            if upload.feed and upload.feed.is_surface:
                repairs.outdate_if_well(upload.feed)
    except Refusal as refusal:
        gaps = list(gaps_of_refusal(upload))
        with claim.publishing():
            contents.report(at_fault, [refusal.problem])
            _finish(contents, Upload.State.FAILED, str(refusal))
            unread.record_refusal(upload, gaps)
    if upload.state == Upload.State.FAILED or any(draft.capture.suspect for draft in contents.captures):
        repairs.propose(files[0], contents.stores)


def _say(claim: jobs.Claim, upload: Upload, progress: str) -> None:
    with claim.publishing():
        Upload.objects.filter(pk=upload.pk).update(progress=progress)


def fail(job: Job, message: str) -> None:
    upload = Upload.objects.get(pk=job.target)
    if upload.in_progress:
        names = ", ".join(file.name for file in upload.files.all())
        _finish(Contents(upload, []), Upload.State.FAILED, f"{names}: {message}")
        # Opening its files may be what killed the workers.
        unread.record_refusal(upload, gaps_of_refusal(upload, skim=False))


def _tell_of_cuts(contents: Contents) -> None:
    for file, stores in contents.cut_off.items():
        figures = {"file": file.name, "store_codes": [store.code for store in stores]}
        contents.upload.outcome.insert(0, {"code": "cut_short", **figures})
        refusals.log(contents.upload, coded("cut_short", **figures))


@transaction.atomic(savepoint=False)
def _finish(contents: Contents, state: Upload.State, error: str = "") -> None:
    upload = contents.upload
    upload.state, upload.error, upload.finished_at, upload.progress = state, error, clock.now(), ""
    if state == Upload.State.FAILED:
        upload.fingerprint, upload.outcome = None, []
    upload.save(update_fields=["state", "error", "finished_at", "progress", "fingerprint", "outcome"])
    problems = sorted(dict.fromkeys(contents.problems), key=lambda pair: (pair[0].pk, pair[1].line or 0))
    rows = ({"file_id": file.pk, "store_code": p.store, "line": p.line, "message": p.message} for file, p in problems)
    bulk.insert(FileProblem, rows)
