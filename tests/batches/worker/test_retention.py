import os
from pathlib import Path

import pytest
from django.test import Client

from batches.lib import storage
from batches.models import Action, Capture, Finding, Result, SourceFile, SurfaceState
from batches.worker import retention
from tests.world import batch, moment


@pytest.fixture
def autumn(world, settings, tmp_path):
    """Day 100. X has been wrong since day 0, Y was fixed on day 1, and Z was always right."""
    settings.MEDIA_ROOT = tmp_path
    world.send(batch=batch("X=1>2 Y=1>2 Z=1>2"))
    world.show("A", "X=2 Y=2 Z=2", pos="X=1 Y=1 Z=2")
    world.act("resolve", "Y")
    world.send("B", batch=batch("X=1>2 Y=1>2 Z=1>2"))
    world.show("B", "X=2 Y=2 Z=2", pos="X=2 Y=1 Z=2")
    for number in (1, 20, 40, 60, 99):
        world.at(number, "05:00").show("A", "X=2 Y=2 Z=2", pos="X=1 Y=2 Z=2")
        world.show("B", "X=2 Y=2 Z=2")
    for path in Path(tmp_path).rglob("*"):
        os.utime(path, (0, 0))
    return world.at(100, "04:00")


def evidence():
    results = Result.objects.all().filter(
        item__item_ref__in="XY", batch_check__store__code="A"
    ) | Result.objects.all().filter(item__item_ref="Y")
    cited = Capture.objects.filter(pk__in=results.values("pos_capture"))
    return {
        "findings": list(Finding.objects.order_by("pk").values()),
        "actions": list(Action.objects.order_by("pk").values()),
        "results": list(results.order_by("pk").values()),
        "originals": [storage.fetch(SourceFile.FOLDER, capture.file.sha256) for capture in cited.order_by("pk")],
        "history": SurfaceState.objects.count(),
    }


def test_it_removes_the_bulk_and_keeps_all_evidence(autumn, tmp_path):
    def files():
        return sum(path.is_file() for path in tmp_path.rglob("*"))

    before, files_before, results_before = evidence(), files(), Result.objects.all().count()
    planned = retention.prune(30, dry_run=True)
    assert (files(), Result.objects.all().count()) == (files_before, results_before)

    removed = retention.prune(30)
    assert removed == planned
    assert (removed["originals"] > 0, removed["extracts"] > 0) == (True, True)
    assert files() == files_before - removed["originals"] - removed["extracts"]
    assert evidence() == before
    assert not any(retention.prune(30).values())


def test_pages_checks_and_late_files_still_work_afterwards(autumn):
    retention.prune(30)
    client = Client()
    client.force_login(autumn.head_office)
    check = autumn.check("B").pk
    paths = [f"/checks/{check}/", f"/api/v1/checks/{check}/items/", f"/api/v1/checks/{check}/export.csv/"]
    paths += [f"/findings/{pk}/" for pk in Finding.objects.values_list("pk", flat=True)]
    paths += [f"/captures/{pk}/" for pk in Capture.objects.values_list("pk", flat=True)]
    paths += [f"/uploads/{pk}/" for pk in SourceFile.objects.values_list("upload", flat=True).distinct()]
    assert {path: status for path in paths if (status := client.get(path).status_code) != 200} == {}

    late = autumn.send(pos="item_ref,price\nX,2\n", options={"taken_at": moment(30, "05:00")})
    assert (late.state, autumn.queue()) == ("done", ["X not_propagated pos open"])
    autumn.at(100, "05:00").show("A", "X=2 Y=2 Z=2")
    assert (autumn.queue(), Capture.objects.filter(in_history=False).count()) == ([], 0)


def test_of_an_old_batch_only_the_items_that_were_on_a_list_keep_their_verdicts(world):
    world.send(batch=batch("X=1>2 Y=1>2 Z=1>2"), promotions="item_ref,scope,price\nZ,digital,1.50\n")
    world.show(everywhere="X=2 Y=2 Z=2", pos="X=1 Y=2 Z=2", digital="X=2 Y=2 Z=1.50")
    world.at(1, "05:00").show(everywhere="X=2 Y=2 Z=2", digital="X=2 Y=2 Z=1.50")
    assert (world.verdicts("Y"), world.verdicts("Z")) == (["aligned"], ["authorised_channel_price"])
    world.at(60, "05:00")
    assert retention.prune(30)["cleared results"] == 1
    assert [world.verdicts(code) for code in "XYZ"] == [["not_propagated", "aligned"], [], []]
