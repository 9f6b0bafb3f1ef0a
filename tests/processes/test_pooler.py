"""Through a real PgBouncer in transaction mode, where each transaction may get another server connection."""

import csv
import io
import os
import shutil
import socket
import subprocess

import httpx
import pytest
from django.db import connection
from django.test import Client

from batches.models import Finding
from tests.running import run, serving, wait_for
from tests.world import batch

pytestmark = pytest.mark.skipif(connection.vendor == "sqlite", reason="PgBouncer stands before PostgreSQL")

ITEMS = 1200


@pytest.fixture
def pooled_url(live_world, tmp_path):
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    assert program, "The tests on PostgreSQL need pgbouncer."
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    db = connection.settings_dict
    parts = {"host": "HOST", "port": "PORT", "dbname": "NAME", "user": "USER", "password": "PASSWORD"}
    server = " ".join(f"{name}='{db[key]}'" for name, key in parts.items() if db[key])
    # Resetting after each transaction loses a session's cursors every time, and not only when the pool is busy.
    (config := tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\ndesk = {server}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
        "unix_socket_dir =\nauth_type = any\npool_mode = transaction\nserver_reset_query_always = 1\n"
    )
    # It refuses to run as root.
    as_user = ["--user", "nobody"] if os.geteuid() == 0 else []
    with (log := tmp_path / "pgbouncer.log").open("w") as out:
        process = subprocess.Popen([program, *as_user, config], stdout=out, stderr=out)
    try:
        wait_for(lambda: process.poll() is not None or "process up" in log.read_text())
        assert process.poll() is None, log.read_text()
        yield f"postgres://{db['USER'] or 'desk'}@127.0.0.1:{port}/desk"
    finally:
        process.kill()
        process.wait()


def test_exports_and_backups_are_whole(live_world, pooled_url, tmp_path):
    codes = [f"I{number}" for number in range(ITEMS)]
    live_world.send(batch=batch(" ".join(f"{code}=1>2" for code in codes), effective=live_world.today))
    tills = " ".join(
        f"{code}={2 + (number * 7 % 100 + 1) * (-1) ** number / 100:.2f}" for number, code in enumerate(codes)
    )
    live_world.show(everywhere=" ".join(f"{code}=2" for code in codes), pos=tills)
    worst_first = list(Finding.objects.worst_first().values_list("product__code", flat=True))
    assert sorted(worst_first) == sorted(codes) != worst_first
    client = Client()
    client.force_login(live_world.head_office)

    with serving(tmp_path, DATABASE_URL=pooled_url) as (address, _, _):

        def column(path, name):
            cookie = {"Cookie": f"sessionid={client.cookies['sessionid'].value}"}
            answer = httpx.get(address + path, headers=cookie, timeout=120, trust_env=False).raise_for_status()
            return [row[name] for row in csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))]

        assert column("/queue/export.csv", "item_ref") == worst_first
        assert sorted(column(f"/checks/{live_world.check().pk}/export.csv", "item_ref")) == sorted(codes)
        assert column("/batches/export.csv", "batch_ref") == ["B1"]
        assert column("/uploads/export.csv", "state") == ["done", "done"]

    backup = run("backup", tmp_path / "backup.zip", DATABASE_URL=pooled_url)
    assert backup.returncode == 0, backup.stderr
