"""What the commands share."""

import json
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import combinations
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from batches.intake.llm.config import NotConfigured
from batches.lib.storage import StorageRefused
from batches.readers import limits
from batches.readers.bundles import member_for
from batches.readers.presets import PRESETS
from batches.readers.profiles import Profile, read_profile
from batches.readers.records.record import Reader
from batches.readers.roles import CHECK_ROLES, Role
from batches.readers.source import Problem, Refusal, Source
from batches.readers.tables.places import rows_for
from batches.readers.tables.table import Table, read_table
from pricedesk.cli.printing import printable, problem_lines
from pricedesk.cli.reports import problems_json
from rulebooks.money import Currency, currency
from rulebooks.terms import SURFACES

REFUSED = 2


class Misuse(Exception):
    """Arguments that cannot work together."""


class PlainCommand(BaseCommand):
    """Ends a refusal with one plain message and exit status 2."""

    refusals: tuple[type[Exception], ...] = (Refusal, Misuse, NotConfigured, StorageRefused)
    in_shell = False

    def run_from_argv(self, argv: list[str]) -> None:
        self.in_shell = True
        try:
            super().run_from_argv(argv)
            sys.stdout.flush()
        except self.refusals as refusal:
            sys.stderr.write(f"{printable(str(refusal))}\n")
            sys.exit(REFUSED)
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would fail again flushing at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            if not self.in_shell:
                raise
            sys.stderr.write(f"{printable(str(error))}\n")  # Django would put the name of the class in front.
            sys.exit(error.returncode)


class StandaloneCommand(PlainCommand):
    requires_system_checks = ()
    suppressed_base_arguments = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback"}

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", choices=("table", "json", "csv"), default="table")
        parser.add_argument("--currency", default="", metavar="CODE", help="ISO 4217; sets the minor unit")
        parser.add_argument("--as-of", type=iso_date, metavar="DATE", help="the day that dates are held against")
        parser.add_argument("--store", metavar="CODE", help="whose rows to take from a file with a store column")

    def answer(
        self, form: str, problems: Sequence[Problem], *, document: dict[str, Any], csv: str, table: Iterable[str]
    ) -> None:
        """Print the one that --format asks for. Beside CSV, the problems go to standard error."""
        if form == "json":
            self.stdout.write(json.dumps(document | {"problems": problems_json(problems)}))
        elif form == "csv":
            self.stdout.write(csv, ending="")
            for line in problem_lines(problems):
                self.stderr.write(line)
        else:
            self.stdout.write("\n".join([*table, *problem_lines(problems)]))


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("record", nargs="?", help="a batch record")
    parser.add_argument("--reader", choices=list(map(str, Reader)), help="model: for a record in any layout")
    for role in CHECK_ROLES:
        parser.add_argument(f"--{role}", metavar="FILE", help=f"the {role.label.lower()} table")
        parser.add_argument(f"--{role}-profile", metavar="PROFILE", help="how to read it")


def check_file_arguments(options: dict[str, Any]) -> None:
    if options["record"] and any(options[role] for role in CHECK_ROLES):
        raise Misuse(f"{options['record']}: A record holds all of a batch's files. Give it alone, or give only tables.")
    if options["reader"] == Reader.LLM and not options["record"]:
        raise Misuse("--reader model reads only a batch record. Give one, or leave it out for tables.")
    for role in CHECK_ROLES:
        if options[f"{role}_profile"] and not options[role]:
            raise Misuse(f"--{role}-profile was given without a file. Add --{role} FILE.")
    for one, other in combinations([surface for surface in SURFACES if options[surface]], 2):
        same_path = Path(options[one]).resolve() == Path(options[other]).resolve()
        if same_path and options[f"{one}_profile"] == options[f"{other}_profile"]:
            raise Misuse(f"{options[one]} was given as --{one} and as --{other}. It would be compared with itself.")


def iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f'"{text}" is not a date like 2026-03-07') from None


def currency_option(code: str) -> Currency:
    try:
        return currency(code) if code else Currency()
    except ValueError as error:
        raise Misuse(f"--currency: {error}") from None


def load(path: str) -> Source:
    name = os.fsencode(path).decode(errors="replace")
    try:
        limits.check_size(name, Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            return Source(name, file.read(limits.FILE_BYTES + 1))
    except OSError as error:
        raise Refusal(name, f"The file cannot be opened: {error.strerror}. Check its path.") from error


def load_profile(name: str | None) -> Profile:
    if not name:
        return Profile()
    if name in PRESETS and not Path(name).is_file():
        return Profile(preset=name)
    if not Path(name).exists():
        raise Refusal(name, f"There is no such profile. Give a TOML file or a preset: {', '.join(PRESETS)}.")
    return read_profile(load(name))


def load_table(options: dict[str, Any], role: Role) -> Table:
    source, code = member_for(load(options["file"]), options["store"]), currency_option(options["currency"]).code
    table = read_table(source, role, load_profile(options["profile"]), code)
    return rows_for(table, options["store"]) if options["store"] else table
