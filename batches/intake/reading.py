"""The job that reads an upload, stores it whole or not at all, and asks for its stores to be checked."""

from collections import Counter

from django.db import transaction
from django.template.defaultfilters import pluralize

from batches import jobs
from batches.captures.products import load_catalogue
from batches.captures.taken import TakenTime
from batches.domain.join import Catalogue
from batches.feeds import alerts, refusals
from batches.jobs.checks import request_checks
from batches.lib import bulk, clock
from batches.models import Check, FileProblem, Job, SourceFile, Store, Upload
from batches.prices.batches import save_batch
from batches.readers.records.record import Reader
from batches.readers.roles import Role
from batches.readers.source import Refusal

from . import repairs
from .captures import SaveOutcome, save_capture
from .catalogue import save_catalogue, save_placements
from .contents import Contents
from .history import save_history
from .promotions import save_promotions
from .stores import load_stores

_LONG_READ_BYTES = 2_000_000


def run(claim: jobs.Claim) -> None:
    # The batch goes last, because one with no date takes the day of the files sent with it.
    files = sorted(_files_of(claim.job.target), key=lambda file: file.role == Role.BATCH)
    upload = files[0].upload
    if not upload.in_progress:
        return
    for file in files:
        file.upload = upload
    contents = Contents(upload, _stores_of(upload))
    Upload.objects.filter(pk=upload.pk, state=Upload.State.QUEUED).update(state=Upload.State.RUNNING)
    at_fault = files[0]
    try:
        if upload.reader == Reader.MODEL:
            from . import llm_reading  # noqa: PLC0415 - slow to load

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
        with claim.publishing() as job:
            _Saver(contents).save(job)
    except Refusal as refusal:
        with claim.publishing():
            contents.report(at_fault, [refusal.problem])
            _finish(contents, Upload.State.FAILED, str(refusal))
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


@transaction.atomic(savepoint=False)
def _finish(contents: Contents, state: Upload.State, error: str = "") -> None:
    upload = contents.upload
    upload.state, upload.error, upload.finished_at, upload.progress = state, error, clock.now(), ""
    if state == Upload.State.FAILED:
        upload.fingerprint, upload.outcome = None, []
    upload.save(update_fields=["state", "error", "finished_at", "progress", "fingerprint", "outcome"])
    if state == Upload.State.FAILED:
        refusals.record(upload)
    problems = sorted(dict.fromkeys(contents.problems), key=lambda pair: (pair[0].pk, pair[1].line or 0))
    rows = ({"file_id": file.pk, "store_code": p.store, "line": p.line, "message": p.message} for file, p in problems)
    bulk.insert(FileProblem, rows)


