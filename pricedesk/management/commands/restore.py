from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pricedesk.cli.progress import showing
from pricedesk.management import base
from pricedesk.ops import backups
from pricedesk.ops.serving import require_database


class Command(base.PlainCommand):
    help = "Load a backup into an empty installation, on either database, and migrate it to this release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        require_database()
        with showing() as say:
            manifest = backups.restore(file, say)
        self.stdout.write(f"Restored {backups.contents(manifest)}.")
