from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pricedesk.cli.progress import showing
from pricedesk.management import base
from pricedesk.ops import backups
from pricedesk.ops.serving import require_migrated


class Command(base.PlainCommand):
    help = "Write the database and every stored file to one new file. The server and workers may go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="such as pricedesk-2026-03-07.zip")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        require_migrated()
        with showing() as say:
            manifest = backups.back_up(file, say)
        self.stdout.write(f"Wrote {backups.contents(manifest)} to {file}.")