class _Saver:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.upload = contents, contents.upload
        self.changed: set[int] = set()
        self.checks: list[Check] = []

    def save(self, job: Job) -> None:
        contents = self.contents
        everywhere = contents.catalogue or contents.store_rows
        stores = list(Store.objects.all()) if everywhere else contents.stores
        # Holding these keeps two uploads for one store, and that store's check, from interleaving.
        held = jobs.lock(Job.Kind.CHECK_STORE, (store.pk for store in stores))
        self.save_stores()
        self.save_catalogue(stores)
        catalogue = load_catalogue() if contents.batches or contents.promotions else Catalogue()
        self.save_batches(catalogue)
        self.save_promotions(catalogue)
        self.save_captures()
        self.save_histories()
        queued = request_checks(self.changed, held)
        jobs.hand_turn_to_check(job, held)
        self.upload.checks.add(*(self.checks or queued))
        _finish(contents, Upload.State.DONE)
        self.dismiss_earlier_failures()

    def tell(self, sentence: str) -> None:
        self.upload.outcome.append(sentence)

    def save_stores(self) -> None:
        if rows := self.contents.store_rows:
            self.changed |= {store.pk for store in load_stores(rows, self.upload.files.get().name)}
            self.tell(f"Loaded {_counted(len(rows), 'store')}.")

    def save_catalogue(self, stores: list[Store]) -> None:
        if draft := self.contents.catalogue:
            self.contents.report(draft.file, save_catalogue(draft.rows, draft.columns))
            for store, rows in draft.placements:
                save_placements(rows, store)
            self.changed |= {store.pk for store in stores}
            self.tell(f"Loaded {_counted(len(draft.rows.entries), 'item')} into the catalogue.")

    def save_batches(self, catalogue: Catalogue) -> None:
        sentences: Counter[str] = Counter()
        for draft in self.contents.batches:
            roster, name = draft.roster, draft.reference
            roster.merge_repeats(catalogue.identities)
            if draft.file:
                self.contents.report(draft.file, roster.problems, draft.store_code)
            begun, held = save_batch(draft, catalogue)
            self.checks += begun + held
            self.changed |= {check.store_id for check in begun}
            for check in begun:
                what = f"revision {check.revision} of batch {name}" if check.revision > 1 else f"batch {name}"
                day = "" if roster.effective_from else f" It states no day, so {draft.default_day} is assumed."
                drops = " Items that it no longer lists are withdrawn." * (check.revision > 1)
                sentences[f"Stored {what} for \0.{day}{drops}"] += 1
            for check in held:
                same = check.batch.digest == draft.digest
                sentences[
                    f"Batch {name} {'was already stored' if same else 'has a newer revision, which stands'} for \0."
                ] += 1
        for sentence, count in sentences.items():
            self.tell(sentence.replace("\0", _counted(count, "store")))

    def save_promotions(self, catalogue: Catalogue) -> None:
        stores: set[int] = set()
        for draft in self.contents.promotions:
            for reference in dict.fromkeys(batch.reference for batch in self.contents.batches) or [""]:
                stores |= {store.pk for store in save_promotions(draft, reference, catalogue)}
        self.changed |= stores
        if any(draft.promotions.rows or draft.file.role == Role.PROMOTIONS for draft in self.contents.promotions):
            self.tell(
                f"Stored promotions for {_counted(len(stores), 'store')}."
                if stores
                else "The promotions are unchanged."
            )

    def save_captures(self) -> None:
        fates: Counter[tuple[str, SaveOutcome]] = Counter()
        captures = [each.capture for each in self.contents.captures]
        for each, draft in zip(self.contents.captures, captures, strict=True):
            fate = save_capture(each, captures)
            stores = {draft.store_id} if draft.store_id else {store.pk for store in self.contents.stores}
            fates[draft.get_surface_display(), fate] += len(stores)
            if draft.pk:
                self.changed |= stores
                if draft.feed_id and not draft.store_id:
                    jobs.request(Job.Kind.CHAIN_HISTORY, [draft.feed_id])
        for (surface, fate), count in fates.items():
            self.tell(f"The {surface} prices for {_counted(count, 'store')} {fate.value}")
        if (feed := self.upload.feed) and feed.is_surface:
            refusals.answer(feed, self.contents.stores)
            repairs.outdate_if_well(feed)

    def save_histories(self) -> None:
        if drafts := self.contents.histories:
            days, stores = sum(map(save_history, drafts)), sum(len(draft.stores) for draft in drafts)
            self.tell(f"Stored {_counted(days, 'past price')} for {_counted(stores, 'store')}.")

    def dismiss_earlier_failures(self) -> None:
        """A corrected file answers its own rejection: it has the same name, and is not of an earlier day."""
        if self.upload.feed and self.upload.feed.is_surface:
            return
        names, stores = {file.name for file in self.upload.files.all()}, set(self.contents.stores)
        day = max((draft.taken.price_day for draft in self.contents.captures), default=None)
        failed = Upload.objects.filter(files__name__in=names, state=Upload.State.FAILED, dismissed_at=None).distinct()
        for earlier in failed.prefetch_related("files", "stores"):
            if day and day < TakenTime.of(earlier.files.all()[0], self.contents.stores).price_day:
                continue
            if earlier.files.count() <= len(names) and set(earlier.stores.all()) <= stores:
                Upload.objects.filter(pk=earlier.pk).update(dismissed_at=clock.now())
                alerts.close_dismissed(earlier)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{pluralize(count)}"


def _files_of(upload_id: int) -> list[SourceFile]:
    return list(SourceFile.objects.filter(upload=upload_id).select_related("upload__feed"))


def _stores_of(upload: Upload) -> list[Store]:
    return list(Store.objects.filter(uploads=upload))
