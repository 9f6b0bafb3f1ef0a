import json
from io import StringIO

import pytest
from django.core.management import call_command

from batches.intake.submit import NotAccepted
from batches.models import Capture, Check, SavedProfile
from pricedesk.management.base import Misuse
from tests.world import RECORD_PATH, batch


def ingest(*arguments):
    out = StringIO()
    call_command("ingest", *map(str, arguments), stdout=out)
    return out.getvalue()


def test_it_queues_and_says_when_no_worker_will_come(world):
    assert "No worker is running" in ingest("--store", "A", RECORD_PATH)
    assert not Check.objects.exists()


def test_wait_runs_the_checks_and_a_second_time_changes_nothing(world):
    first, second = (json.loads(ingest("--store", "a", RECORD_PATH, "--wait", "--format", "json")) for _ in range(2))
    assert (first["new"], second["new"], first["checks"] == second["checks"]) == (True, False, True)
    assert (first["checks"][0]["route"], first["checks"][0]["exceptions"]) == ("decide", 2)


def test_regions_feeds_and_saved_profiles(world, tmp_path):
    SavedProfile.objects.create(name="till", settings={"columns": {"item_ref": "Nr", "price": "VK"}})
    (tmp_path / "batch.csv").write_text(batch("X=1>2"))
    (tmp_path / "till.csv").write_text("Nr;VK\nX;2,00\n")
    assert ingest("--region", "north", "--batch", tmp_path / "batch.csv", "--wait").count("waiting  unknown") == 2
    ingest("--store", "A", "--pos", tmp_path / "till.csv", "--pos-profile", "till", "--wait")
    world.feed("pos", "B", profile=SavedProfile.objects.get())
    ingest("--feed", "pos", tmp_path / "till.csv", "--wait")
    assert sorted(Capture.objects.values_list("store__code", "items")) == [("A", 1), ("B", 1)]


def test_refusals(world, tmp_path):
    with pytest.raises(Misuse, match='no store "Z"'):
        ingest("--store", "Z", RECORD_PATH)
    with pytest.raises(NotAccepted, match="for no store"):
        ingest(RECORD_PATH)
    with pytest.raises(NotAccepted, match=r"record\.txt, line"):
        ingest("--store", "A", "--pos", RECORD_PATH, "--wait")
