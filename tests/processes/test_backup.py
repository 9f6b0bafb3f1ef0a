import json
import zipfile
from datetime import timedelta

import pytest

from batches.lib import clock
from batches.models import Capture, Finding
from batches.worker import runner
from tests.migrated import migrated_database, migrated_home
from tests.running import database_url, run
from tests.world import RECORD, prices


def contents(path):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    # PostgreSQL keeps a JSON object's keys in an order of its own.
    return {
        name: list(map(json.loads, data.splitlines())) if name.endswith("l") else data for name, data in files.items()
    }


def succeeds(*arguments, **variables):
    done = run(*arguments, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def backup(live_world, tmp_path):
    live_world.send(record=RECORD, name="čeština\t.txt")
    code = Finding.objects.earliest("pk").product.code
    live_world.act("resolve", code, user=live_world.person())
    # One capture is read and not yet in price history, as on any busy morning.
    live_world.send("B", pos=prices("X=1"), options={"taken_at": clock.now() - timedelta(days=1)})
    live_world.send("B", pos=prices("X=1.1"), run=False)
    runner.run_next()
    assert Capture.objects.filter(in_history=False).count() == 1
    succeeds("backup", tmp_path / "first.zip", DATABASE_URL=database_url())
    return tmp_path / "first.zip"


def test_a_round_trip_through_sqlite_and_back_keeps_every_row_and_file(backup, tmp_path):
    (tmp_path / "next.txt").write_text(RECORD)
    assert RECORD.encode() in contents(backup).values()
    with migrated_database() as own_kind:
        latest = backup
        for name, url in (("sqlite", ""), ("back", own_kind)):
            there = {"DATABASE_URL": url, "PRICEDESK_HOME": migrated_home(tmp_path / name)}
            assert "Restored" in succeeds("restore", latest, **there)
            succeeds("backup", latest := tmp_path / f"{name}.zip", **there)
            assert contents(latest) == contents(backup)
            assert "decide" in succeeds("ingest", tmp_path / "next.txt", "--store=B", "--wait", **there)


def test_nothing_is_overwritten_and_a_damaged_backup_restores_nothing(backup, tmp_path):
    def refusal(*arguments, **variables):
        done = run(*arguments, **variables)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        return done.stderr

    assert "exists already" in refusal("backup", backup, DATABASE_URL=database_url())
    assert "has data already" in refusal("restore", backup, DATABASE_URL=database_url())
    with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(tmp_path / "lacking.zip", "w") as lacking:
        for name in whole.namelist():
            lacking.writestr(name, b"" if name == "tables/batches.action.jsonl" else whole.read(name))
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-200])
    migrated_home(tmp_path / "new")
    for name in ("cut.zip", "lacking.zip"):
        assert "no whole backup" in refusal("restore", tmp_path / name, PRICEDESK_HOME=tmp_path / "new")
    assert "Restored" in succeeds("restore", backup, PRICEDESK_HOME=tmp_path / "new")
