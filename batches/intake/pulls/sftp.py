"""A folder, or one file, on an SFTP server whose key is known."""

import io
import posixpath
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

from batches.lib.extras import library_of
from batches.lib.outbound import SILENCE_SECONDS, OutboundError
from batches.lib.sealing import unseal
from batches.models import FeedSource

from .remote import CHUNK_BYTES, Changed, Listed


@contextmanager
def listing(source: FeedSource) -> Iterator[list[Listed]]:
    paramiko, url = library_of("sftp"), urlsplit(unseal(source.sealed_url))
    with paramiko.Transport(socket.create_connection((url.hostname, url.port or 22), SILENCE_SECONDS)) as transport:
        transport.start_client(timeout=SILENCE_SECONDS)
        _check_key(transport.get_remote_server_key().fingerprint, source.host_key)
        _sign_in(transport, unquote(url.username or ""), unseal(source.sealed_secret) or unquote(url.password or ""))
        client = paramiko.SFTPClient.from_transport(transport)
        client.get_channel().settimeout(SILENCE_SECONDS)
        path = unquote(url.path)
        path = posixpath.normpath(path.removeprefix("/~").lstrip("/") if path.startswith("/~") else path)
        try:
            found = {path: client.stat(path)}
            if stat.S_ISDIR(found[path].st_mode):
                found = {posixpath.join(path, each.filename): each for each in client.listdir_attr(path)}
        except (FileNotFoundError, PermissionError):
            raise OutboundError("The server has no such folder or file, or this user may not read it.") from None
        yield [_listed(client, path, status) for path, status in found.items() if stat.S_ISREG(status.st_mode)]


def _check_key(shown: str, pinned: str) -> None:
    """Before any password is sent."""
    if not pinned:
        raise OutboundError(
            f"The server's key is {shown}. Ask whoever runs it if that is so, and set it as the host key."
        )
    if shown != pinned:
        raise OutboundError(f"The server's key is {shown}, which is not the feed's host key. Nothing was sent to it.")


def _sign_in(transport: Any, user: str, secret: str) -> None:
    paramiko = library_of("sftp")
    try:
        if "PRIVATE KEY-----" not in secret:
            transport.auth_password(user, secret)
            return
        for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
            key = None
            with suppress(paramiko.SSHException, ValueError):
                key = kind.from_private_key(io.StringIO(secret))
            if key:
                transport.auth_publickey(user, key)
                return
    except paramiko.AuthenticationException:
        raise OutboundError("The server did not accept the user with this password or key.") from None
    raise OutboundError("The private key cannot be read. It must have no passphrase.")


def _listed(client: Any, path: str, status: Any) -> Listed:
    modified_at, chunks = datetime.fromtimestamp(status.st_mtime, UTC), partial(_chunks, client, path, status)
    return Listed(posixpath.basename(path), _version(status), status.st_size, modified_at, True, chunks)


def _version(status: Any) -> str:
    return f"{status.st_size} {status.st_mtime}"


def _chunks(client: Any, path: str, listed: Any) -> Iterator[bytes]:
    with client.open(path, "rb") as file:
        file.prefetch(listed.st_size, max_concurrent_requests=64)
        yield from iter(partial(file.read, CHUNK_BYTES), b"")
    if _version(client.stat(path)) != _version(listed):
        raise Changed
