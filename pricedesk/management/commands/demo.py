import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandError

from batches.models import Access, Membership, Store
from evaluation.demo import nights
from pricedesk.accounts.models import User
from pricedesk.home import kept_secret
from pricedesk.management.base import PlainCommand
from pricedesk.ops.serving import add_address_arguments, serve

HEAD_OFFICE = "headoffice"


class Command(PlainCommand):
    help = "Serve an invented estate, kept in a data folder of its own. Its files go through the real pipeline."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)
        parser.add_argument("--no-serve", action="store_true", help="load the data, then stop")

    def handle(self, *args: Any, host: str, port: int, no_serve: bool, **options: Any) -> None:
        if Path(os.environ.get("PRICEDESK_DEMO_HOME", "")) != settings.HOME:
            raise CommandError("Start the demo with `pricedesk demo`, which gives it a data folder of its own.")
        call_command("migrate", verbosity=0)
        self.password = kept_secret(settings.HOME / "demo_password", size=9)
        nights.set_up()
        for day in nights.catch_up(self.make_people()):
            self.stdout.write(f"Checking the night of {day}")
        if no_serve:
            self.stdout.write(f"The demo is loaded in {settings.HOME}.")
        else:
            serve(host, port, self.announce)

    def make_people(self) -> User:
        if not User.objects.filter(username=HEAD_OFFICE).exists():
            for access in Access:
                user = User.objects.create_user(access.name.lower(), self.password, name=f"Demo {access.label.lower()}")
                Membership.objects.create(user=user, store=Store.objects.all()[0], role=access)
            User.objects.create_superuser(HEAD_OFFICE, self.password, name="Demo head office")
        return User.objects.get(username=HEAD_OFFICE)

    def announce(self, address: str) -> None:
        self.stdout.write(f"\nThe demo is at {address}/")
        self.stdout.write(f"Sign in as {HEAD_OFFICE}, or as manager, desk or viewer of one store.")
        self.stdout.write(f"Password: {self.password}")
        self.stdout.write(f"Ctrl-C stops it. To start afresh, delete {settings.HOME}")
        self.stdout.flush()
