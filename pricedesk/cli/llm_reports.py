"""A standalone check of a record that a model reads."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from batches.domain.reconcile import Report, Setting, check_record
from batches.intake.llm.client import Usage, read_whole
from batches.intake.llm.config import LlmConfig, items_per_call
from batches.readers.freetext.assembly import LlmRecord
from batches.readers.freetext.pieces import plan_reading
from batches.readers.freetext.prompt import INSTRUCTIONS, PROMPT_ID, SCHEMA, message_for
from batches.readers.source import Source

from .printing import printable
from .progress import showing


@dataclass
class LlmReport:
    config: LlmConfig
    read: LlmRecord
    report: Report
    calls: list[Usage]

    def to_json(self) -> dict[str, Any]:
        return {
            "provider": self.config.provider,
            "name": self.config.name,
            "prompt_id": PROMPT_ID,
            "calls": len(self.calls),
            "input_tokens": _total([call.input_tokens for call in self.calls]),
            "output_tokens": _total([call.output_tokens for call in self.calls]),
            "needs_confirmation": self.read.needs_confirmation,
            "items": self.read.items_json(),
        }

    def lines(self) -> Iterator[str]:
        yield printable(f"Read by the model {self.config.name}, in {len(self.calls):,} call(s).")
        if self.read.needs_confirmation:
            yield "Code cannot tell from this text whose some values are. Upload it, so that a person can confirm them."


def reconcile_by_llm(config: LlmConfig, source: Source, setting: Setting) -> LlmReport:
    calls: list[Usage] = []
    plan = plan_reading(source, config.items_per_call)

    def counted(usage: Usage) -> AbstractContextManager[None]:
        calls.append(usage)
        say(f"Asking the model: call {len(calls):,}, for {len(plan.pieces):,} piece(s)")
        return nullcontext()

    with showing() as say:
        read = read_whole(config, plan, setting.currency.code, counted)
    return LlmReport(config, read, check_record(read.record, setting), calls)


def prompt_text(source: Source, *, as_json: bool) -> str:
    messages = [message_for(piece.text) for piece in plan_reading(source, items_per_call()).pieces]
    if as_json:
        return json.dumps(
            {"prompt_id": PROMPT_ID, "instructions": INSTRUCTIONS, "schema": SCHEMA, "messages": messages}
        )
    parts = [f"== Instructions, sent with each piece\n{INSTRUCTIONS}"]
    parts += [f"== Piece {number} of {len(messages)}\n{text}\n" for number, text in enumerate(messages, start=1)]
    return "\n".join(map(printable, "\n".join(parts).split("\n")))


def _total(counts: list[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
