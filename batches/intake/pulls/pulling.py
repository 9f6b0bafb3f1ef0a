"""The job that fetches a feed's new files. Each then takes the same way as any other."""

import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import IO

from django.conf import settings
from django.core.files import File
from django.db import DatabaseError

from batches import jobs
from batches.captures.surfaces import expected_by, zone_for
from batches.domain.schedules import next_time
from batches.feeds.alerts import report_pull
from batches.intake.pending import IGNORED
from batches.intake.submit import CannotStore, plain_name
from batches.intake.unattended import refuse, take
from batches.lib import clock, outbound
from batches.lib.bulk import among
from batches.models import Feed, FeedAlert, FeedSource, Job, RemoteFile, Upload
from batches.readers import limits
from batches.readers.source import Refusal
from batches.readers.values.names import moments_in_name

from . import s3, sftp, web
from .remote import Changed, Listed

LISTINGS = {"https": web.listing, "http": web.listing, "sftp": sftp.listing, "s3": s3.listing}
SECONDS = 600
MOST_FILES = 100_000
# A pull starts no file after this long. The rest come with the next, at once.
_STARTS_FILES_FOR = 120
_RETRY_AFTER = timedelta(minutes=1)
_SETTLES_WITHIN = timedelta(minutes=30)
# So that a file which is there in time is not called late.
_BEFORE_ITS_HOUR = timedelta(minutes=3)


def run(claim: jobs.Claim) -> None:
    source = FeedSource.objects.select_related("feed").filter(feed=claim.job.target, feed__active=True).first()
    if source is None:
        with claim.publishing() as job:
            Job.objects.filter(pk=job.pk).update(run_at=None)
        return
    pull, error = _Pull(claim, source), ""
    try:
        with outbound.calling(SECONDS, (DatabaseError, jobs.ClaimLost)):
            pull.fetch()
    except outbound.OutboundError as failure:
        error = str(failure)
    with claim.publishing() as job:
        Job.objects.filter(pk=job.pk).update(run_at=_finish(source, error, pull.again_at))


def fail(job: Job, message: str) -> None:
    if source := FeedSource.objects.filter(feed=job.target).first():
        job.run_at = _finish(source, message, None)


def _finish(source: FeedSource, error: str, again_at: datetime | None) -> datetime | None:
    """Returns when to pull next."""
    now, feed = clock.now(), source.feed
    FeedSource.objects.filter(pk=source.pk).update(pulled_at=now, error=error)
    report_pull(feed, error)
    if error:
        # Soon at first, and then ever less often, so that a wrong password does not lock the account.
        alert = feed.alerts.filter(kind=FeedAlert.Kind.PULL, closed_at=None).first()
        again_at = now + min(_RETRY_AFTER + (now - alert.opened_at if alert else timedelta()), timedelta(hours=1))
    scheduled = next_time(source.schedule, now, feed.zone, _before_its_hours(feed, now))
    return min(filter(None, (scheduled, again_at)), default=None)


def _before_its_hours(feed: Feed, now: datetime) -> Iterator[datetime]:
    for zone, hour in {(zone_for(store, [feed]), expected_by(store, [feed])) for store in feed.served_stores()}:
        for day in (clock.local_day(now, zone) + timedelta(days=ahead) for ahead in (0, 1)):
            yield clock.local_moment(day, zone, hour) - _BEFORE_ITS_HOUR


