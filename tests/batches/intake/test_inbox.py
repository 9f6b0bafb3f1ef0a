import pytest

from batches.intake.inbox import Inbox
from batches.models import Capture, Upload
from batches.worker import runner
from tests.world import prices


@pytest.fixture
def folder(world, tmp_path):
    world.feed("pos", "A")
    Inbox(tmp_path, 0).scan()
    return tmp_path / "pos"


def work(inbox, rounds=3):
    for _ in range(rounds):
        inbox.scan()
        runner.run_pending()


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_each_file_moves_to_done_or_to_rejected_with_its_reason(folder):
    (folder / "good.csv").write_text(prices("X=1"))
    (folder / "bad.csv").write_text("sku;price\nX;1,995\n")
    work(Inbox(folder.parent, 0))
    assert files(folder) == ["done/good.csv", "rejected/bad.csv", "rejected/bad.csv.reason.txt"]
    assert (folder / "rejected/bad.csv.reason.txt").read_text().startswith('bad.csv, line 2: "1,995"')
    assert Capture.objects.get().feed.code == "pos"


def test_half_written_files_are_left_alone(folder):
    for name in ("a.csv.part", ".a.csv.Xy12", "~$a.xlsx", "Thumbs.db"):
        (folder / name).write_text(prices("X=1"))
    inbox = Inbox(folder.parent, 0)
    for rows in range(1, 5):
        (folder / "growing.csv").write_text(prices("X=1 " * rows))
        work(inbox, rounds=1)
    work(Inbox(folder.parent, 60))
    assert (len(files(folder)), Upload.objects.count()) == (5, 0)


def test_the_same_name_again_overwrites_nothing(folder):
    inbox = Inbox(folder.parent, 0)
    for price in (1, 2):
        (folder / "till.csv").write_text(prices(f"X={price}"))
        work(inbox)
    assert (len(files(folder / "done")), Capture.objects.count()) == (2, 2)


def test_a_restart_in_the_middle_loses_and_repeats_nothing(folder):
    (folder / "till.csv").write_text(prices("X=1"))
    inbox = Inbox(folder.parent, 0)
    inbox.scan()
    inbox.scan()
    next(folder.glob("reading/*/.upload")).unlink()
    work(Inbox(folder.parent, 0))
    assert (files(folder), Upload.objects.count()) == (["done/till.csv"], 1)
