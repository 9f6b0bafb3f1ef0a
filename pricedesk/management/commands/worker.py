import os
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from batches.worker.supervisor import supervise
from pricedesk.management.base import PlainCommand
from pricedesk.ops.serving import require_migrated


class Command(PlainCommand):
    help = "Read uploads, run checks and watch the inbox folder, until stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        # `serve` passes its own id, so that its worker ends even if it is killed outright.
        parser.add_argument("--parent", type=int, help=SUPPRESS)

    def handle(self, *args: Any, parent: int | None, **options: Any) -> None:
        require_migrated()
        supervise(should_stop=lambda: parent is not None and os.getppid() != parent)
