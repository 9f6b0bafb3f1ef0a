"""`pricedesk COMMAND` and `python manage.py COMMAND`."""

import io
import os
import sys
from pathlib import Path

from django.core.management import execute_from_command_line, get_commands, load_command_class

from pricedesk import __version__
from pricedesk.environment import BadSetting, env
from pricedesk.home import home_folder

# These start without Django's settings, so they need no database and leave nothing behind.
STANDALONE = ("reconcile", "preview", "watch", "rises", "replay")
USAGE = """\
usage: pricedesk COMMAND [--help]

  reconcile   Compare a store's price files, with no database
  preview     Show how one file is read
  watch       Judge one feed's captures, with no database
  rises       Find rises of regular prices in a history table
  replay      Measure the feed watchers on staged breaks
  evaluate    Measure a reader on labelled records
  ingest      Store files and have them checked
  people      Load people and their roles from a file
  serve       Run the web server and a worker
  worker      Run a worker alone
  backup      Write the database and stored files to one file
  restore     Load a backup into an empty installation
  prune       Remove old data that is nothing's evidence
  demo        Serve an invented estate
  help        List Django's own commands too, such as migrate and createsuperuser
"""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An ASCII terminal is no reason to fail.
    argv = ["pricedesk", *sys.argv[1:]]
    command = argv[1] if argv[1:] else ""
    if command in ("", "-h", "--help"):
        sys.stdout.write(USAGE)
        return
    if command == "--version":
        sys.stdout.write(f"pricedesk {__version__}\n")
        return
    if command in STANDALONE:
        load_command_class("pricedesk", command).run_from_argv(argv)
        return
    if command == "demo":
        _point_at_demo_folder()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "pricedesk.settings")
    try:
        execute_from_command_line(argv)
    except SystemExit:
        if command in get_commands():
            raise
        sys.exit(2)  # An unknown command is a refusal like any other.
    except BadSetting as refusal:
        sys.stderr.write(f"{refusal}\n")
        sys.exit(2)


def _point_at_demo_folder() -> None:
    """Invented data must never reach a real database, watched folder or mailbox."""
    folder = os.environ.get("PRICEDESK_DEMO_HOME") or home_folder() / "demo"
    os.environ["PRICEDESK_HOME"] = os.environ["PRICEDESK_DEMO_HOME"] = str(Path(folder).resolve())
    real = ("INBOX", "FILES", "STORAGE", "SECRET_KEY", "EMAIL_URL", "URL", "OIDC_ISSUER", "SECOND_FACTOR")
    for name in ("DATABASE_URL", *(f"PRICEDESK_{each}" for each in real)):
        os.environ.pop(name, None)
        env.ENVIRON.pop(name, None)  # The settings read this copy, which was made on import.
