import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command

from batches.intake.submit import NotAccepted
from batches.models import Job, Membership, Store, Upload
from tests.world import batch, moment

SETTINGS = {
    "code": "A", "currency": "EUR", "time_zone": "Europe/Zagreb", "surfaces": ["shelf", "pos", "digital"],
    "opens_at": "07:00", "price_zone": "Coast", "closed_on": "Sat", "active": "on",
}  # fmt: skip


@pytest.mark.parametrize("path", ["/stores/A/edit/", "/admin/batches/store/{}/change/"])
def test_the_page_and_the_admin_edit_a_store_alike(morning, as_user, api, path):
    client, path = as_user(morning.head_office), path.format(morning.stores["A"].pk)
    assert "Store A has prices in EUR" in client.post(path, SETTINGS | {"currency": "usd"}).text
    assert "is not a weekday or a date" in client.post(path, SETTINGS | {"closed_on": "Xmas"}).text

    assert client.post(path, SETTINGS).status_code == 302
    assert Job.objects.get(kind=Job.Kind.CHECK_STORE, target=morning.stores["A"].pk).wanted
    assert morning.finding("wide").due_at == moment(2, "00:00")
    [store] = api(morning.head_office).get("/api/v1/stores/?zone=coast").json()["results"]
    assert [store[name] for name in ("zone", "closed_on", "active", "readiness")] == ["Coast", "Sat", True, "closed"]
    assert client.get("/estate/").context["tally"][-1] == ("closed", 1)
    assert client.get("/estate/?zone=Hills").status_code == 400


@pytest.mark.parametrize(("targets", "stores"), [({"all_stores": True}, "BC"), ({"region": "North"}, "B")])
def test_all_stores_and_regions_leave_an_inactive_store_out(world, api, tmp_path, targets, stores):
    Store.objects.filter(code="A").update(active=False)
    api(world.head_office).post("/api/v1/uploads/", targets | {"batch": ContentFile(batch("X=1>2"), "b.csv")})
    (file := tmp_path / "c.csv").write_text(batch("Y=1>2"))
    call_command("ingest", batch=str(file), **targets)
    assert ["".join(store.code for store in upload.stores.all()) for upload in Upload.objects.all()] == [stores] * 2


def test_a_file_for_an_inactive_store_never_goes_to_the_senders_other_one(world, api, tmp_path):
    Store.objects.filter(code="A").update(active=False)
    desk = world.person()
    Membership.objects.create(user=desk, store=world.stores["B"])
    answer = api(desk).post("/api/v1/uploads/", {"store": "A", "batch": ContentFile(batch("X=1>2"), "b.csv")})
    assert (answer.status_code, "Store A is inactive" in answer.text) == (400, True)

    (file := tmp_path / "b.csv").write_text(batch("X=1>2"))
    with pytest.raises(NotAccepted, match="Store A is inactive"):
        call_command("ingest", batch=str(file), store=["A"])
    assert not Upload.objects.exists()
