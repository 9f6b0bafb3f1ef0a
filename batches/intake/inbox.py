"""The watched folder: one folder for each feed, from which each file moves on to done/ or rejected/."""

import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from batches.feeds.alerts import report_folders
from batches.lib import bulk, clock
from batches.models import Feed, FileProblem, PendingFile, Upload
from rulebooks.sentences import coded

from .pending import RECEIPT, feed_folders, files_in, names_not_taken, slots_in, stores_meant, upload_of
from .submit import plain_name
from .unattended import refuse, take

logger = logging.getLogger(__name__)

_Sighting = tuple[Path, int, int]


class Inbox:
    def __init__(self, root: Path, settle_seconds: float) -> None:
        self.root, self.settle_seconds = root, settle_seconds
        # Each file's size and time of change, and since when they have stood still. Copying can keep an old mtime.
        self._still_since: dict[_Sighting, float] = {}
        # The feeds and stores of the files that have not stood still for long enough.
        self._pending: set[tuple[int, int]] = set()
        # By feed, why files lie untaken: in this scan, and as last reported.
        self._troubles: set[tuple[int | None, str]] = set()
        self._reported: set[tuple[int | None, str]] | None = None

    def scan(self) -> None:
        before, self._still_since, self._troubles = self._still_since, {}, set()
        pending: set[tuple[int, int]] = set()
        folders = feed_folders(self.root)
        for folder, feed in folders.items():
            with self._guarding(folder, feed):
                if feed.active:
                    pending |= {(feed.pk, store) for store in stores_meant(self._work(folder, feed, before), feed)}
                elif names_not_taken(folder, feed):
                    self._troubles.add((feed.pk, coded("folder_inactive", folder=folder.name)))
        for folder in {self.root, *self.root.glob("[!.]*")} - folders.keys():
            # One that may not be read, such as lost+found, is not ours.
            with suppress(OSError):
                if names_not_taken(folder, None):
                    self._troubles.add(
                        (None, coded("folder_unknown", folder=folder.name.encode(errors="replace").decode()))
                    )
        # After the uploads are made, so that no file is for a moment neither one thing nor the other.
        if pending or self._pending:
            _record(pending)
        self._pending = pending
        if self._troubles != self._reported:
            report_folders(self._troubles)
            self._reported = self._troubles

    def _work(self, folder: Path, feed: Feed, before: dict[_Sighting, float]) -> list[str]:
        """Returns the names of the files that must wait."""
        waiting = []
        if folder.name == feed.code:
            (folder / "reading").mkdir(parents=True, exist_ok=True)
        for path in files_in(folder):
            with self._guarding(folder, feed):
                status = path.stat()
                key = path, status.st_size, status.st_mtime_ns
                self._still_since[key] = before.get(key, time.monotonic())
                if key in before and time.monotonic() - before[key] >= self.settle_seconds:
                    # Named by time, so that files are read in the order in which they were taken in.
                    slot = folder / "reading" / f"{clock.now().timestamp() * 1e9:.0f}-{time.monotonic_ns()}"
                    slot.mkdir(parents=True)
                    path.rename(slot / path.name)
                else:
                    waiting.append(path.name)
        for slot in slots_in(folder):
            with self._guarding(folder, feed):
                _advance(feed, slot, folder)
        return waiting

    @contextmanager
    def _guarding(self, folder: Path, feed: Feed) -> Iterator[None]:
        """No file stops the others. It stays where it is, and is tried again in the next scan."""
        try:
            yield
        except FileNotFoundError:
            pass  # Its sender, or another worker, has moved it meanwhile.
        except Exception as error:
            logger.exception("The watched folder of feed %s cannot be worked", feed.code)
            cause = getattr(error.__cause__ or error, "strerror", None) or type(error).__name__
            self._troubles.add((feed.pk, coded("folder_stuck", folder=folder.name, cause=cause)))


@transaction.atomic
def _record(pairs: set[tuple[int, int]]) -> None:
    bulk.advisory_lock("pending files")
    PendingFile.objects.all().delete()
    bulk.insert(PendingFile, ({"feed_id": feed, "store_id": store} for feed, store in pairs), seen_at=timezone.now())


def _advance(feed: Feed, slot: Path, folder: Path) -> None:
    """Each step can be repeated after a crash: sending the same file again changes nothing."""
    receipt = slot / RECEIPT
    for path in [path for path in slot.iterdir() if path != receipt]:
        if not (upload := upload_of(slot, feed)):
            upload = _submit(feed, path)
            receipt.write_text(f"{upload.pk} {upload.files.get().sha256}")
        if not upload.finished:
            return
        if upload.state == Upload.State.DONE:
            _move(path, folder / "done")
        else:
            problems = FileProblem.objects.filter(file__upload=upload)
            others = [f"line {p.line}: {p.message}" for p in problems if p.message not in upload.error]
            _move(path, folder / "rejected", reason="\n".join([upload.error, *others]))
        receipt.unlink()
    receipt.unlink(missing_ok=True)
    slot.rmdir()


def _submit(feed: Feed, path: Path) -> Upload:
    came = path.parent.name.partition("-")[0]
    # A file that is read again days later must not pass for that day's.
    received_at = min(clock.now(), datetime.fromtimestamp(int(came[:19]) / 1e9, UTC)) if came.isdecimal() else None
    try:
        with path.open("rb") as content:
            return take(feed, File(content), received_at=received_at)
    except PermissionError:
        name = plain_name(path.name)
        error = f"{name}: The server may not read this file. Let its user read it, and send it again."
        return refuse(feed, name, path.stat().st_size, error)


def _move(path: Path, folder: Path, reason: str = "") -> None:
    folder.mkdir(exist_ok=True)
    target = folder / path.name
    if target.exists() or len(path.name.encode(errors="replace")) > 200:
        target = folder / f"{clock.now():%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:4]}-{path.name[-50:]}"
    if reason:
        target.with_name(f"{target.name}.reason.txt").write_text(f"{reason}\n", encoding="utf-8", errors="replace")
    path.rename(target)
