from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command

from pricedesk.accounts.models import User
from pricedesk.accounts.views import first_account_path
from pricedesk.management.base import PlainCommand
from pricedesk.ops.serving import add_address_arguments, require_database, serve


class Command(PlainCommand):
    help = "Bring the database up to date, then run the web server and a worker until stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        require_database()
        call_command("migrate", verbosity=0)
        serve(host, port, self.announce)

    def announce(self, address: str) -> None:
        self.stdout.write(f"pricedesk is at {address}/ with its data in {settings.HOME}. Ctrl-C stops it.")
        if not User.objects.exists():
            self.stdout.write(f"Make the first account at {address}{first_account_path()}")
        self.stdout.flush()
