import json
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.db import connection

from evaluation.bands import FAULTS, Band, figure_text, parse_band, usual_bands
from evaluation.corpus.generator import DEFAULT_SEED, generate
from evaluation.corpus.labelling import case_of
from evaluation.corpus.layouts import LAYOUTS
from evaluation.graders import GRADERS
from evaluation.labels import load_cases, write_cases
from evaluation.models import Contestant, Run
from evaluation.runs import Corpus, evaluate
from pricedesk.api.readings import EvaluationSerializer
from pricedesk.cli.printing import aligned, printable
from pricedesk.cli.progress import tracked
from pricedesk.management import base
from pricedesk.ops.serving import require_migrated

OUTSIDE_BANDS = 1
SHOWN = 10


class Command(base.PlainCommand):
    help = "Grade a reader on the seeded corpus, or on your own records and labels, and save the run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", help="records as NAME.txt or NAME.eml, with labels in NAME.json")
        parser.add_argument("--reader", choices=list(map(str, Contestant)), default=Contestant.PLAIN.value)
        parser.add_argument("--layout", choices=list(LAYOUTS), help="how the seeded corpus is printed")
        parser.add_argument("--seed", type=int, help="another corpus of the same make-up")
        parser.add_argument("--records", type=_count, metavar="N", help="only the first N")
        parser.add_argument("--currency", default="", metavar="CODE", help="ISO 4217; sets the minor unit")
        parser.add_argument(
            "--band", type=_band, action="append", default=[], metavar="NAME=LEAST:MOST", help="such as status=95:"
        )
        parser.add_argument("--write-corpus", metavar="FOLDER", help="write the records and labels there, and stop")
        parser.add_argument("--format", choices=("table", "json"), default="table")

    def handle(self, *args: Any, **options: Any) -> None:
        corpus, reader = _corpus(options), Contestant(options["reader"])
        if options["write_corpus"]:
            write_cases(corpus.cases, Path(options["write_corpus"]))
            self.stdout.write(f"Wrote {len(corpus.cases):,} records with their labels.")
            return
        _require_database()
        whole = not (options["folder"] or options["records"])
        bands = usual_bands(reader, whole_corpus=whole) | dict(options["band"])
        run = evaluate(reader, corpus, bands, lambda cases: tracked(cases, "Record"))
        run.save()
        earlier = run.last_like()
        floor = None if reader is Contestant.FLOOR else evaluate(Contestant.FLOOR, corpus, {})
        # The floor reads with plain code, so on another layout it has nothing to say.
        floor = None if floor is None or floor.grades["unanswered_records"] else floor
        if options["format"] == "json":
            others = {"last_like": earlier and earlier.pk, "floor": floor and floor.grades["scores"]}
            self.stdout.write(json.dumps({**EvaluationSerializer(run).data, **others}))
        else:
            self.stdout.write("\n".join(map(printable, _lines(run, earlier, floor))))
        if run.breaches:
            sys.exit(OUTSIDE_BANDS)


def _corpus(options: dict[str, Any]) -> Corpus:
    if options["folder"]:
        if options["layout"] or options["seed"] is not None:
            raise base.Misuse("--layout and --seed are for the seeded corpus. Leave them out with a folder.")
        name, cases = Path(options["folder"]).resolve().name, load_cases(Path(options["folder"]))
    else:
        layout, seed = options["layout"] or "record", DEFAULT_SEED if options["seed"] is None else options["seed"]
        name = f"seed {seed}, {layout} layout"
        cases = [case_of(record, layout) for record in generate(seed)]
    name += f", first {options['records']}" if options["records"] else ""
    return Corpus(name, cases[: options["records"]], base.currency_option(options["currency"]))


def _require_database() -> None:
    """A first run on a new installation makes its own file. An existing database is never changed unasked."""
    if connection.vendor == "sqlite" and not connection.introspection.table_names():
        call_command("migrate", verbosity=0)
    require_migrated()


def _lines(run: Run, earlier: Run | None, floor: Run | None) -> Iterator[str]:
    grades = run.grades
    llm = f" ({run.model}, prompt {run.prompt_id})" if run.model else ""
    yield f"{run}: {run.get_reader_display()}{llm} on {run.corpus}"
    size = f"{grades['records']:,} records, {grades['items']:,} items"
    yield f"{size}, corpus {run.corpus_digest[:12]}, rulebook {run.rulebook}"
    yield ""
    columns = {"This run": run, f"Last like run ({earlier and earlier.pk})": earlier, "Floor": floor}
    runs = {title: each for title, each in columns.items() if each}
    rows = (
        [title, *(figure_text(each.grades, name) for each in runs.values())]
        for name, title in (GRADERS | FAULTS).items()
    )
    yield from aligned(["", *runs], rows, figures=list(runs))
    if confusion := grades["confusion"]:
        answers = list(next(iter(confusion.values())))
        headers = [
            answer.replace("_", " ").removesuffix(" channel price").removesuffix(" difference") for answer in answers
        ]
        yield ""
        yield from aligned(
            ["Labelled \\ answered", *headers], ([k, *row.values()] for k, row in confusion.items()), figures=headers
        )
    if grades["refusals"]:
        yield from ["", f"Refused ({grades['unanswered_records']:,})"]
        yield from (f"  {text}" for text in grades["refusals"][:SHOWN])
    elif grades["mistakes"]:
        yield from ["", f"Mistakes ({grades['mistake_count']:,})"]
        for each in grades["mistakes"][:SHOWN]:
            where = " ".join(filter(None, (each["case"], each["item_ref"], each["field"])))
            yield f"  {where}: {json.dumps(each['answered'])}, labelled {json.dumps(each['labelled'])}"
    yield ""
    yield "Outside its bands:" if run.breaches else "Within its bands." if run.bands else "It has no bands."
    yield from (f"  {breach}" for breach in run.breaches)


def _band(text: str) -> tuple[str, Band]:
    try:
        return parse_band(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f'"{text}" is not a number above zero')
    return int(text)
