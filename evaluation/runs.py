"""Put a reader through some labelled records."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from batches.domain.reconcile import Setting, check_record, reconcile_record
from batches.intake.llm import ledger
from batches.intake.llm.client import read_whole
from batches.intake.llm.config import configured
from batches.lib import clock
from batches.readers.freetext.pieces import plan_reading
from batches.readers.freetext.prompt import PROMPT_ID
from batches.readers.source import Refusal, Source
from rulebooks.definition import PIR_1, PIR_1_ID
from rulebooks.money import Currency

from .bands import Band, breaches
from .floor import floor_answer
from .graders import grade
from .labels import Answer, Case, answer_of, digest
from .models import Contestant, Run

KEPT_MISTAKES = 200


@dataclass(frozen=True)
class Corpus:
    name: str
    cases: Sequence[Case]
    currency: Currency


def evaluate(
    reader: Contestant,
    corpus: Corpus,
    bands: Mapping[str, Band],
    track: Callable[[Sequence[Case]], Iterable[Case]] = iter,
) -> Run:
    """The run is not saved. `track` may show progress."""
    setting = Setting(clock.now().date(), corpus.currency)
    run = Run(reader=reader, corpus=corpus.name[-300:], corpus_digest=digest(corpus.cases), rulebook=_rulebook(corpus))
    if reader is Contestant.LLM:
        config = configured()
        run.provider, run.model, run.prompt_id = config.provider, config.name, PROMPT_ID

    def answer(source: Source) -> Answer:
        if reader is Contestant.FLOOR:
            return floor_answer(source, corpus.currency)
        if reader is Contestant.PLAIN:
            return answer_of(reconcile_record(source, setting))
        plan = plan_reading(source, config.items_per_call)
        read = read_whole(config, plan, setting.currency.code, partial(ledger.metered, config, None))
        return answer_of(check_record(read.record, setting))

    answers, refusals, started = {}, [], time.monotonic()
    for case in track(corpus.cases):
        try:
            answers[case.name] = answer(case.source)
        except Refusal as refusal:
            refusals.append(str(refusal))
    run.seconds = round(time.monotonic() - started, 3)
    grades = asdict(grade(corpus.cases, answers))
    mistakes = grades["mistakes"]
    run.grades = grades | {
        "mistakes": mistakes[:KEPT_MISTAKES],
        "mistake_count": len(mistakes),
        "refusals": refusals[:KEPT_MISTAKES],
    }
    run.bands, run.breaches = {name: band._asdict() for name, band in bands.items()}, list(breaches(run.grades, bands))
    return run


def _rulebook(corpus: Corpus) -> str:
    """The minor unit changes verdicts as a setting does."""
    settings = json.dumps([PIR_1.to_json(), corpus.currency.decimals], sort_keys=True)
    return f"{PIR_1_ID} {hashlib.sha256(settings.encode()).hexdigest()[:8]}"
