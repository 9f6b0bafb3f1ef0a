"""Each provider's request and response. Pure."""

from collections.abc import Collection
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit, urlunsplit

from pydantic import AliasPath, BaseModel, Field, ValidationError

from batches.readers.freetext.pieces import Piece
from batches.readers.freetext.prompt import INSTRUCTIONS, SCHEMA, BadReply, bounded_schema, message_for

from .config import LlmConfig, Provider

ANTHROPIC_VERSION = "2023-06-01"
# They make a small model copy better. A server that does not take one refuses the request, and names it.
TEMPERATURE, BOUNDS, MAX_TOKENS = "temperature", "maxItems", "max_tokens"
_AZURE = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
# A signed token, which Azure takes as a bearer's.
_ENTRA_TOKEN = "eyJ"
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
_Tokens = Annotated[int | None, Field(ge=0, lt=2**31)]


class Request(NamedTuple):
    url: str
    headers: dict[str, str]
    body: dict[str, Any]
    # What it has of TEMPERATURE, BOUNDS and MAX_TOKENS.
    options: frozenset[str]


class _Block(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    """Anthropic's response."""

    content: list[_Block]
    stop_reason: str | None = None
    input_tokens: _Tokens = Field(None, validation_alias=AliasPath("usage", "input_tokens"))
    output_tokens: _Tokens = Field(None, validation_alias=AliasPath("usage", "output_tokens"))


class _Chat(BaseModel):
    """An OpenAI-compatible server's."""

    said: dict[str, Any] = Field(validation_alias=AliasPath("choices", 0, "message"))
    text: str | None = Field(None, validation_alias=AliasPath("choices", 0, "message", "content"))
    stop_reason: str | None = Field(None, validation_alias=AliasPath("choices", 0, "finish_reason"))
    input_tokens: _Tokens = Field(None, validation_alias=AliasPath("usage", "prompt_tokens"))
    output_tokens: _Tokens = Field(None, validation_alias=AliasPath("usage", "completion_tokens"))


class Completion(NamedTuple):
    text: str
    # Finishes a sentence about the reply, or is "".
    fault: str
    # None where the server does not count.
    input_tokens: int | None
    output_tokens: int | None


def request_for(config: LlmConfig, piece: Piece, refused: Collection[str] = ()) -> Request:
    user, is_anthropic = {"role": "user", "content": message_for(piece.text)}, config.provider is Provider.ANTHROPIC
    host = f".{urlsplit(config.address).hostname}"
    is_openai, is_azure = host.endswith(".openai.com"), host.endswith(_AZURE)
    # Anthropic's schemas have no bounds.
    offered = {TEMPERATURE} if is_anthropic else {TEMPERATURE, BOUNDS, *[MAX_TOKENS] * (not is_openai and not is_azure)}
    options = frozenset(offered).difference(refused)
    schema = bounded_schema(piece.most_items, piece.most_promotions) if BOUNDS in options else SCHEMA
    body: dict[str, Any] = {"model": config.name, **({TEMPERATURE: 0} if TEMPERATURE in options else {})}
    if is_anthropic:
        body |= {
            "max_tokens": config.max_tokens,
            "system": INSTRUCTIONS,
            "messages": [user],
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }
        headers = {"x-api-key": config.api_key, "anthropic-version": ANTHROPIC_VERSION}
        return Request(_url(config.address, "/messages", versioned=True), headers, body, options)
    body |= {
        # OpenAI's newer models refuse max_tokens, and Ollama reads nothing else.
        MAX_TOKENS if MAX_TOKENS in options else "max_completion_tokens": config.max_tokens,
        **({"store": False} if is_openai or is_azure else {}),
        "messages": [{"role": "system", "content": INSTRUCTIONS}, user],
        "response_format": {"type": "json_schema", "json_schema": {"name": "record", "strict": True, "schema": schema}},
        "stream": False,
    }
    headers = {"authorization": f"Bearer {config.api_key}"} if config.api_key else {}
    if is_azure and not config.api_key.startswith(_ENTRA_TOKEN):
        headers = {"api-key": config.api_key}
    return Request(_url(config.address, "/chat/completions", versioned=False), headers, body, options)


def completion_in(provider: Provider, content: bytes) -> Completion:
    try:
        got: _Message | _Chat
        if provider is Provider.ANTHROPIC:
            got = _Message.model_validate_json(content)
            text, stop = "".join(block.text for block in got.content if block.type == "text"), got.stop_reason
        else:
            got = _Chat.model_validate_json(content)
            text, stop = got.text or "", "refusal" if got.said.get("refusal") else got.stop_reason
    except ValidationError:
        raise BadReply(f"is not in the format of the {provider.label} API") from None
    return Completion(text, _STOPS.get(stop or "", "was not finished"), got.input_tokens, got.output_tokens)


def _url(base_url: str, route: str, *, versioned: bool) -> str:
    """People give a base with the version, without it, or with the whole route."""
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/").removesuffix(route)
    if not path or (versioned and not path.endswith("/v1")):
        path += "/v1"
    return urlunsplit(parts._replace(path=path + route))
