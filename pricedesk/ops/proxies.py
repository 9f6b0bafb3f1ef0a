"""Believe the forwarded headers of our own proxies, and of nobody else."""

from collections.abc import Sequence
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from batches.lib.addresses import address_in, is_listed


def behind_proxies(application: WSGIApplication, proxies: Sequence[str]) -> WSGIApplication:
    def forwarded(environ: WSGIEnvironment, start_response: StartResponse) -> Any:
        forwarded_for = environ.pop("HTTP_X_FORWARDED_FOR", "")
        if "*" in proxies or _is_proxy(environ["REMOTE_ADDR"], proxies):
            environ["REMOTE_ADDR"] = client_address(forwarded_for, proxies) or environ["REMOTE_ADDR"]
        else:
            environ.pop("HTTP_X_FORWARDED_PROTO", None)
        return application(environ, start_response)

    return forwarded


def client_address(forwarded_for: str, proxies: Sequence[str]) -> str | None:
    """Each proxy adds its caller on the right. Left of the first that is not ours, the client may have written it."""
    client = None
    for hop in reversed(forwarded_for.replace(",", " ").split()):
        if not (address := address_in(hop) or address_in(hop.rpartition(":")[0])):
            break
        if not _is_proxy(client := str(address), proxies):
            break
    return client


def _is_proxy(text: str, proxies: Sequence[str]) -> bool:
    address = address_in(text)
    return address is not None and is_listed(address, proxies)
