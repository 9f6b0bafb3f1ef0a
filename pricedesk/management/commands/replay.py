import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from batches.domain.watchers.terms import Signal
from batches.readers.source import Problem
from evaluation.replay.days import NothingToReplay
from evaluation.replay.run import replay
from evaluation.replay.scores import DETECTORS, Scores
from pricedesk.cli.printing import aligned, csv_text
from pricedesk.management import base

from .watch import CaptureCommand

FAILED = 1
HEADINGS = {"status_polling": "Polling", "rolling_baseline": "Rolling"} | {s.value: f"+{s}" for s in Signal}


class Command(CaptureCommand):
    help = "Stage breaks and ordinary days on generated captures or your own, and count what the watchers catch."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", metavar="FILE", help="one feed's full captures, oldest first")
        parser.add_argument("--seed", type=int, default=1)
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        problems: list[Problem] = []
        try:
            scores = replay(list(self.snapshots(options, problems)), self.thresholds(options), options["seed"])
        except NothingToReplay as error:
            raise base.Misuse(f"{options['files'][0]}: {error}") from None

        rows = [row | row["flagged"] for row in scores.to_json()["conditions"]]
        csv = csv_text(("condition", "broken", "captures", *DETECTORS), rows)
        for failure in scores.failures if options["format"] == "csv" else ():
            self.stderr.write(failure)
        self.answer(options["format"], problems, document=scores.to_json(), csv=csv, table=_lines(scores))
        if scores.failures:
            sys.exit(FAILED)


def _lines(scores: Scores) -> Iterator[str]:
    yield scores.source
    yield "Each figure counts captures flagged. Polling trusts the export's own status. Rolling is all the watchers"
    yield "with no quarantine. Each +watcher includes those to its left, so the last is the whole product."
    figures = ("Captures", *(HEADINGS[name] for name in DETECTORS))
    for broken, title in ((True, "Breaks caught"), (False, "False alarms")):
        tallies = [*(tally for tally in scores.tallies if tally.broken == broken), scores.total(broken)]
        rows = [(tally.condition, tally.captures, *(tally.flagged[name] for name in DETECTORS)) for tally in tallies]
        yield ""
        yield from aligned((title, *figures), rows, figures=figures)
    yield "\nNot caught" if scores.not_caught else "\nEvery staged break was caught."
    for tally in scores.not_caught:
        yield f"  {tally.condition}: {tally.captures - tally.suspect} of {tally.captures}"
    yield ""
    yield from scores.failures or [f"Every watcher adds something. False alarms: {scores.false_alarm_rate:.1%}."]
