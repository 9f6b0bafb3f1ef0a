"""Each provider's request and response. Pure.

Neither is sent a temperature: current models of both refuse one, and every value is checked anyway.
"""

from typing import Any, NamedTuple
from urllib.parse import urlsplit, urlunsplit

from pydantic import BaseModel, Field, ValidationError

from batches.readers.freetext.prompt import INSTRUCTIONS, SCHEMA, BadReply

from .config import LlmConfig, Provider

ANTHROPIC_VERSION = "2023-06-01"
_CUT_SHORT = "was cut short at the token limit (raise PRICEDESK_MODEL_MAX_TOKENS, or lower _ITEMS_PER_CALL)"
_DECLINED = "is a refusal to answer"
# Why a model stopped, with "" for having finished. Any other reason counts as unfinished.
_STOPS = {
    "stop": "",
    "end_turn": "",
    "length": _CUT_SHORT,
    "max_tokens": _CUT_SHORT,
    "model_context_window_exceeded": _CUT_SHORT,
    "content_filter": _DECLINED,
    "refusal": _DECLINED,
}


class Request(NamedTuple):
    url: str
    headers: dict[str, str]
    body: dict[str, Any]


class Completion(NamedTuple):
    text: str
    # Finishes a sentence about the reply, or is "".
    fault: str
    # None where the server does not count.
    input_tokens: int | None
    output_tokens: int | None


def request_for(config: LlmConfig, message: str) -> Request:
    user = {"role": "user", "content": message}
    if config.provider is Provider.ANTHROPIC:
        body = {
            "model": config.name,
            "max_tokens": config.max_tokens,
            "system": INSTRUCTIONS,
            "messages": [user],
            "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
        }
        headers = {"x-api-key": config.api_key, "anthropic-version": ANTHROPIC_VERSION}
        return Request(_url(config.address, "/messages", versioned=True), headers, body)
    body = {
        "model": config.name,
        "max_completion_tokens": config.max_tokens,
        "messages": [{"role": "system", "content": INSTRUCTIONS}, user],
        "response_format": {"type": "json_schema", "json_schema": {"name": "record", "strict": True, "schema": SCHEMA}},
        "stream": False,
    }
    headers = {"authorization": f"Bearer {config.api_key}"} if config.api_key else {}
    return Request(_url(config.address, "/chat/completions", versioned=False), headers, body)


def completion_in(provider: Provider, content: bytes) -> Completion:
    try:
        if provider is Provider.ANTHROPIC:
            message = _Message.model_validate_json(content)
            text, stop = "".join(block.text for block in message.content if block.type == "text"), message.stop_reason
            counts = message.usage.input_tokens, message.usage.output_tokens
        else:
            chat = _Chat.model_validate_json(content)
            choice, usage = chat.choices[0], chat.usage or _Usage()
            text, stop = choice.message.content or "", "refusal" if choice.message.refusal else choice.finish_reason
            counts = usage.prompt_tokens, usage.completion_tokens
    except ValidationError:
        raise BadReply(f"is not in the format of the {provider.label} API") from None
    return Completion(text, _STOPS.get(stop or "", "was not finished"), *counts)


def _url(base_url: str, route: str, *, versioned: bool) -> str:
    """People give a base with the version, without it, or with the whole route."""
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/").removesuffix(route)
    if not path or (versioned and not path.endswith("/v1")):
        path += "/v1"
    return urlunsplit(parts._replace(path=path + route))


class _Usage(BaseModel):
    input_tokens: int | None = Field(default=None, ge=0, lt=2**31)
    output_tokens: int | None = Field(default=None, ge=0, lt=2**31)
    prompt_tokens: int | None = Field(default=None, ge=0, lt=2**31)
    completion_tokens: int | None = Field(default=None, ge=0, lt=2**31)


class _Block(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage = _Usage()


class _Said(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Said
    finish_reason: str | None = None


class _Chat(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
