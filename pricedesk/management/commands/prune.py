from argparse import ArgumentParser
from typing import Any

from django.core.management import call_command
from django.template.defaultfilters import filesizeformat

from batches.worker import retention
from pricedesk.cli.progress import showing
from pricedesk.management import base
from pricedesk.ops.serving import require_migrated


class Command(base.PlainCommand):
    help = "Remove old cleared results, and old files that are nothing's evidence. Findings and actions always stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--keep-days", type=int, required=True, metavar="N", help=f"at least {retention.LEAST_DAYS}"
        )
        parser.add_argument("--dry-run", action="store_true", help="only say what would go")

    def handle(self, *args: Any, keep_days: int, dry_run: bool, **options: Any) -> None:
        if not retention.LEAST_DAYS <= keep_days <= 36_500:
            raise base.Misuse(
                f"--keep-days must be from {retention.LEAST_DAYS} to 36,500: checks and watchers look back."
            )
        require_migrated()
        with showing() as say:
            say("Looking for what can go")
            removed = retention.prune(keep_days, dry_run=dry_run)
        if not dry_run:
            call_command("clearsessions")
        names = ("deliveries", "cleared results", "originals", "extracts")
        counts = ", ".join(f"{removed[name]:,} {name}" for name in names)
        self.stdout.write(
            f"{'Would remove' if dry_run else 'Removed'} {counts}: {filesizeformat(removed['bytes'])} of files."
        )
