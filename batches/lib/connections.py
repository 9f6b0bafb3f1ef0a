"""What all calls to other machines share: whose certificates are trusted, and words for why one failed."""

import logging
import socket
import ssl
from functools import cache

import httpx

_CAUSES = {
    ssl.SSLCertVerificationError: "The server's certificate is not trusted. Check it, or set SSL_CERT_FILE.",
    ssl.SSLError: "No secure connection could be made.",
    socket.gaierror: "The server's name was not found.",
    ConnectionRefusedError: "The server refused the connection.",
    TimeoutError: "The server did not answer in time.",
    httpx.RemoteProtocolError: "The server broke its answer off.",
    httpx.ProxyError: "The proxy refused the connection.",
}

# They log addresses, which can hold secrets.
for _library in ("httpx", "httpcore", "urllib3", "apprise", "paramiko", "botocore"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


@cache
def certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def cause_of(error: BaseException) -> str:
    """Libraries' own messages can hold the address."""
    known = (text for kind, text in _CAUSES.items() if _comes_of(error, kind))
    return next(known, f"The server could not be reached ({type(error).__name__}).")


def has_bad_certificate(error: BaseException) -> bool:
    return _comes_of(error, ssl.SSLCertVerificationError)


def _comes_of(error: BaseException | None, kind: type[BaseException]) -> bool:
    return error is not None and (isinstance(error, kind) or _comes_of(error.__cause__ or error.__context__, kind))
