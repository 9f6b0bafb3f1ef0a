import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from batches.findings.actions import possible_owners
from batches.models import Access, Store
from batches.readers.source import Refusal, Source
from pricedesk.accounts.models import User
from pricedesk.accounts.people import load_people
from tests.world import prices

PEOPLE = "username,name,email,role,store,region,active\nana,Ana Ž,a@example.org,desk,A B,,yes\nana,,,manager,,South,\n"


def bearer(token):
    return Client(headers={"Authorization": f"Bearer {token['token']}"})


def roles(username):
    codes = dict(Store.objects.values_list("pk", "code"))
    return {codes[pk]: Access(role).name for pk, role in User.objects.get(username=username).roles.items()}


def test_stores_profiles_and_feeds(world, office):
    store = {"code": "D", "currency": "eur", "time_zone": "Europe/Paris", "zone": "1", "surfaces": ["shelf", "pos"]}
    assert office("stores/", store, status=201)["currency"] == "EUR"
    changed = office("stores/D/", {"opens_at": "08:30"}, "patch")
    assert (changed["opens_at"], changed["zone"], changed["surfaces"]) == ("08:30:00", "1", ["shelf", "pos"])
    office("profiles/", {"name": "own", "settings": {"columns": {"item_ref": "Nr", "price": "VK"}}})
    feed = {"code": "till", "name": "Till", "role": "pos", "stores": ["D"], "profile": "own"}
    assert office("feeds/", feed, status=201).items() >= (feed | {"active": True, "source_url": None}).items()
    assert office("feeds/till/", {"expected_by": "06:00"}, "patch").items() >= feed.items()
    world.send_on(Store.objects.get(code="D").feeds.get(), "Nr,VK\nX,1\n")
    for path, body, method, field in (
        ("stores/", store | {"code": "d"}, "post", "non_field_errors"),
        ("stores/", store | {"code": "E", "time_zone": "EST"}, "post", "time_zone"),
        ("stores/D/", {"opens": "08:30"}, "patch", "opens"),
        ("feeds/", feed | {"code": "rival"}, "post", "stores"),
        ("feeds/till/", {"role": "shelf"}, "patch", "role"),
        ("feeds/till/", {"source_schedule": "daily"}, "patch", "source_schedule"),
        ("profiles/own/", {"settings": {"colums": {}}}, "patch", "settings"),
    ):
        assert list(office(path, body, method, status=400)["error"]["fields"]) == [field]
    assert "no source_url" in office("feeds/till/pull/", {}, status=409)["error"]["message"]


def test_a_role_for_a_region_reaches_stores_that_join_it(world, office, as_user):
    given = [{"role": "viewer", "store": "A"}, {"role": "desk", "region": "North"}]
    assert office("people/", {"username": "ana", "roles": given}, status=201)["roles"] == given
    assert roles("ana") == {"A": "DESK", "B": "DESK"}
    ana = User.objects.get(username="ana")
    assert (as_user(ana).get("/stores/C/").status_code, ana in possible_owners([world.stores["B"]])) == (404, True)
    office("stores/C/", {"region": "NORTH"}, "patch")
    assert as_user(ana).get("/stores/C/").status_code == 200
    assert as_user(world.person(Access.MANAGER)).get(f"/admin/accounts/user/{ana.pk}/password/").status_code == 403
    for name, body in (("ana", {"roles": [{"role": "desk", "region": "West"}]}), ("headoffice", {"roles": []})):
        office(f"people/{name}/", body, "patch", status=400)
    assert len(roles("ana")) == 3


