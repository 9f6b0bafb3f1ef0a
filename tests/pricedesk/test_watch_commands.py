import csv
import json

import pytest

from tests.running import run


def capture(folder, name, day, items=60, sale=""):
    rows = [f"A{n},Item {n},{n + 10}.{day if n == 0 else 0:02},{sale and n + 1},{sale}" for n in range(items)]
    path = folder / name
    path.write_text("\n".join(["sku,name,price,sale price,sale ends", *rows]))
    return path


def watched(*arguments):
    done = run("watch", *arguments, "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def days(tmp_path):
    return [capture(tmp_path, f"{day}.csv", day) for day in range(4)]


def test_watch_gives_every_file_a_verdict(days, tmp_path):
    (tmp_path / "empty.csv").touch()
    files = [*days, days[-1], capture(tmp_path, "cut.csv", 5, items=20), tmp_path / "empty.csv"]
    answer = watched(*files)
    assert [(each["verdict"], each["signals"]) for each in answer["captures"]][2:] == [
        ("cold_start", []),
        ("ok", []),
        ("repeat", ["freshness"]),
        ("suspect", ["row_drift"]),
        ("suspect", ["unreadable"]),
    ]
    assert [problem["file"] for problem in answer["problems"]] == [str(files[-1])]
    assert "20 items, against a usual 60" in run("watch", *files).stdout
    rows = list(csv.DictReader(run("watch", *files, "--format", "csv").stdout.splitlines()))
    assert [row["verdict"] for row in rows] == [each["verdict"] for each in answer["captures"]]


def test_watch_takes_thresholds_and_a_new_normal(days, tmp_path):
    small = [capture(tmp_path, f"small{day}.csv", day, items=30) for day in (5, 6)]
    (tmp_path / "limits.toml").write_text("row_drop_pct = 60")
    assert watched(*days, *small, "--thresholds", tmp_path / "limits.toml")["captures"][-1]["verdict"] == "ok"
    assert watched(*days, *small, "--accept", small[0])["captures"][-1]["verdict"] == "cold_start"


def test_a_sale_ends_by_the_date_in_the_name_and_is_no_break(tmp_path):
    files = [capture(tmp_path, f"till-2020-03-0{day}.csv", 0, sale="2020-03-01") for day in (1, 2)]
    assert [each["verdict"] for each in watched(*files)["captures"]] == ["cold_start", "cold_start"]


def test_refusals(days, tmp_path):
    (tmp_path / "limits.toml").write_text("row_drop_pct = 0.2")
    (tmp_path / "chain.csv").write_text("store,sku,price\nN,A,1.00\nS,A,2.00\n")
    (tmp_path / "empty.csv").touch()
    for arguments, words in [
        (("watch", days[0], tmp_path / "absent.csv"), "absent.csv: The file cannot be opened"),
        (("watch", days[0], "--thresholds", tmp_path / "limits.toml"), "row_drop_pct: Give a whole number"),
        (("watch", tmp_path / "chain.csv"), "--store"),
        (("replay", tmp_path / "empty.csv"), "No capture is healthy"),
    ]:
        done = run(*arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert words in done.stderr


def test_every_watcher_earns_its_place_in_the_replay():
    done = run("replay", "--format", "json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["failures"]) == (0, [])
    caught = answer["breaks"]["flagged"]
    assert caught["status_polling"] < caught["rolling_baseline"] < caught["freshness"]
    assert "half the items stale" in answer["not_caught"]
    assert "half the rows, for twelve days" not in answer["not_caught"]


@pytest.mark.parametrize(
    ("limits", "failure"),
    [
        ("key_overlap_pct = 0", "key_overlap catches nothing"),
        ("suspect_repeat = 1\nrow_growth_pct = 5", "false alarms"),
    ],
)
def test_replay_of_own_captures_fails_on_bad_thresholds(days, tmp_path, limits, failure):
    (tmp_path / "limits.toml").write_text(limits)
    done = run("replay", *days, "--thresholds", tmp_path / "limits.toml")
    assert done.returncode == 1
    assert "Your captures: 4 used" in done.stdout
    assert f"Failed: {failure}" in done.stdout
