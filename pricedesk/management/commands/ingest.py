import json
import time
from argparse import ArgumentParser, ArgumentTypeError
from datetime import date, datetime
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.management.base import CommandError
from django.db.models import Q
from django.urls import reverse

from batches.intake.submit import SENT_BEFORE, Incoming, NotAccepted, Submission, profile_named, submit
from batches.jobs.checks import due_to_run
from batches.models import Check, Feed, FileProblem, Store, StoreRun, Upload
from batches.models.jobs import any_worker_alive
from batches.readers.profiles import Profile
from batches.readers.records.record import Reader
from batches.readers.roles import Role
from batches.readers.source import Problem
from batches.selectors.readiness import StoreStatus, store_statuses
from batches.worker import runner
from pricedesk.api.checks import CheckSerializer
from pricedesk.api.stores import StoreSerializer
from pricedesk.cli.printing import aligned, printable, problem_lines
from pricedesk.cli.progress import showing
from pricedesk.cli.reports import problems_json
from pricedesk.management import base
from pricedesk.ops.serving import require_migrated
from pricedesk.web.submission import day_or_moment, moment_in_stores

POLL_SECONDS = 0.2
_FIGURES = ("Exceptions", "To open", "Advisories", "Cleared on unconfirmed tags")


class Command(base.PlainCommand):
    help = "Store files and have them checked, as an upload would."
    # They load every page, which takes longer than most files.
    requires_system_checks = ()
    refusals = (*base.PlainCommand.refusals, NotAccepted)

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_file_arguments(parser)
        parser.add_argument("--store", action="append", default=[], metavar="CODE", help="repeat it for more stores")
        parser.add_argument("--region", help="every store of a region")
        parser.add_argument("--all-stores", action="store_true")
        parser.add_argument("--feed", metavar="CODE", help="take the one file as this feed's, in place of a record")
        parser.add_argument("--stores", metavar="FILE", help="a table of stores to load")
        parser.add_argument("--stores-profile", metavar="PROFILE", help="how to read it")
        parser.add_argument("--history", metavar="FILE", help="past prices, or sales or purchase lines")
        parser.add_argument("--history-profile", metavar="PROFILE", help="how to read it")
        parser.add_argument("--taken-at", metavar="TIME", help="when the files were exported, such as 2026-03-07T05:30")
        parser.add_argument("--partial", action="store_true", help="an absent item is not missing")
        parser.add_argument("--batch-ref", default="", help="in place of the batch's own")
        parser.add_argument(
            "--effective-from", type=_effective, metavar="DATE", help="a day or a time, in place of the batch's own"
        )
        parser.add_argument("--wait", action="store_true", help="wait for the checks; with no worker, run them here")
        parser.add_argument("--no-history", action="store_true", help="with --wait: leave price history to a worker")
        parser.add_argument("--format", choices=("table", "json"), default="table")

    def handle(self, *args: Any, **options: Any) -> None:
        require_migrated()
        base.check_file_arguments(options)
        upload, is_new = submit(self.submission(options), None)
        if options["wait"]:
            _wait(upload, with_history=not options["no_history"])
        if upload.state == Upload.State.FAILED:
            raise NotAccepted(upload.error)
        self.report(upload, is_new=is_new, as_json=options["format"] == "json")
        if refused := upload.parts.filter(state=Upload.State.FAILED).values_list("error", flat=True):
            raise NotAccepted(" ".join(refused))
        if options["wait"] and (failed := StoreRun.objects.filter(store__uploads=upload).exclude(error="").first()):
            raise CommandError(f"The check of {failed.store} failed: {failed.error}")

    def submission(self, options: dict[str, Any]) -> Submission:
        feed = None
        if options["feed"] and not (feed := Feed.objects.filter(code=options["feed"]).first()):
            raise base.Misuse(f'There is no feed "{options["feed"]}". Add it on the Feeds page.')
        files = []
        for role in Role:
            if options[role]:
                source, profile = base.load(options[role]), _profile(options.get(f"{role}_profile"))
                stands_for = Role(feed.role) if feed and role is Role.RECORD else role
                files.append(Incoming(stands_for, ContentFile(source.data, source.name), profile))
        stores = _stores(options)
        try:
            taken_at = moment_in_stores(options["taken_at"], stores, feed) if options["taken_at"] else None
        except ValueError as error:
            raise base.Misuse(f"--taken-at: {error}") from None
        reader = Reader(options["reader"]) if options["reader"] else None
        return Submission(
            files, stores, feed, taken_at, options["partial"], options["batch_ref"], options["effective_from"], reader
        )

    def report(self, upload: Upload, *, is_new: bool, as_json: bool) -> None:
        checks = upload.checks.select_related("store", "batch", "rulebook").order_by("store__code", "pk")
        found = FileProblem.objects.filter(file__upload__in=[upload, *upload.parts.all()]).values_list(
            "file__name", "line", "message"
        )
        problems = [Problem(*problem) for problem in found]
        statuses = store_statuses(upload.stores.all()) if upload.state == Upload.State.DONE else []
        if as_json:
            answer = {"upload": upload.pk, "state": upload.state, "new": is_new, "outcome": upload.outcome_sentences}
            answer |= {
                "checks": CheckSerializer(checks, many=True).data,
                "stores": StoreSerializer(statuses, many=True).data,
            }
            self.stdout.write(json.dumps(answer | {"problems": problems_json(problems)}))
            return
        lines = [f"{upload}: {upload.state}.", *map(printable, upload.outcome_sentences)]
        if not is_new:
            lines.insert(0, SENT_BEFORE)
        if upload.state == Upload.State.UNCONFIRMED:
            lines.append(
                f"Nothing is checked until a person confirms the reading, at {reverse('reading', args=[upload.pk])}"
            )
        if upload.in_progress and not any_worker_alive():
            lines.append("No worker is running. Start `pricedesk worker`, or use --wait.")
        if rows := [_row(check) for check in checks]:
            lines += ["", *aligned(("Store", "Batch", "State", "Route", *_FIGURES), rows, figures=_FIGURES)]
        if statuses:
            headers = ("Store", "Readiness", "Compared", "Overcharges", "Why")
            lines += ["", *aligned(headers, map(_store_row, statuses), figures=headers[2:4])]
        self.stdout.write("\n".join([*lines, *problem_lines(problems)]))


