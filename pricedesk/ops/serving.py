"""The web server and a worker, started and stopped together."""

import os
import signal
import subprocess
import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.core.wsgi import get_wsgi_application
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from waitress.server import create_server

from batches.readers import limits
from batches.readers.roles import CHECK_ROLES

from .proxies import behind_proxies

GRACE_SECONDS = 15
RESTART_SECONDS = 3
_LAST_PORT = 65535


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
    parser.add_argument("--port", type=_port, default=8000)


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= _LAST_PORT):
        raise ArgumentTypeError(f"a port is a number up to {_LAST_PORT}")
    return int(text)


def require_database() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise CommandError(f"The database cannot be reached. Check DATABASE_URL. {error}", returncode=2) from error


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def require_migrated() -> None:
    require_database()
    if not is_migrated():
        name = connection.settings_dict["NAME"]
        advice = "If it is the right one, run: pricedesk migrate"
        raise CommandError(f"The database {name} is not set up for this version. {advice}", returncode=2)


def serve(host: str, port: int, announce: Callable[[str], None]) -> None:
    """Run until SIGINT or SIGTERM. `announce` is given the address once it is listening."""
    largest_request = (len(CHECK_ROLES) + 1) * limits.FILE_BYTES
    # waitress can trust only one address, so the forwarded headers are left to us.
    options: dict[str, Any] = {"max_request_body_size": largest_request, "clear_untrusted_proxy_headers": False}
    application = behind_proxies(get_wsgi_application(), settings.PROXIES)
    try:
        server: Any = create_server(application, host=host, port=port, threads=8, **options)
    except (OSError, ValueError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}: {error}. Choose another --port.", returncode=2) from error

    address = f"http://{f'[{host}]' if ':' in host else host}:{getattr(server, 'effective_port', port)}"
    if settings.BASE_URL == "http://127.0.0.1:8000" and host == "127.0.0.1":
        # So that links in messages lead here. The worker reads it from its environment.
        settings.BASE_URL = os.environ["PRICEDESK_URL"] = address
    stopping = threading.Event()
    keeper = threading.Thread(target=_keep_worker, args=[stopping])
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.default_int_handler)
    keeper.start()
    try:
        announce(address)
        server.run()
    finally:
        stopping.set()
        keeper.join()


def _keep_worker(stopping: threading.Event) -> None:
    command = [sys.executable, "-P", "-m", "pricedesk", "worker", "--parent", str(os.getpid())]
    search_path = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search_path)}
    while not stopping.is_set():
        # In a group of its own, so that the whole cluster can be ended and Ctrl-C reaches it only through us.
        worker = subprocess.Popen(command, env=environment, start_new_session=True)
        while worker.poll() is None and not stopping.wait(0.5):
            pass
        worker.terminate()
        # A task that is cut off has stored nothing, and runs again on the next start.
        with suppress(subprocess.TimeoutExpired):
            worker.wait(GRACE_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()
        stopping.wait(RESTART_SECONDS)
