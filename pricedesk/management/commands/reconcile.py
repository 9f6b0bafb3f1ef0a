import json
from argparse import ArgumentParser
from datetime import date
from typing import Any

from batches.readers.catalogue import surfaces_named
from batches.readers.roles import CHECK_ROLES
from batches.readers.table import Unusable
from batches.reconcile import Report, Setting, reconcile_record, reconcile_tables
from pricedesk.management import base
from pricedesk.printing import csv_text, problem_lines
from pricedesk.reports import report_json, report_lines
from rulebooks.terms import SURFACES


class Command(base.StandaloneCommand):
    help = "Check a batch against the shelf, the till and the web shop. Needs no database and stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_file_arguments(parser)
        parser.add_argument("--surfaces", default="", metavar="shelf,pos", help="the surfaces that the store has")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        report = self.reconcile(options)
        if options["format"] == "table":
            self.stdout.write("\n".join(report_lines(report)))
            return
        answer = report_json(report)
        if options["format"] == "json":
            self.stdout.write(json.dumps(answer))
            return
        self.stdout.write(csv_text(list(answer["items"][0]), answer["items"]), ending="")
        for line in problem_lines(answer["problems"]):
            self.stderr.write(line)

    def reconcile(self, options: dict[str, Any]) -> Report:
        base.check_file_arguments(options)
        try:
            surfaces = surfaces_named(options["surfaces"]) or SURFACES
        except Unusable as error:
            raise base.Misuse(f"--surfaces: {error}") from None
        as_of = options["as_of"] or date.today()  # noqa: DTZ011 - the day where the command is run
        setting = Setting(as_of, base.currency_option(options["currency"]), surfaces, options["store"])
        if options["record"]:
            return reconcile_record(base.load(options["record"]), setting)
        if not options["batch"]:
            raise base.Misuse("There is no batch to check. Give a batch record, or --batch FILE.")
        files = {
            role: (base.load(options[role]), base.load_profile(options[f"{role}_profile"]))
            for role in CHECK_ROLES
            if options[role]
        }
        return reconcile_tables(files, setting)
