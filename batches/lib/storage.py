"""Files are kept under the hash of their content, so storing one twice stores it once."""

import errno
import hashlib
import os
import tempfile
import uuid
from collections.abc import Container, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.utils import timezone

_RENEWED_AFTER = timedelta(hours=12)


class StorageRefused(OSError):
    """A bucket or another remote store is away, or denies us."""

    def __str__(self) -> str:
        return f"Files cannot be read or stored just now: {self.strerror}."


class WholeFileStorage(FileSystemStorage):
    """A file appears under its name only once it is complete and on disk."""

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
        try:
            with os.fdopen(handle, "wb") as file:
                file.writelines(content.chunks())
                file.flush()
                os.fsync(file.fileno())
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
        return name

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Each of Django's remote backends raises its own library's exceptions."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        code = getattr(error, "response", None)
        cause = code["Error"]["Code"] if isinstance(code, dict) and "Error" in code else type(error).__name__
        raise StorageRefused(errno.EIO, f"the file storage answered {cause}") from error


@_as_os_errors()
def keep(folder: str, content: File) -> str:
    """Store the content, and return its SHA-256."""
    digest = hashlib.sha256()
    for chunk in content.chunks():
        digest.update(chunk)
    name = _name(folder, digest.hexdigest())
    if not default_storage.exists(name):
        default_storage.save(name, content)
    elif isinstance(default_storage, FileSystemStorage):
        os.utime(default_storage.path(name))  # So that retention sees that it is wanted again.
    elif default_storage.get_modified_time(name) < timezone.now() - _RENEWED_AFTER:
        default_storage.save(name, content)
    return digest.hexdigest()


@_as_os_errors()
def opened(folder: str, sha256: str) -> File:
    return default_storage.open(_name(folder, sha256))


@_as_os_errors()
def fetch(folder: str, sha256: str) -> bytes:
    with opened(folder, sha256) as file:
        return bytes(file.read())


@_as_os_errors()
def unused(folder: str, needed: Container[str], untouched_for: timedelta) -> list[tuple[str, int]]:
    """The hash and size of each stored file that is not needed."""
    try:
        prefixes, found = default_storage.listdir(folder)[0], []  # A bucket has no folder that `exists` could find.
    except FileNotFoundError:
        return []
    for prefix in prefixes:
        for sha256 in default_storage.listdir(f"{folder}/{prefix}")[1]:
            name = _name(folder, sha256)
            stored = sha256.startswith(prefix) and sha256 not in needed
            if stored and default_storage.get_modified_time(name) < timezone.now() - untouched_for:
                found.append((sha256, default_storage.size(name)))
    return found


@_as_os_errors()
def remove(folder: str, sha256: str) -> None:
    default_storage.delete(_name(folder, sha256))


def is_writable() -> bool:
    try:
        with _as_os_errors():
            default_storage.delete(default_storage.save(f"probes/{uuid.uuid4().hex}", ContentFile(b"probe")))
    except OSError:
        return False
    return True


def is_disk_full(error: BaseException | None) -> bool:
    """As either database says it."""
    cause = error and error.__cause__
    name = getattr(cause, "sqlite_errorname", "")
    return getattr(cause, "sqlstate", "") == "53100" or name.startswith(
        ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY")
    )


def _name(folder: str, sha256: str) -> str:
    return f"{folder}/{sha256[:2]}/{sha256}"
