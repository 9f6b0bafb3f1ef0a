"""The folder that holds an installation's database, files and secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def home_folder() -> Path:
    return Path(os.environ.get("PRICEDESK_HOME") or "~/.pricedesk").expanduser().resolve()


def kept_secret(path: Path, size: int = 48) -> str:
    """Read a secret, making it the first time. Processes that start together all get the same one."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):  # Mode 0600.
            draft.write(secrets.token_urlsafe(size))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
