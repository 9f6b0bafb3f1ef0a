"""Migrating takes many seconds, so it is done once for each set of migrations, and tests copy the result."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
from django.db import connection

from tests.running import ROOT, database_url, empty_database, run

SQLITE_NAME = "pricedesk.sqlite3"
_KEPT = ROOT / ".pytest_cache/migrated"


def migrated_home(folder):
    """Make this a data folder whose SQLite database has its tables."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(sqlite_template(), folder / SQLITE_NAME)
    return folder


def migrated_database():
    """As `empty_database`, with the tables. SQLite's are in a `migrated_home`."""
    return empty_database() if connection.vendor == "sqlite" else empty_database(postgres_template())


def sqlite_template():
    with _one_at_a_time("sqlite") as name:
        if not (path := _KEPT / f"{name}.sqlite3").exists():
            with tempfile.TemporaryDirectory(dir=_KEPT) as home:
                _migrate(PRICEDESK_HOME=home)
                Path(home, SQLITE_NAME).rename(path)
    return path


def postgres_template():
    """The name of a database on the server under test."""
    with _one_at_a_time("postgres") as name, psycopg.connect(database_url("postgres"), autocommit=True) as server:
        if not server.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            server.execute(f"DROP DATABASE IF EXISTS {name}_new")
            server.execute(f"CREATE DATABASE {name}_new")
            _migrate(DATABASE_URL=database_url(f"{name}_new"))
            server.execute(f"ALTER DATABASE {name}_new RENAME TO {name}")
    return name


@contextmanager
def _one_at_a_time(kind):
    """Yields a name that changes with any migration, ours or a library's."""
    sources = [ROOT / "requirements.lock", *ROOT.glob("[a-z]*/**/migrations/*.py")]
    digest = hashlib.sha256(b"".join(path.name.encode() + path.read_bytes() for path in sorted(sources)))
    _KEPT.mkdir(parents=True, exist_ok=True)
    with (_KEPT / f"{kind}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield f"test_migrated_{digest.hexdigest()[:12]}"


def _migrate(**variables):
    done = run("migrate", **variables)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    sqlite_template() if connection.vendor == "sqlite" else postgres_template()
