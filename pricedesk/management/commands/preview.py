import json
from argparse import ArgumentParser
from datetime import date
from itertools import chain
from typing import Any

from batches.readers.bundles import member_for
from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.tables.layout import UnknownColumns
from batches.readers.tables.places import rows_for
from batches.readers.tables.proposal import proposed_profile
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import read_table
from pricedesk.cli.printing import aligned, csv_text, printable
from pricedesk.management import base
from rulebooks.price_wording import terms_as_text
from rulebooks.prices import PriceTerms

FIELDS = ("item_ref", "price", "line", "printed", "stamped_on", "terms")


class Command(base.StandaloneCommand):
    help = "Show how one surface file is read. Needs no database and stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        parser.add_argument("--profile", help="a TOML file, or a preset's name")
        parser.add_argument("--surface", choices=list(map(str, SURFACE_ROLES)), default="pos")
        parser.add_argument("--propose", action="store_true", help="print only the mapping, as a profile to save")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        currency = base.currency_option(options["currency"])
        role, profile = Role(options["surface"]), base.load_profile(options["profile"])
        source = member_for(base.load(options["file"]), options["store"])
        proposed = proposed_profile(source, role, profile)
        if options["propose"]:
            self.stdout.write(proposed.to_toml())
            return
        try:
            table = rows_for(read_table(source, role, profile, currency.code), options["store"])
        except UnknownColumns:
            if all(proposed.columns.get(name) for name in ("item_ref", "price")):
                self.stderr.write(
                    "This mapping is a proposal. Check it, save it with --propose, and give it as --profile:"
                )
                self.stdout.write("\n".join(map(printable, proposed.to_toml().splitlines())))
            raise
        prices = read_prices(table, currency.code, options["as_of"] or date.today())  # noqa: DTZ011
        rows = [
            (
                code,
                currency.format(price),
                line,
                printed,
                stamp and stamp.isoformat(),
                terms and terms_as_text(PriceTerms(**terms), currency),
            )
            for code, price, line, printed, stamp, terms in prices.frame.select("code", *FIELDS[1:]).iter_rows()
        ]
        items = [dict(zip(FIELDS, row, strict=True)) for row in rows]
        priced = sum(item["price"] is not None for item in items)
        detected = [
            f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in table.detected.items() if value
        ]
        head = [f"{table.name}: {len(items):,} items, {priced:,} with a price", *detected, ""]
        body = aligned(("Item", "Price", "Line", "As printed", "Date", "Terms"), rows, figures=("Price", "Line"))
        document = {"file": table.name, "detected": table.detected, "profile": proposed.to_toml(), "items": items}
        saving = ["", "As a profile, which --propose prints alone:", "", *proposed.to_toml().splitlines()]
        lines = chain(map(printable, head), body, map(printable, saving))
        self.answer(
            options["format"],
            [*table.notes, *prices.problems],
            document=document,
            csv=csv_text(FIELDS, items),
            table=lines,
        )
