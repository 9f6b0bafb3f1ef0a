from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from batches.domain.watchers.reading import snapshot_of
from batches.domain.watchers.series import watch
from batches.domain.watchers.snapshot import Snapshot
from batches.domain.watchers.terms import Health
from batches.domain.watchers.thresholds import DEFAULTS, WatcherThresholds
from batches.readers.profiles import Profile
from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.source import Problem, Refusal, Source
from batches.readers.tables.places import rows_for
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import read_table
from batches.readers.values.names import moments_in_name
from pricedesk.cli.printing import aligned, csv_text
from pricedesk.management import base

FIELDS = ("file", "verdict", "signals", "items", "reason")
# A broken column is a problem on every row of every capture.
LISTED_PROBLEMS = 20


class CaptureCommand(base.StandaloneCommand):
    """Reads one feed's captures."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--profile", help="a TOML file, or a preset's name")
        parser.add_argument("--surface", choices=list(map(str, SURFACE_ROLES)), default="pos")
        parser.add_argument("--thresholds", metavar="FILE", help="a TOML file of the limits to change")
        super().add_arguments(parser)

    def thresholds(self, options: dict[str, Any]) -> WatcherThresholds:
        return WatcherThresholds.from_toml(base.load(options["thresholds"])) if options["thresholds"] else DEFAULTS

    def snapshots(self, options: dict[str, Any], problems: list[Problem]) -> Iterator[Snapshot]:
        """One at a time, so that a year of captures is never held at once."""
        profile, currency = base.load_profile(options["profile"]), base.currency_option(options["currency"])
        for source in map(base.load, options["files"]):
            try:
                table = read_table(source, Role(options["surface"]), profile, currency.code)
            except Refusal as refusal:
                problems.append(refusal.problem)
                yield Snapshot.unreadable(refusal.problem.message)
                continue
            table = rows_for(table, options["store"])
            prices = read_prices(table, currency.code, options["as_of"] or _day_of(source, profile))
            problems += prices.problems[:LISTED_PROBLEMS]
            if unlisted := prices.problems[LISTED_PROBLEMS:]:
                problems.append(Problem(source.name, None, f"{len(unlisted):,} more. `pricedesk preview` lists all."))
            yield snapshot_of(table, prices, full=not options.get("partial"))


class Command(CaptureCommand):
    help = "Judge one feed's captures, oldest first. Needs no database and stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")
        parser.add_argument("--partial", action="store_true", help="the files hold only some of the items")
        parser.add_argument("--accept", action="append", default=[], metavar="FILE", help="take it as the new normal")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        problems: list[Problem] = []
        accepted = _positions(options["accept"], options["files"])
        judgements = watch(self.snapshots(options, problems), self.thresholds(options), accepted)
        captures: list[dict[str, Any]] = [
            {
                "file": file.encode(errors="replace").decode(),
                "verdict": judgement.verdict,
                "signals": judgement.signals,
                "items": judgement.figures.items,
                "reason": judgement.reason,
                "measures": [measure.to_json() for measure in judgement.measures],
            }
            for file, judgement in zip(options["files"], judgements, strict=True)
        ]

        rows = [(c["file"], c["verdict"], f"{c['items']:,}", " ".join(c["signals"]), c["reason"]) for c in captures]
        body = aligned(("File", "Verdict", "Items", "Signals", "Why"), rows, figures=("Items",))
        counts = Counter(capture["verdict"] for capture in captures)
        total = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Health if counts[verdict])
        csv = csv_text(FIELDS, captures)
        self.answer(options["format"], problems, document={"captures": captures}, csv=csv, table=[*body, "", total])


def _day_of(source: Source, profile: Profile) -> date:
    """An old capture's sale dates are held against its own day, where its name leaves no doubt of it."""
    days = {named.day for named in moments_in_name(Path(source.name).name, profile.date_order)}
    return days.pop() if len(days) == 1 else date.today()  # noqa: DTZ011


def _positions(accepted: list[str], files: list[str]) -> set[int]:
    paths = [Path(file).resolve() for file in files]
    for file in accepted:
        if Path(file).resolve() not in paths:
            raise base.Misuse(f"{file}: --accept names a file that is not one of the captures. List it among them.")
    return {paths.index(Path(file).resolve()) for file in accepted}
