"""Each release's database still opens, and whatever its clients could read or send still works."""

import json
import subprocess
import sys
import zipfile

import pytest

from tests.running import empty_database, environment, run

from .release import HERE, printed

RELEASES = sorted(path.parent for path in HERE.glob("*/backup.zip"))
# For people to read, so they may be reworded.
PROSE = {"description", "summary", "title", "info", "example", "examples", "reason", "message", "sentence", "reasons"}
# A hash of an enum's values, which changes when one is added. The values themselves are compared.
DERIVED = {"x-spec-enum-id"}
EVIDENCE = (
    "finding", "action", "result", "observation", "capture", "sourcefile", "item", "surfacestate", "audit", "audititem",
    "overcharge", "withdrawal", "channel",
)  # fmt: skip
RENAMED = {"reason": "coded_reason", "awaiting": "coded_awaiting"}
# These only saved work.
DROPPED = {"fingerprint", "prepared_change"}


def lost(old, new, at=""):
    """The places where `new` lacks or changes something of `old`. It may add fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{at}/{key}" for key in old if key not in new]
        return gone + [
            each
            for key in old.keys() & new.keys() - PROSE - DERIVED
            for each in lost(old[key], new[key], f"{at}/{key}")
        ]
    if isinstance(old, list) and isinstance(new, list):
        return [f"{at}/{n}" for n, each in enumerate(old) if all(lost(each, other) for other in new)]
    return [] if old == new else [at]


def newly_required(old, new):
    """What an old client's requests would now lack."""

    def required(schema):
        bodies = {name: part for name, part in schema["components"]["schemas"].items() if name.endswith("Request")}
        fields = {name: set(part.get("required", ())) for name, part in bodies.items()}
        return fields | {
            f"{method} {path}": {each["name"] for each in operation.get("parameters", ()) if each.get("required")}
            for path, operations in schema["paths"].items()
            for method, operation in operations.items()
        }

    now = required(new)
    return {name: more for name, was in required(old).items() if (more := now.get(name, was) - was)}


def kept(release, name):
    return json.loads((release / f"{name}.json").read_text())


def evidence_in(backup):
    """The rows by table and id, and the stored files' checksums."""
    with zipfile.ZipFile(backup) as archive:
        tables = json.loads(archive.read("backup.json"))["tables"]
        found = {name: archive.getinfo(name).CRC for name in archive.namelist() if name.startswith("files/")}
        for table in (table for table in EVIDENCE if f"batches.{table}" in tables):
            columns = [RENAMED.get(name, name) for name in tables[f"batches.{table}"]["columns"]]
            for row in map(json.loads, archive.read(f"tables/batches.{table}.jsonl").splitlines()):
                found[f"{table} {row[0]}"] = {k: v for k, v in zip(columns, row, strict=True) if k not in DROPPED}
    return found


def assert_first_whole_check(answers):
    """That release compared only a batch's items, and so passed over `filler`."""
    coverage = {store["code"]: store["coverage"] for store in answers["stores, unasked"]["results"]}
    whole = {"items": 6, "compared": 6}
    scored = [f for f in answers["findings"]["results"] if f["store"] and f["list"] != "record_to_open"]
    assert answers["scorecards"]["total"]["wrong_prices"] == len(scored) > 0
    assert coverage == {"A": whole, "B": whole, "C": {"items": 43, "compared": 2}}
    known = {finding["id"] for finding in answers["findings"]["results"]}
    [new] = [finding for finding in answers["findings, unasked"]["results"] if finding["id"] not in known]
    assert [new[name] for name in ("store", "item_ref", "batch", "surfaces")] == ["A", "filler", None, ["pos"]]


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_its_database_opens_whole(release, tmp_path):
    """And is checked unasked, and its API's clients work."""
    with empty_database() as url:
        there = {"PRICEDESK_HOME": tmp_path, "DATABASE_URL": url}
        for command in (("restore", release / "backup.zip"), ("backup", tmp_path / "migrated.zip")):
            done = run(*command, **there)
            assert done.returncode == 0, done.stderr
        command = [sys.executable, "-m", "tests.compatibility.release"]
        now = json.loads(subprocess.check_output(command, env=environment(**there), cwd=HERE.parent.parent))
    assert lost(evidence_in(release / "backup.zip"), evidence_in(tmp_path / "migrated.zip")) == []
    if release.name == "0.1.0":
        assert_first_whole_check(now["answers"])
    for name in ("answers", "flags"):
        assert lost(kept(release, name), now[name], name) == []
    # The schema was kept on SQLite, and gives each integer the range of the database's column.
    ranges = ("/format", "/minimum", "/maximum") if url else ()
    assert [at for at in lost(kept(release, "schema"), now["schema"]) if not at.endswith(ranges)] == []
    assert newly_required(kept(release, "schema"), now["schema"]) == {}


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_its_commands_print_the_same_json(release):
    then = kept(release, "printed")
    assert lost(then, printed(release / "inputs", then)) == []


def test_the_comparison_notices_a_break():
    assert RELEASES
    old = {"id": 1, "enum": ["a", "b"], "rows": [{"price": "1.00"}], "reason": "Old words."}
    assert lost(old, old | {"more": 1, "enum": ["c", "b", "a"], "reason": "New words."}) == []
    assert sorted(lost(old, {"id": "1", "enum": ["a"], "rows": [{"price": 1}]})) == [
        "/enum/1",
        "/id",
        "/reason",
        "/rows/0",
    ]
