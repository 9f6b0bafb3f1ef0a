"""Call addresses that were typed into pricedesk: public ones only, and for a bounded time.

Four libraries make these calls, and each resolves names and follows redirects in its own way. Python reports every
connection to an audit hook (PEP 578) just before it is made, so that is where the address is judged.
"""

import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx
from django.conf import settings

from .addresses import address_in, may_call, proxy_for
from .connections import cause_of, certificates
from .extras import MissingExtra
from .sealing import CannotUnseal

SILENCE_SECONDS = 15


class OutboundError(Exception):
    """The message is whole sentences, and holds no secret and none of the server's own words."""


@dataclass
class _Call:
    allowed: list[str]
    proxies: set[tuple[str, int | None]]
    sockets: list[socket.socket] = field(default_factory=list)
    # Why we ended it. Libraries turn our exceptions into their own, or swallow them.
    fault: str = ""
    is_over: bool = False

    def admit(self, connection: socket.socket, target: Any) -> None:
        address = address_in(str(target[0])) if isinstance(target, tuple) else None
        if not (address and (may_call(address, self.allowed) or (str(address), target[1]) in self.proxies)):
            self.fault = _refusal(address or "That address")
            raise PermissionError(self.fault)
        if self.is_over:
            raise TimeoutError
        self.sockets.append(connection.dup())

    def cut_off(self) -> None:
        self.fault, self.is_over = cause_of(TimeoutError()), True
        for connection in self.sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


_call: ContextVar[_Call | None] = ContextVar("outbound_call", default=None)


@contextmanager
def calling(seconds: float, our_faults: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Guards this thread's connections, and raises OutboundError for whatever else goes wrong."""
    _listen()
    proxies = [urlsplit(url if "://" in url else f"http://{url}") for name, url in getproxies().items() if name != "no"]
    ports = {"http": 80, "https": 443}
    call = _Call(
        _allowed(), {(a, each.port or ports.get(each.scheme)) for each in proxies for a in _resolved(each.hostname)}
    )
    timer, token = threading.Timer(seconds, call.cut_off), _call.set(call)
    timer.daemon = True
    timer.start()
    try:
        yield
    except our_faults:
        raise
    except (OutboundError, MissingExtra, CannotUnseal) as error:
        raise OutboundError(call.fault or str(error)) from None
    except Exception as error:
        raise OutboundError(call.fault or cause_of(error)) from None
    finally:
        timer.cancel()
        _call.reset(token)
        for connection in call.sockets:
            connection.close()
    if call.is_over:
        raise OutboundError(call.fault)  # An answer with no stated length ends quietly when it is cut off.


@contextmanager
def unguarded() -> Iterator[None]:
    token = _call.set(None)
    try:
        yield
    finally:
        _call.reset(token)


def check_host(host: str | None) -> None:
    """For an early word on a form, and for calls through a proxy, which connects for us."""
    allowed = _allowed()
    for address in filter(None, map(address_in, _resolved(host))):
        if not may_call(address, allowed):
            raise OutboundError(_refusal(address))


@contextmanager
def http_response(request: httpx.Request) -> Iterator[httpx.Response]:
    """Within `calling`. It follows no redirect, and reads no body."""
    if proxy := proxy_for(str(request.url), getproxies()):
        check_host(request.url.host)
    transport = httpx.HTTPTransport(verify=certificates(), proxy=proxy)
    request.extensions["timeout"] = httpx.Timeout(SILENCE_SECONDS).as_dict()
    with httpx.Client(transport=transport) as client:
        yield client.send(request, stream=True)


def _refusal(address: object) -> str:
    return f"{address} is not a public address. Whoever runs pricedesk can list it in PRICEDESK_OUTBOUND_ALLOW."


def _allowed() -> list[str]:
    names = (entry for entry in settings.OUTBOUND_ALLOW if not address_in(entry.partition("/")[0]))
    return [*settings.OUTBOUND_ALLOW, *(address for name in names for address in _resolved(name))]


def _resolved(host: str | None) -> list[str]:
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


@cache
def _listen() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto") and (call := _call.get()):
            call.admit(*arguments)

    sys.addaudithook(hook)