def _effective(text: str) -> date | datetime:
    try:
        return day_or_moment(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _store_row(status: StoreStatus) -> list[object]:
    compared = f"{status.coverage.compared:,} of {status.coverage.items:,}"
    why = "; ".join(reason.text for reason in status.reasons)
    return [status.store.code, status.readiness, compared, status.counts["overcharges"], why]


def _row(check: Check) -> list[object]:
    figures = check.exceptions, check.records_to_open, check.advisories, check.cleared_on_unconfirmed_tags
    known = check.state == Check.State.DONE
    return [check.store.code, check.batch.reference, check.state, check.route, *(n if known else None for n in figures)]


def _profile(name: str | None) -> Profile | None:
    if not name:
        return None
    return base.load_profile(name) if Path(name).is_file() else profile_named(name)


def _stores(options: dict[str, Any]) -> list[Store]:
    everything = {store.code.lower(): store for store in Store.objects.all()}
    if unknown := [code for code in options["store"] if code.lower() not in everything]:
        raise base.Misuse(
            f'There is no store "{unknown[0]}". Add it in the browser, or with: ingest --stores FILE --wait'
        )
    active = [store for store in everything.values() if store.active]
    region = [s for s in active if options["region"] and s.region.lower() == options["region"].lower()]
    if options["region"] and not region:
        raise base.Misuse(f'No active store is in the region "{options["region"]}".')
    named = [everything[code.lower()] for code in options["store"]]
    return list(dict.fromkeys(named + (active if options["all_stores"] else region)))


def _wait(upload: Upload, *, with_history: bool) -> None:
    with showing() as say:
        while doing := _doing(upload):
            say(doing)
            if not any_worker_alive():
                runner.sweep()
                if runner.run_next():
                    continue
            time.sleep(POLL_SECONDS)
        if with_history and not any_worker_alive():
            say("Writing price history")
            runner.run_pending()


def _doing(upload: Upload) -> str:
    upload.refresh_from_db()
    if upload.in_progress:
        return upload.progress or "Reading the files"
    if unread := upload.parts.filter(state__in=(Upload.State.QUEUED, Upload.State.RUNNING)).count():
        return f"Reading the archive's files: {unread:,} to go"
    stores = Store.objects.filter(Q(pk__in=upload.stores.all()) | Q(pk__in=upload.checks.values("store")))
    left = due_to_run().filter(target__in=stores).count() if upload.state == Upload.State.DONE else 0
    return f"Checking: {left:,} of {stores.count():,} to go" if left else ""
