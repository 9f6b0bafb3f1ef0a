"""A PostgreSQL server of our own, on loopback, with its stock settings."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg


def programs() -> Path | None:
    """The folder of the newest server that is installed."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    debian = (path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return max(debian, key=lambda folder: float(folder.parent.name), default=None)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, folder: Path, installed: Path) -> None:
        self.folder, self.installed, self.port, self._names = folder, installed, free_port(), count()

    def run(self, program: str, *arguments: str) -> None:
        # PostgreSQL refuses to run as root.
        user = "postgres" if os.geteuid() == 0 else None
        command = [str(self.installed / program), "-D", str(self.folder), *arguments]
        subprocess.run(command, user=user, cwd=self.folder, stdout=subprocess.DEVNULL, check=True)

    def start(self) -> None:
        self.run("pg_ctl", "-w", "-l", str(self.folder / "log"), "-o", f"-p {self.port} -h 127.0.0.1 -k ''", "start")

    def stop(self, mode: str = "fast") -> None:
        self.run("pg_ctl", "-m", mode, "stop")

    def url(self, name: str = "postgres") -> str:
        return f"postgres://pricedesk@127.0.0.1:{self.port}/{name}"

    def new_database(self) -> str:
        name = f"desk{next(self._names)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def scratch_server() -> Iterator[Server]:
    if (installed := programs()) is None:
        raise FileNotFoundError("PostgreSQL's server is not installed, or initdb is not on the PATH.")
    with tempfile.TemporaryDirectory(prefix="pricedesk-postgres-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        server = Server(Path(folder), installed)
        server.run("initdb", "-U", "pricedesk", "-A", "trust", "-E", "UTF8", "--locale", "C.UTF-8", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.stop("immediate")
