import json
from argparse import ArgumentParser
from datetime import date
from typing import Any

from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.tables.places import rows_for
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import read_table
from pricedesk.cli.printing import aligned, csv_text, printable, problem_lines
from pricedesk.cli.reports import problems_json
from pricedesk.management import base

FIELDS = ("item_ref", "price", "line", "printed", "stamped_on")


class Command(base.StandaloneCommand):
    help = "Show how one surface file is read. Needs no database and stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        parser.add_argument("--profile", help="a TOML file, or a preset's name")
        parser.add_argument("--surface", choices=list(map(str, SURFACE_ROLES)), default="pos")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        currency = base.currency_option(options["currency"])
        table = read_table(base.load(options["file"]), Role(options["surface"]), base.load_profile(options["profile"]))
        if options["store"]:
            table = rows_for(table, options["store"])
        prices = read_prices(table, currency.code, options["as_of"] or date.today())  # noqa: DTZ011
        rows = [
            (code, currency.format(price), line, printed, stamp and stamp.isoformat())
            for code, price, line, printed, stamp in prices.frame.select("code", *FIELDS[1:]).iter_rows()
        ]
        items = [dict(zip(FIELDS, row, strict=True)) for row in rows]
        problems = problems_json(prices.problems)

        if options["format"] == "json":
            self.stdout.write(
                json.dumps({"file": table.name, "detected": table.detected, "items": items, "problems": problems})
            )
        elif options["format"] == "csv":
            self.stdout.write(csv_text(FIELDS, items), ending="")
            for line in problem_lines(problems):
                self.stderr.write(line)
        else:
            priced = sum(item["price"] is not None for item in items)
            detected = [
                f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in table.detected.items() if value
            ]
            head = [f"{table.name}: {len(items):,} items, {priced:,} with a price", *detected, ""]
            body = aligned(("Item", "Price", "Line", "As printed", "Date"), rows, figures=("Price", "Line"))
            self.stdout.write("\n".join([*map(printable, head), *body, *problem_lines(problems)]))
