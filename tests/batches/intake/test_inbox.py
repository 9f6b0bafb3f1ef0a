import os
from html import unescape
from pathlib import Path

import pytest

from batches.feeds import lateness
from batches.intake.inbox import Inbox
from batches.intake.submit import submit
from batches.models import Capture, Feed, FeedAlert, Job, Upload
from batches.readers import limits
from batches.worker import runner
from tests.world import prices


@pytest.fixture
def folder(world, tmp_path, settings):
    settings.INBOX = tmp_path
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


def alerts():
    return [(alert.kind, alert.message) for alert in FeedAlert.objects.standing()]


@pytest.mark.parametrize("role", ["pos", "batch"])
@pytest.mark.parametrize("cause", ["limit", "may not read"])
def test_a_file_that_cannot_be_taken_in_is_a_failed_upload_with_an_alert(world, tmp_path, monkeypatch, role, cause):
    world.feed(role, file_pattern="x_{store}.csv")
    path, opener = tmp_path / role / "x_B.csv", Path.open
    path.parent.mkdir()
    path.write_text(prices("X=1"))

    def forbidding(self, *args, **options):  # The tests may run as root, who reads anything.
        if self.name == path.name:
            raise PermissionError
        return opener(self, *args, **options)

    if cause == "limit":
        os.truncate(path, limits.FILE_BYTES + 1)
    else:
        monkeypatch.setattr(Path, "open", forbidding)
    work(Inbox(tmp_path, 0))
    upload = Upload.objects.get(state="failed")
    assert (cause in upload.error, alerts()) == (True, [("unreadable", upload.error)])
    assert [world.status(store).counts["rejected"] for store in "AB"] == [0, 1]
    assert files(path.parent) == ["rejected/x_B.csv", "rejected/x_B.csv.reason.txt"]


def test_a_feed_keeps_the_folder_of_its_former_code(folder):
    feed = Feed.objects.get()
    feed.code = "tills"
    feed.save()
    (folder / "till.csv").write_text(prices("X=1"))
    work(Inbox(folder.parent, 0))
    assert (files(folder), Capture.objects.get().feed, alerts()) == (["done/till.csv"], feed, [])


@pytest.mark.parametrize(("name", "words"), [("pos", "inactive"), ("tills", "no feed"), (".", "no feed")])
def test_files_that_no_feed_takes_are_reported_while_they_lie_there(world, folder, client, name, words):
    Feed.objects.update(active=False)
    (path := folder.parent / name / "till.csv").parent.mkdir(exist_ok=True)
    path.write_text(prices("X=1"))
    lateness.start()
    work(inbox := Inbox(folder.parent, 0))
    client.force_login(world.head_office)
    assert (len(alerts()), words in alerts()[0][1], alerts()[0][1] in unescape(client.get("/feed-health/").text)) == (
        1,
        True,
        True,
    )
    path.unlink()
    work(inbox)
    assert alerts() == []


@pytest.mark.parametrize("id_is_taken", [False, True])
def test_a_file_whose_upload_a_restore_has_lost_is_read_again_under_its_first_time(world, folder, id_is_taken):
    (folder / "till.csv").write_text(prices("X=1"))
    inbox = Inbox(folder.parent, 0)
    inbox.scan()
    inbox.scan()
    lost = Upload.objects.get()
    Upload.objects.all().delete()
    Job.objects.all().delete()
    world.at(2, "05:00")
    assert world.status().counts["pending"] == 1
    if id_is_taken:
        Upload.objects.create(pk=lost.pk, feed=lost.feed, state="done").files.create(name="a", sha256="0", size=1)
    work(Inbox(folder.parent, 0))
    assert (files(folder), Capture.objects.get().taken_at) == (["done/till.csv"], lost.received_at)


def test_a_file_that_is_stuck_stops_no_other_and_is_reported(world, folder, monkeypatch):
    def failing(submission, user):
        if submission.files[0].name == "a.csv":
            raise RuntimeError
        return submit(submission, user)

    for name in ("a.csv", "b.csv"):
        (folder / name).write_text(prices(f"{name}=1"))
    with monkeypatch.context() as patch:
        patch.setattr("batches.intake.unattended.submit", failing)
        work(inbox := Inbox(folder.parent, 0))
    assert (files(folder / "done"), alerts()[0][0]) == (["b.csv"], "folder")
    assert "Files of pos cannot be taken from the watched folder" in [reason.text for reason in world.status().reasons]
    work(inbox)
    assert (files(folder / "done"), alerts()) == (["a.csv", "b.csv"], [])
