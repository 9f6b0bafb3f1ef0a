"""One POST, bounded in time and size. No message here holds the address, a header, or the server's own words."""

import asyncio
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.request import getproxies

import httpx
from socksio import SOCKSError

from batches.lib.addresses import proxy_for
from batches.lib.connections import cause_of, certificates, has_bad_certificate

from .providers import Request

REPLY_BYTES = 1024 * 1024
_CONNECT_SECONDS = 10
_ADVICE = {
    400: "Check that the model takes structured output, and PRICEDESK_MODEL_MAX_TOKENS.",
    401: "Check PRICEDESK_MODEL_API_KEY.",
    402: "Check the account's billing.",
    403: "Check that the key may use this model.",
    404: "Check PRICEDESK_MODEL_BASE_URL and PRICEDESK_MODEL_NAME.",
    413: "Lower PRICEDESK_MODEL_ITEMS_PER_CALL.",
}

# As OpenAI and Anthropic say it. Waiting does not help.
_OUT_OF_MONEY = re.compile(rb"insufficient_quota|spend_limit|usage_limit_exceeded|API usage limits|credit.balance")


class CallFailed(Exception):
    """The message is whole sentences."""


class Transient(CallFailed):
    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OptionsRefused(CallFailed):
    def __init__(self, message: str, options: set[str]) -> None:
        super().__init__(f"{message} It does not take {' or '.join(sorted(options))}, so it is asked again without.")
        self.options = options


def post(request: Request, seconds: float) -> bytes:
    try:
        # httpx times each read alone, so a server that drips bytes would hold a worker for ever.
        return asyncio.run(asyncio.wait_for(_post(request), seconds))
    except TimeoutError:
        raise CallFailed(
            "The model did not answer in time. Try again, or raise PRICEDESK_MODEL_DEADLINE_SECONDS."
        ) from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, SOCKSError) as error:
        if has_bad_certificate(error):
            raise CallFailed(f"The model could not be called. {cause_of(error)}") from None
        raise Transient(f"The model's server could not be reached ({type(error).__name__}).") from None


async def _post(request: Request) -> bytes:
    transport = httpx.AsyncHTTPTransport(verify=certificates(), proxy=proxy_for(request.url, getproxies()))
    # Uncompressed, since httpx would inflate a reply without limit.
    headers = request.headers | {"accept-encoding": "identity"}
    timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
    async with (
        httpx.AsyncClient(timeout=timeout, transport=transport) as client,
        client.stream("POST", request.url, headers=headers, json=request.body) as response,
    ):
        content = bytearray()
        async for chunk in response.aiter_raw():
            content += chunk
            if len(content) > REPLY_BYTES:
                raise CallFailed(f"The model's reply is over the limit of {REPLY_BYTES // 1024:,} kB.")
    _check_status(request, response, bytes(content))
    return bytes(content)


def _check_status(request: Request, response: httpx.Response, content: bytes) -> None:
    status = response.status_code
    message = f"The model's server answered with HTTP {status}."
    if status in (400, 429) and _OUT_OF_MONEY.search(content):
        raise CallFailed(f"{message} Check the account's billing: a spend limit is reached, or no credit is left.")
    if status in (408, 409, 429) or status >= 500:
        raise Transient(message, _retry_after(response.headers))
    if status in (400, 422) and (named := {option for option in request.options if option.encode() in content}):
        raise OptionsRefused(message, named)
    if status != 200:
        raise CallFailed(f"{message} {_ADVICE.get(404 if response.is_redirect else status, _ADVICE[400])}")


def _retry_after(headers: httpx.Headers) -> float | None:
    """It is a number of milliseconds or seconds, or a date."""
    for name, each_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) / each_second
    try:
        return max(0, (parsedate_to_datetime(headers.get("retry-after", "")) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return None