class _Pull:
    def __init__(self, claim: jobs.Claim, source: FeedSource) -> None:
        self.claim, self.source, self.feed = claim, source, source.feed
        # Set where files are left for later.
        self.again_at: datetime | None = None

    def fetch(self) -> None:
        until, settle = time.monotonic() + _STARTS_FILES_FOR, timedelta(seconds=settings.INBOX_SETTLE_SECONDS)
        with LISTINGS[self.source.shown_url.partition(":")[0]](self.source) as listed:
            if len(listed) > MOST_FILES:
                raise outbound.OutboundError(f"The source holds over {MOST_FILES:,} files. Move the old ones away.")
            files, now, faults = [each for each in listed if self._is_wanted(each.name)], clock.now(), []
            waiting = self._waiting(files, now)
            for file in sorted(files, key=lambda each: (each.modified_at or now, each.name)):
                if not (row := waiting.get(file.name)):
                    continue
                if file.may_grow and now - row.seen_since < settle:
                    self.again_at = now + settle
                    if now - (row.waits_since or now) > _SETTLES_WITHIN:
                        faults.append(f"{plain_name(file.name)} keeps changing, so it is never whole.")
                elif time.monotonic() > until:
                    self.again_at = now
                    break
                elif fault := self._fetch_one(file, row):
                    faults.append(fault)
        if faults:
            raise outbound.OutboundError(faults[0])

    def _is_wanted(self, name: str) -> bool:
        pattern = self.source.pattern or self.feed.file_pattern.replace("{store}", "*") or "*"
        is_one_file = self.source.shown_url.startswith("http")
        return is_one_file or (fnmatchcase(name.lower(), pattern.lower()) and not IGNORED.search(name))

    def _waiting(self, files: list[Listed], now: datetime) -> dict[str, RemoteFile]:
        """By name, those whose version has not been taken."""
        known, changed = {row.name: row for row in self.source.files.all()}, []
        for file in files:
            row = known.setdefault(file.name, RemoteFile(source=self.source, name=file.name))
            if row.version != file.version:
                row.version, row.seen_since, row.waits_since = file.version, now, row.waits_since or now
                changed.append(row)
        # A listing can be empty for a moment, so what has gone is forgotten only once it is old.
        names, long_ago = {file.name for file in files}, now - timedelta(days=90)
        gone = [row.pk for name, row in known.items() if name not in names and row.seen_since < long_ago]
        with self.claim.publishing():
            FeedSource.objects.filter(pk=self.source.pk).update(matched=len(files))
            RemoteFile.objects.filter(pk__in=among(gone)).delete()
            for row in changed:
                row.save()
        return {name: row for name, row in known.items() if row.waits_since}

    def _fetch_one(self, file: Listed, row: RemoteFile) -> str:
        """Returns why it could not be had. No file stops the others."""
        name = plain_name(file.name)
        try:
            with tempfile.TemporaryFile() as copy:
                self._take(file, name, row, copy)
        except (Changed, FileNotFoundError):
            self.again_at = clock.now() + _RETRY_AFTER
        except PermissionError:
            return f"This user may not read {name}."
        except CannotStore as error:
            return str(error)
        return ""

    def _take(self, file: Listed, name: str, row: RemoteFile, copy: IO[bytes]) -> None:
        refusal = ""
        try:
            limits.check_size(name, file.size)
        except Refusal as too_large:
            refusal = str(too_large)
        else:
            for chunk in file.chunks():
                copy.write(chunk)
                if copy.tell() > file.size:
                    raise Changed
            if copy.tell() != file.size:
                raise Changed
        # An old file on the server must not pass for today's. A date in its name comes first, as for any file.
        taken_at = min(file.modified_at, clock.now()) if file.modified_at and not any(moments_in_name(name)) else None
        if (
            taken_at
            and row.upload
            and taken_at <= (row.upload.taken_at or row.upload.received_at)
            and row.upload.state == Upload.State.DONE
        ):
            taken_at = None  # An older file has been put back, and is what the source says now.
        copy.flush()
        # Storing a file may reach a bucket of the operator's, which is no typed address.
        with outbound.unguarded():
            upload = (
                refuse(self.feed, name, file.size, refusal)
                if refusal
                else take(self.feed, File(copy, name), taken_at=taken_at)
            )
        # After a crash just here it is sent again, which changes nothing.
        with self.claim.publishing():
            RemoteFile.objects.filter(pk=row.pk).update(waits_since=None, upload=upload)
