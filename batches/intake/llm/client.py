"""Ask the model about one piece of a record, trying again where that can help."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import tenacity

from batches.readers.freetext.assembly import LlmRecord, assemble
from batches.readers.freetext.pieces import Piece, Plan
from batches.readers.freetext.prompt import BadReply, Reply, parse_reply
from batches.readers.source import Refusal

from .config import LlmConfig
from .providers import completion_in, request_for
from .transport import CallFailed, OptionsRefused, Transient, post

ATTEMPTS = 5
BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=20) + tenacity.wait_random(0, 0.5)
# The options that each model has answered only without, so that this process wastes one call on them and no more.
_refused: dict[LlmConfig, frozenset[str]] = {}


@dataclass
class Usage:
    input_tokens: int | None = None
    output_tokens: int | None = None


# Wraps each request. It may forbid one by raising CallFailed, and sees how each ends.
Meter = Callable[[Usage], AbstractContextManager[object]]


def read_whole(config: LlmConfig, plan: Plan, currency_code: str, meter: Meter = nullcontext) -> LlmRecord:
    return assemble(plan, [read_piece(config, plan, at, meter) for at in range(len(plan.pieces))], currency_code)


def read_piece(config: LlmConfig, plan: Plan, at: int, meter: Meter = nullcontext) -> Reply:
    deadline = time.monotonic() + config.deadline_seconds
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(Transient),
        wait=_wait,
        stop=tenacity.stop_after_attempt(ATTEMPTS) | tenacity.stop_before_delay(config.deadline_seconds),
        reraise=True,
    )
    try:
        return retrying(_ask, config, plan.pieces[at], deadline, meter)
    except CallFailed as error:
        where = f" That was at piece {at + 1} of {len(plan.pieces)}." * (len(plan.pieces) > 1)
        later = " Try again later." * isinstance(error, Transient)
        raise Refusal(plan.outline.document.name, f"{error}{where}{later} Nothing was checked.") from None


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return error.retry_after if isinstance(error, Transient) and error.retry_after is not None else BACKOFF(state)


def _ask(config: LlmConfig, piece: Piece, deadline: float, meter: Meter) -> Reply:
    refused = _refused.get(config, frozenset())
    while True:
        try:
            reply = _call(config, piece, refused, deadline, meter)
        except OptionsRefused as error:
            refused |= error.options
        else:
            _refused[config] = refused
            return reply


def _call(config: LlmConfig, piece: Piece, refused: frozenset[str], deadline: float, meter: Meter) -> Reply:
    usage = Usage()
    with meter(usage):
        content = post(request_for(config, piece, refused), deadline - time.monotonic())
        try:
            text, fault, usage.input_tokens, usage.output_tokens = completion_in(config.provider, content)
            if fault:
                raise BadReply(fault)
            reply = parse_reply(config.redacted(text))
            if piece.batch_refs and not reply.items:
                raise BadReply("lists no items")
        except BadReply as error:
            raise CallFailed(f"The model's reply {error}.") from None
    return reply