def test_a_token_to_upload_serves_one_feed_and_outlasts_its_maker(world, office):
    for role in ("pos", "shelf"):
        world.feed(role, "A")
    other = world.show("A", shelf="X=1")
    made = office("tokens/", {"service": "tills", "scope": "upload", "feed": "pos"}, status=201)
    assert made["token"] not in str(office("tokens/"))
    client = bearer(made)
    world.head_office.is_active = False
    world.head_office.save()

    def send(*roles, **fields):
        files = {role: SimpleUploadedFile("f.csv", prices("X=1").encode()) for role in roles}
        return client.post("/api/v1/uploads/", fields | files).status_code

    assert [send("file", feed="shelf"), send("shelf", store="A"), send("file", "batch", feed="pos")] == [403] * 3
    assert (send("file", feed="pos"), client.get(f"/api/v1/uploads/{other.pk}/").status_code) == (202, 404)
    assert [each["sent_by"] for each in client.get("/api/v1/uploads/").json()["results"]] == ["tills"]


def test_a_token_expires_or_is_revoked_and_a_service_cannot_sign_in(world, office):
    for body in ({"expires_at": "2020-01-01T00:00Z"}, {"service": "headoffice"}, {"scope": "upload"}):
        office("tokens/", {"service": "bi", "scope": "read"} | body, status=400)
    made = office("tokens/", {"service": "bi", "scope": "read"})
    service = User.objects.get(username="bi")
    assert (bool(made["expires_at"]), service in possible_owners(Store.objects.all())) == (True, False)
    office(f"tokens/{made['id']}/", {}, "delete")
    assert bearer(made).get("/api/v1/stores/").status_code == 401
    service.set_password("a long phrase 7")
    service.save()
    assert Client().post("/sign-in/", {"username": "bi", "password": "a long phrase 7"}).status_code == 200


def test_metrics(world, office):
    world.send_on(world.feed("pos", "A"), prices("X=1"))
    world.show("A", shelf="X=1", digital="X=1")
    world.at(0, "05:10")
    text = bearer(office("tokens/", {"service": "prometheus", "scope": "read"})).get("/api/v1/metrics/").text
    got = {(s.name, *s.labels.values()): s.value for each in text_string_to_metric_families(text) for s in each.samples}
    assert (got["pricedesk_stores", "ready"], got["pricedesk_feed_age_seconds", "pos"]) == (1, 600)
    assert (got["pricedesk_job_lag_seconds", "check_store"], got["pricedesk_deliveries", "mail", "failed"]) == (0, 0)


@pytest.mark.parametrize(
    "saved",
    [
        PEOPLE.encode(),
        PEOPLE.replace(",", ";").encode("utf-16"),
        f"Staff\n\n{PEOPLE.title().replace('Ana,', 'ana,')}".encode(),
    ],
)
def test_people_from_a_file(world, tmp_path, capsys, saved):
    (tmp_path / "people.csv").write_bytes(saved)
    call_command("people", tmp_path / "people.csv")
    assert (capsys.readouterr().out, User.objects.get(username="ana").name) == (
        "People added: 1. Updated: 0.\n",
        "Ana Ž",
    )
    assert roles("ana") == {"A": "DESK", "B": "DESK", "C": "MANAGER"}
    load_people(Source("p.csv", b"user,role,store,region\nANA,viewer,A,North\n"), None)
    assert roles("ana") == {"A": "VIEWER"}


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("bo,,,desk,Z,,", 'no store "Z"'),
        ("bo,,,desk,,,", "needs a store or a region"),
        ("bo,,,boss,A,,", "is no role"),
        ("bo,,,head office,A,,", "name none"),
        ("bo,,nonsense,,,,", "email:"),
        ("ana,Other,,,,,", "differently on line 2"),
        ("bo,,,desk,A,B,,yes", "more cells"),
        ("headoffice,,,desk,A,,", "lock yourself out"),
    ],
)
def test_a_fault_in_a_file_of_people_loads_nobody(world, row, said):
    with pytest.raises(Refusal, match=f"line 4: .*{said}"):
        load_people(Source("p.csv", f"{PEOPLE}{row}\n".encode()), world.head_office)
    assert User.objects.count() == 1
