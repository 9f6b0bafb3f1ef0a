"""Which model to call. It comes from the environment, so that no key is ever stored."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from rulebooks.terms import Term

PREFIX = "PRICEDESK_MODEL_"


class Provider(Term):
    OPENAI_COMPATIBLE = "openai-compatible", "OpenAI-compatible"
    ANTHROPIC = "anthropic", "Anthropic"


_USUAL_BASE_URLS = {
    Provider.OPENAI_COMPATIBLE: "https://api.openai.com/v1",
    Provider.ANTHROPIC: "https://api.anthropic.com",
}


class NotConfigured(Exception):
    """The message is one sentence that says what to set. It never holds a setting's value."""


@dataclass(frozen=True)
class LlmConfig:
    provider: Provider
    name: str
    base_url: str = field(repr=False)
    api_key: str = field(repr=False, default="")
    # For one piece, with all of its retries.
    deadline_seconds: int = 180
    max_tokens: int = 8192
    items_per_call: int = 25

    def redacted(self, text: str) -> str:
        for secret in (self.api_key, self.base_url, urlsplit(self.base_url).netloc):
            # A local server's key may be a letter or a digit, which prices and codes have too.
            text = text.replace(secret, "[hidden]") if len(secret) >= 8 else text
        return text


def configured(environment: Mapping[str, str] = os.environ) -> LlmConfig:
    def setting(name: str) -> str:
        return environment.get(PREFIX + name, "").strip()

    if not setting("PROVIDER"):
        raise NotConfigured(
            f"The model reader is off: set {PREFIX}PROVIDER, {PREFIX}NAME and {PREFIX}API_KEY to use it."
        )
    try:
        provider = Provider(setting("PROVIDER").lower())
    except ValueError:
        raise NotConfigured(f"{PREFIX}PROVIDER must be {' or '.join(Provider)}.") from None
    key, base_url = setting("API_KEY"), setting("BASE_URL").rstrip("/")
    # Only a server of one's own can do without a key.
    if not key and not (base_url and provider is Provider.OPENAI_COMPATIBLE):
        raise NotConfigured(f"The model reader has no key: set {PREFIX}API_KEY to use it.")
    if not (key.isascii() and key.isprintable()):
        raise NotConfigured(f"{PREFIX}API_KEY has characters that no key has: copy it again.")
    if not setting("NAME"):
        raise NotConfigured(f"The model reader has no model: set {PREFIX}NAME to use it.")
    if base_url and not _is_address(base_url):
        raise NotConfigured(f"{PREFIX}BASE_URL must be an http:// or https:// address.")
    return LlmConfig(
        provider,
        setting("NAME")[:200],
        base_url or _USUAL_BASE_URLS[provider],
        key,
        _number(environment, "DEADLINE_SECONDS", LlmConfig.deadline_seconds),
        _number(environment, "MAX_TOKENS", LlmConfig.max_tokens),
        items_per_call(environment),
    )


def items_per_call(environment: Mapping[str, str] = os.environ) -> int:
    """Known even while the reader is off, so that an admin can see what would be sent before turning it on."""
    return _number(environment, "ITEMS_PER_CALL", LlmConfig.items_per_call)


def _number(environment: Mapping[str, str], name: str, default: int) -> int:
    text = environment.get(PREFIX + name, "").strip() or str(default)
    if not text.isdecimal() or not 0 < int(text[:9]) < 10**7:
        raise NotConfigured(f"{PREFIX}{name} must be a whole number above zero.")
    return int(text)


def is_on() -> bool:
    """Whether someone has begun to set it up. Asking for it then says what is still wrong."""
    return bool(os.environ.get(f"{PREFIX}PROVIDER", "").strip())


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
