from argparse import ArgumentParser
from typing import Any

from pricedesk.accounts.people import load_people
from pricedesk.management import base
from pricedesk.ops.serving import require_migrated


class Command(base.PlainCommand):
    help = "Add and update people and their roles from a table. It is loaded whole or not at all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="columns: username, name, email, role, store, region, active")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        require_migrated()
        counts = load_people(base.load(file), None)
        self.stdout.write(f"People added: {counts['added']:,}. Updated: {counts['updated']:,}.")
