from argparse import ArgumentParser
from datetime import date
from typing import IO, Any, cast

import rapidjson

from batches.domain.reconcile import Report, Setting, reconcile_record, reconcile_tables
from batches.intake.llm.config import configured
from batches.readers.records.record import Reader
from batches.readers.roles import CHECK_ROLES
from batches.readers.tables.catalogue import surfaces_named
from batches.readers.tables.cells import Unusable
from pricedesk.cli.llm_reports import prompt_text, reconcile_by_llm
from pricedesk.cli.printing import problem_lines
from pricedesk.cli.reports import report_csv, report_json, report_lines
from pricedesk.management import base
from rulebooks.terms import SURFACES


class Command(base.StandaloneCommand):
    help = (
        "Compare the shelf, the till and the web shop, with a batch or without. Needs no database and stores nothing."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_file_arguments(parser)
        parser.add_argument("--surfaces", default="", metavar="shelf,pos", help="the surfaces that the store has")
        parser.add_argument("--zone", help="the store's price zone, where rows name one")
        parser.add_argument("--region", help="the store's region, where rows name one")
        parser.add_argument("--show-prompt", action="store_true", help="print what a model would be sent, and stop")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        base.check_file_arguments(options)
        if options["show_prompt"]:
            if not options["record"]:
                raise base.Misuse("--show-prompt needs a batch record.")
            self.stdout.write(prompt_text(base.load(options["record"]), as_json=options["format"] == "json"))
            return
        by_llm = None
        if options["reader"] == Reader.LLM:
            by_llm = reconcile_by_llm(configured(), base.load(options["record"]), self.setting(options))
        report = by_llm.report if by_llm else self.reconcile(options)
        if options["format"] == "table":
            self.stdout.write("\n".join([*report_lines(report), *(by_llm.lines() if by_llm else ())]))
            return
        self.stdout.ending = ""
        if options["format"] == "json":
            read_by = {"reader": options["reader"] or Reader.PLAIN, "model": by_llm and by_llm.to_json()}
            rapidjson.dump(read_by | report_json(report), cast(IO[str], self.stdout))
            self.stdout.write("\n")
            return
        for line in problem_lines(report.problems):
            self.stderr.write(line)
        self.stdout.writelines(report_csv(report))

    def setting(self, options: dict[str, Any]) -> Setting:
        try:
            surfaces = surfaces_named(options["surfaces"]) or SURFACES
        except Unusable as error:
            raise base.Misuse(f"--surfaces: {error}") from None
        as_of = options["as_of"] or date.today()  # noqa: DTZ011 - the day where the command is run
        return Setting(
            as_of,
            base.currency_option(options["currency"]),
            surfaces,
            options["store"],
            options["zone"],
            options["region"],
        )

    def reconcile(self, options: dict[str, Any]) -> Report:
        setting = self.setting(options)
        if options["record"]:
            return reconcile_record(base.load(options["record"]), setting)
        surfaces = sum(bool(options[surface]) for surface in setting.surfaces)
        nothing = base.Misuse("There is nothing to compare. Give two of --shelf, --pos and --digital, or a batch.")
        if not options["batch"] and not surfaces:
            raise nothing
        files = {
            role: (base.load(options[role]), base.load_profile(options[f"{role}_profile"]))
            for role in CHECK_ROLES
            if options[role]
        }
        report = reconcile_tables(files, setting)
        # One file is enough where its labels or a promotion can be held against its prices.
        if not options["batch"] and surfaces == 1 and not (options["promotions"] or report.has_labels):
            raise nothing
        return report
