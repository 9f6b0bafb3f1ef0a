import csv
import json

import pytest

from tests.running import run
from tests.world import RECORD_PATH, batch, prices


def test_reconcile_needs_no_database_and_leaves_nothing_behind(tmp_path):
    done = run("reconcile", RECORD_PATH, PRICEDESK_HOME=tmp_path / "home", DATABASE_URL="nonsense")
    assert (done.returncode, done.stderr, list(tmp_path.iterdir())) == (0, "", [])
    assert all(
        text in done.stdout for text in ("Route: decide", "Exceptions (2)", "*6.02", "unconfirmed tags: 1", "no law")
    )


def test_reconcile_takes_tables_profiles_and_options(tmp_path):
    (tmp_path / "batch.csv").write_text(batch("@X=1>2.5"))
    (tmp_path / "tags.csv").write_text(prices("@X=2.5"))
    (tmp_path / "till.csv").write_text("Šifra;MPC\n@X;2,496\n", encoding="cp1250")
    (tmp_path / "till.toml").write_text(
        'decimal = ","\n[columns]\nitem_ref = "šifra"\nprice = 2\n', encoding="utf-8-sig"
    )
    arguments = (
        "reconcile --batch batch.csv --shelf tags.csv --pos till.csv --pos-profile till.toml --surfaces shelf,pos"
    )
    [item] = json.loads(run(*arguments.split(), "--currency=KWD", "--format=json", cwd=tmp_path).stdout)["items"]
    assert (item["divergence"], item["batch_price"], item["overcharge_minor"]) == ("diverged", "2.500", -4)
    [row] = csv.DictReader(run(*arguments.split(), "--format=csv", cwd=tmp_path).stdout.splitlines())
    assert (row["item_ref"], row["surfaces_at_issue"]) == ("'@X", "pos")


def test_preview_says_what_it_detected_and_keeps_control_characters_off_the_terminal(tmp_path):
    (tmp_path / "till.csv").write_text("Till\nSKU;Price\nČ1;1,2\nB;\nC;\x1b[2J\n")
    answer = json.loads(run("preview", "till.csv", "--format", "json", cwd=tmp_path).stdout)
    assert [(i["item_ref"], i["price"], i["line"]) for i in answer["items"]] == [
        ("Č1", "1.20", 3),
        ("B", None, 4),
        ("C", None, 5),
    ]
    assert (answer["detected"]["separator"], answer["detected"]["decimal"], len(answer["problems"])) == (";", ",", 1)
    table = run("preview", "till.csv", cwd=tmp_path, PYTHONIOENCODING="ascii")
    assert (table.returncode, "\x1b" in table.stdout) == (0, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["reconcile"], "nothing to compare"),
        (["reconcile", "absent.txt"], "absent.txt: The file cannot be opened"),
        (["reconcile", RECORD_PATH, "--currency", "EURO"], "not an ISO 4217"),
        (["reconcile", RECORD_PATH, "--surfaces", "app"], '"app" is not a surface'),
        (["reconcile", RECORD_PATH, "--pos", RECORD_PATH], "Give it alone"),
        (["preview", RECORD_PATH, "--profile", "shopfy"], "shopify"),
    ],
)
def test_a_refusal_is_one_line_and_status_2(arguments, cause):
    done = run(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_an_unknown_command_is_a_refusal_too(tmp_path):
    done = run("reconcil", PRICEDESK_HOME=str(tmp_path))
    assert (done.returncode, "Did you mean reconcile?" in done.stderr) == (2, True)
