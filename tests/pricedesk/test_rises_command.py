import csv
import json
from datetime import date, timedelta

import pytest

from tests.running import run


@pytest.fixture
def sales(tmp_path):
    paid = ["3.00,1", "6.00,2", "3.00,1", "9.00,3", "3.00,1", "-3.00,-1", "7.60,2", "3.80,1"]
    rows = [f"=Tea,{date(2026, 1, 5) + timedelta(weeks=week)},{line}" for week, line in enumerate(paid)]
    path = tmp_path / "sales.csv"
    path.write_text("\n".join(["name,date,paid,quantity", *reversed(rows)]))
    return path


def answer(*arguments):
    return json.loads(run("rises", *arguments, "--format", "json").stdout)


def test_json(sales):
    found = answer(sales)
    assert found["alerts"] == [
        {
            "date": "2026-02-16",
            "store": None,
            "item_ref": "=Tea",
            "unit": "each",
            "baseline": "3.00",
            "price": "3.80",
            "rise_pct": 26.67,
            "severity": "high",
            "cycling": False,
            "description": "=Tea",
        }
    ]
    assert [problem["line"] for problem in found["problems"]] == [4]
    assert not answer(sales, "--as-of", "2026-02-15")["alerts"]


def test_csv_keeps_text_as_text_and_problems_apart(sales):
    done = run("rises", sales, "--format", "csv")
    assert [(row["item_ref"], row["rise_pct"]) for row in csv.DictReader(done.stdout.splitlines())] == [
        ("'=Tea", "26.67")
    ]
    assert "refund" in done.stderr


def test_the_table_for_people(sales):
    printed = run("rises", sales).stdout
    assert "1 rise in 1 series, from 7 usable lines" in printed
    assert "2026-02-16 =Tea each 3.00 3.80 26.67 high no" in " ".join(printed.split())


def test_thresholds_come_from_a_file(sales, tmp_path):
    path = tmp_path / "thresholds.toml"
    path.write_text("high_pct = 30")
    assert [alert["severity"] for alert in answer(sales, "--thresholds", path)["alerts"]] == ["normal"]
    for text, message in (("weeks = 1", "weeks: Give a whole number from 2 to 104."), ("weeks", "not valid TOML")):
        path.write_text(text)
        done = run("rises", sales, "--thresholds", path)
        assert done.returncode == 2
        assert done.stderr.startswith(str(path))
        assert message in done.stderr
