"""Files are kept under the hash of their content, so storing one twice stores it once."""

import hashlib
import os
import tempfile
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage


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


def keep(folder: str, content: File) -> str:
    """Store the content, and return its SHA-256."""
    digest = hashlib.sha256()
    for chunk in content.chunks():
        digest.update(chunk)
    name = _name(folder, digest.hexdigest())
    if not default_storage.exists(name):
        default_storage.save(name, content)
    return digest.hexdigest()


def opened(folder: str, sha256: str) -> File:
    return default_storage.open(_name(folder, sha256))


def fetch(folder: str, sha256: str) -> bytes:
    with opened(folder, sha256) as file:
        return bytes(file.read())


def _name(folder: str, sha256: str) -> str:
    return f"{folder}/{sha256[:2]}/{sha256}"
