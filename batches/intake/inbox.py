"""The watched folder: one folder for each feed, from which each file moves on to done/ or rejected/."""

import logging
import time
import uuid
from pathlib import Path

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from batches.lib import bulk, clock
from batches.models import Feed, FileProblem, PendingFile, Upload
from batches.readers.roles import Role

from .pending import files_in, stores_meant
from .submit import CannotStore, Incoming, NotAccepted, Submission, submit

logger = logging.getLogger(__name__)

# Beside a file being read: the id of its upload.
_RECEIPT = ".upload"


class Inbox:
    def __init__(self, root: Path, settle_seconds: float) -> None:
        self.root, self.settle_seconds = root, settle_seconds
        # Each file's size and time of change, and since when they have stood still. Copying can keep an old mtime.
        self._still_since: dict[tuple[Path, int, int], float] = {}
        # The feeds and stores of the files that have not stood still for long enough.
        self._pending: set[tuple[int, int]] = set()

    def scan(self) -> None:
        before, self._still_since = self._still_since, {}
        pending: set[tuple[int, int]] = set()
        for feed in Feed.objects.filter(active=True).select_related("profile"):
            try:
                pending |= {(feed.pk, store) for store in stores_meant(self._scan_feed(feed, before), feed)}
            except (OSError, CannotStore) as error:
                logger.error("The watched folder of feed %s cannot be worked: %s", feed.code, error)
        # After the uploads are made, so that no file is for a moment neither one thing nor the other.
        if pending or self._pending:
            _record(pending)
        self._pending = pending

    def _scan_feed(self, feed: Feed, before: dict[tuple[Path, int, int], float]) -> list[str]:
        """Returns the names of the files that must wait."""
        folder, waiting = self.root / feed.code, []
        (folder / "reading").mkdir(parents=True, exist_ok=True)
        for path in files_in(folder):
            status = path.stat()
            key = path, status.st_size, status.st_mtime_ns
            self._still_since[key] = before.get(key, time.monotonic())
            if key in before and time.monotonic() - before[key] >= self.settle_seconds:
                # Named by time, so that files are read in the order in which they were taken in.
                slot = folder / "reading" / f"{time.time_ns()}-{uuid.uuid4().hex[:6]}"
                slot.mkdir()
                path.rename(slot / path.name)
            else:
                waiting.append(path.name)
        for slot in sorted((folder / "reading").iterdir()):
            if slot.is_dir():
                _advance(feed, slot, folder)
        return waiting


@transaction.atomic
def _record(pairs: set[tuple[int, int]]) -> None:
    bulk.advisory_lock("pending files")
    PendingFile.objects.all().delete()
    bulk.insert(PendingFile, ({"feed_id": feed, "store_id": store} for feed, store in pairs), seen_at=timezone.now())


def _advance(feed: Feed, slot: Path, folder: Path) -> None:
    """Each step can be repeated after a crash: sending the same file again changes nothing."""
    receipt = slot / _RECEIPT
    for path in [path for path in slot.iterdir() if path != receipt]:
        if not receipt.exists() or not receipt.read_text():
            try:
                with path.open("rb") as content:
                    upload, _ = submit(Submission([Incoming(Role(feed.role), File(content))], feed=feed), None)
            except CannotStore:
                raise
            except (NotAccepted, PermissionError) as error:
                _move(path, folder / "rejected", reason=str(error))
                continue
            receipt.write_text(str(upload.pk))
        upload = Upload.objects.get(pk=int(receipt.read_text()))
        if not upload.finished:
            return
        if upload.state == Upload.State.DONE:
            _move(path, folder / "done")
        else:
            problems = FileProblem.objects.filter(file__upload=upload)
            others = [f"line {p.line}: {p.message}" for p in problems if p.message not in upload.error]
            _move(path, folder / "rejected", reason="\n".join([upload.error, *others]))
    receipt.unlink(missing_ok=True)
    slot.rmdir()


def _move(path: Path, folder: Path, reason: str = "") -> None:
    folder.mkdir(exist_ok=True)
    target = folder / path.name
    if target.exists() or len(path.name.encode(errors="replace")) > 200:
        target = folder / f"{clock.now():%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:4]}-{path.name[-50:]}"
    if reason:
        target.with_name(f"{target.name}.reason.txt").write_text(f"{reason}\n", encoding="utf-8", errors="replace")
    path.rename(target)
