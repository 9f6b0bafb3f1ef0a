"""Each release's database still opens, and whatever its clients could read or send still works."""

import json
import subprocess
import sys

import pytest

from tests.running import environment, run

from .release import HERE, printed

RELEASES = sorted(path.parent for path in HERE.glob("*/backup.zip"))
# For people to read, so they may be reworded.
PROSE = {"description", "summary", "title", "info", "example", "examples", "reason", "message", "sentence", "reasons"}
# A hash of an enum's values, which changes when one is added. The values themselves are compared.
DERIVED = {"x-spec-enum-id"}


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


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_its_database_opens_whole_and_its_api_clients_work(release, tmp_path):
    restored = run("restore", release / "backup.zip", PRICEDESK_HOME=tmp_path)
    assert restored.returncode == 0, restored.stderr
    command = [sys.executable, "-m", "tests.compatibility.release"]
    now = json.loads(subprocess.check_output(command, env=environment(PRICEDESK_HOME=tmp_path), cwd=HERE.parent.parent))
    for name in ("answers", "schema", "flags"):
        assert lost(kept(release, name), now[name], name) == []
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
