"""One file at a web address."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import partial
from typing import IO

import httpx
from django.conf import settings

from batches.lib import clock, outbound
from batches.lib.outbound import OutboundError
from batches.lib.sealing import unseal
from batches.models import FeedSource
from batches.readers import limits

from .remote import CHUNK_BYTES, Listed

_REDIRECTS = 5


@contextmanager
def listing(source: FeedSource) -> Iterator[list[Listed]]:
    """Few servers say truly whether a file has changed, so it is fetched and its bytes tell."""
    with ExitStack() as stack:
        request = _request(source)
        response, copy = _followed(request, stack), stack.enter_context(tempfile.TemporaryFile())
        size, digest = _download(response, copy)
        modified_at, answered_at = (_moment(response.headers.get(name)) for name in ("last-modified", "date"))
        # The same bytes on a later day are that day's export.
        version = f"{clock.local_day(modified_at or clock.now(), source.feed.zone)} {digest}"
        age = ((answered_at or clock.now()) - modified_at).total_seconds() if modified_at else None
        may_grow = age is not None and age < settings.INBOX_SETTLE_SECONDS
        chunks = partial(iter, partial(copy.read, CHUNK_BYTES), b"")
        yield [Listed(_name(response, request), version, size, modified_at, may_grow, chunks)]


def _request(source: FeedSource) -> httpx.Request:
    url, secret = httpx.URL(unseal(source.sealed_url)), unseal(source.sealed_secret)
    # Uncompressed, since httpx would inflate an answer without limit.
    headers = {"accept-encoding": "identity", "user-agent": "pricedesk", "cache-control": "no-cache"}
    if secret and url.username:
        url = url.copy_with(username=url.username, password=secret)
    elif secret:
        headers["authorization"] = f"Bearer {secret}"
    return httpx.Request("GET", url, headers=headers)


def _followed(request: httpx.Request, stack: ExitStack) -> httpx.Response:
    for _ in range(_REDIRECTS + 1):
        response = stack.enter_context(outbound.http_response(request))
        if response.status_code == 200:
            return response
        if not response.next_request:
            raise OutboundError(f"The server answered with HTTP {response.status_code}.")
        if (request.url.scheme, response.next_request.url.scheme) == ("https", "http"):
            raise OutboundError("The server redirects to an address that is not secure.")
        request = response.next_request
    raise OutboundError(f"The server redirects more than {_REDIRECTS} times.")


def _download(response: httpx.Response, copy: IO[bytes]) -> tuple[int, str]:
    """It stops once past the limit."""
    size, digest, stated = 0, hashlib.sha256(), response.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > limits.FILE_BYTES:
        return int(stated), "too large"
    for chunk in response.iter_raw():
        if (size := size + len(chunk)) > limits.FILE_BYTES:
            return size, "too large"
        digest.update(chunk)
        copy.write(chunk)
    copy.seek(0)
    return size, digest.hexdigest()


def _name(response: httpx.Response, request: httpx.Request) -> str:
    headers = Message()
    headers["content-disposition"] = response.headers.get("content-disposition", "")
    return headers.get_filename() or request.url.path.rstrip("/").rpartition("/")[2] or "download"


def _moment(header: str | None) -> datetime | None:
    with suppress(ValueError):
        moment = parsedate_to_datetime(header or "")
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None
