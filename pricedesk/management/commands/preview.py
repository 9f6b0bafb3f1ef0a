import json
from argparse import ArgumentParser
from datetime import date
from itertools import chain
from typing import Any

from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.tables.surfaces import read_prices
from pricedesk.cli.printing import aligned, csv_text, printable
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
        table = base.load_table(options, Role(options["surface"]))
        prices = read_prices(table, currency.code, options["as_of"] or date.today())  # noqa: DTZ011
        rows = [
            (code, currency.format(price), line, printed, stamp and stamp.isoformat())
            for code, price, line, printed, stamp in prices.frame.select("code", *FIELDS[1:]).iter_rows()
        ]
        items = [dict(zip(FIELDS, row, strict=True)) for row in rows]
        priced = sum(item["price"] is not None for item in items)
        detected = [
            f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in table.detected.items() if value
        ]
        head = [f"{table.name}: {len(items):,} items, {priced:,} with a price", *detected, ""]
        body = aligned(("Item", "Price", "Line", "As printed", "Date"), rows, figures=("Price", "Line"))
        document = {"file": table.name, "detected": table.detected, "items": items}
        lines = chain(map(printable, head), body)
        self.answer(options["format"], prices.problems, document=document, csv=csv_text(FIELDS, items), table=lines)
