from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pricedesk import backups
from pricedesk.management import base
from pricedesk.progress import showing
from pricedesk.serving import require_database


class Command(base.PlainCommand):
    help = "Load a backup into an empty installation, on either database, and migrate it to this release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        require_database()
        with showing() as say:
            manifest = backups.restore(file, say)
        self.stdout.write(f"Restored {backups.contents(manifest)}.")
