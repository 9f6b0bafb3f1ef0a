from argparse import ArgumentParser
from typing import Any

from pricedesk.accounts.models import SecondFactor
from pricedesk.management import base
from pricedesk.ops.serving import require_migrated


class Command(base.PlainCommand):
    help = "Let someone who has lost their phone and their recovery codes sign in with their password alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        require_migrated()
        if not SecondFactor.objects.filter(user__username=username).delete()[0]:
            raise base.Misuse(f"Nobody named {username} has a second factor.")
        self.stdout.write(f"The second factor of {username} is removed.")
