"""Which model to call. It comes from the environment, so that no key is ever stored."""

import os
from collections.abc import Mapping
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, Field, HttpUrl, ValidationError, ValidationInfo, field_validator

from rulebooks.terms import Term

PREFIX = "PRICEDESK_MODEL_"


class Provider(Term):
    OPENAI_COMPATIBLE = "openai-compatible", "OpenAI-compatible"
    ANTHROPIC = "anthropic", "Anthropic"


_USUAL_BASE_URLS = {
    Provider.OPENAI_COMPATIBLE: "https://api.openai.com/v1",
    Provider.ANTHROPIC: "https://api.anthropic.com",
}


# What is wrong with each setting that can be left out, and with each that is given.
_MISSING = {
    "provider": f"The model reader is off: set {PREFIX}PROVIDER, {PREFIX}NAME and {PREFIX}API_KEY to use it.",
    "api_key": f"The model reader has no key: set {PREFIX}API_KEY to use it.",
    "name": f"The model reader has no model: set {PREFIX}NAME to use it.",
}
_INVALID = {
    "provider": f"must be {' or '.join(Provider)}",
    "base_url": "must be an http:// or https:// address",
    "api_key": "has characters that no key has: copy it again",
}
Count = Annotated[int, Field(gt=0, lt=10**7)]
S = TypeVar("S", bound=BaseModel)


class NotConfigured(Exception):
    """The message is one sentence that says what to set. It never holds a setting's value."""


class PieceSize(BaseModel, frozen=True):
    items_per_call: Count = 25


class LlmConfig(PieceSize, frozen=True):
    provider: Annotated[Provider, BeforeValidator(str.lower)]
    base_url: str = Field("", repr=False, pattern=r"^(?i)https?://[^/\pC]\PC*$")
    api_key: str = Field("", repr=False, pattern="^[ -~]*$", validate_default=True)
    name: Annotated[str, BeforeValidator(lambda name: name[:200])]
    # For one piece, with all of its retries.
    deadline_seconds: Count = 180
    max_tokens: Count = 8192

    @field_validator("base_url")
    @classmethod
    def _is_address(cls, url: str) -> str:
        if HttpUrl(url).port == 0 or not urlsplit(url).hostname:
            raise ValueError
        return url.rstrip("/")

    @field_validator("api_key")
    @classmethod
    def _given_unless_own_server(cls, key: str, earlier: ValidationInfo) -> str:
        if not key and not (earlier.data.get("base_url") and earlier.data.get("provider") is not Provider.ANTHROPIC):
            raise ValueError
        return key

    @property
    def address(self) -> str:
        return self.base_url or _USUAL_BASE_URLS[self.provider]

    def redacted(self, text: str) -> str:
        for secret in (self.api_key, self.address, urlsplit(self.address).netloc):
            # A local server's key may be a letter or a digit, which prices and codes have too.
            text = text.replace(secret, "[hidden]") if len(secret) >= 8 else text
        return text


def configured(environment: Mapping[str, str] = os.environ) -> LlmConfig:
    return _read(LlmConfig, environment)


def items_per_call() -> int:
    """Known even while the reader is off, so that an admin can see what would be sent before turning it on."""
    return _read(PieceSize, os.environ).items_per_call


def is_on() -> bool:
    """Whether someone has begun to set it up. Asking for it then says what is still wrong."""
    return bool(os.environ.get(f"{PREFIX}PROVIDER", "").strip())


def _read(kind: type[S], environment: Mapping[str, str]) -> S:
    given = {name: text for name in kind.model_fields if (text := environment.get(PREFIX + name.upper(), "").strip())}
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
    if name not in given:
        raise NotConfigured(_MISSING[name])
    raise NotConfigured(f"{PREFIX}{name.upper()} {_INVALID.get(name, 'must be a whole number above zero')}.")
