from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from batches.models import Capture, Finding
from batches.worker import runner
from pricedesk.accounts.models import ApiToken
from tests.world import RECORD, batch, moment, prices

V1 = "/api/v1/"


def file(text, name="file.txt"):
    return SimpleUploadedFile(name, text.encode())


def post(client, path, **data):
    return client.post(V1 + path, data, content_type="application/json")


def refs(response):
    return sorted(row["item_ref"] for row in response.json()["results"])


def test_submit_follow_and_pull_the_exception_list(world, api):
    client = api(world.person())
    sent = client.post(V1 + "uploads/", {"store": "A", "record": file(RECORD)})
    assert (sent.status_code, sent.json()["state"], sent.json()["worker_alive"]) == (202, "queued", False)
    runner.run_pending()
    [check_id] = client.get(f"{V1}uploads/{sent.json()['id']}/").json()["checks"]
    check = client.get(f"{V1}checks/{check_id}/").json()
    assert (check["state"], check["route"], check["rulebook_version"], len(check["captures"])) == (
        "done",
        "decide",
        1,
        3,
    )

    listed = client.get(f"{V1}batches/{check['batch']}/exceptions/")
    assert (refs(listed), listed.json()["cleared_on_unconfirmed_tags"]) == (["A-100", "A-300"], 1)
    assert listed.json()["results"][1]["batch_price"] == "6.20"
    assert refs(client.get(f"{V1}checks/{check_id}/exceptions/?list=record_to_open")) == ["A-400"]
    assert client.post(V1 + "uploads/", {"store": "A", "record": file(RECORD)}).status_code == 200


def test_an_unfinished_checks_empty_list_is_no_pass(world, api):
    world.send("AB", batch=batch("X=1>2"))
    world.show("A", "X=2")
    answer = api(world.head_office).get(f"{V1}batches/{world.check().batch_id}/exceptions/").json()
    assert (answer["results"], answer["route"], answer["needs_price_decision"]) == ([], "unknown", None)
    assert answer["states"] == {"done": 1, "waiting": 1}


def test_uploads_go_to_a_region_or_through_a_feed(world, api):
    client, _ = api(world.head_office), world.feed("pos", "C")
    assert client.post(V1 + "uploads/", {"region": "North", "batch": file(batch("X=1>2"))}).json()["stores"] == [
        "A",
        "B",
    ]
    client.post(V1 + "uploads/", {"feed": "pos", "file": file(prices("X=2")), "taken_at": "2026-03-07T04:30"})
    runner.run_pending()
    assert Capture.objects.values_list("store__code", "taken_at").get() == ("C", moment(0, "04:30"))


def test_a_rejected_files_problems_can_be_pulled(world, api):
    upload = world.send(pos="sku;price\nA;1,995\n")
    [problem] = api(world.head_office).get(f"{V1}uploads/{upload.pk}/problems/").json()["results"]
    assert (problem["file"], problem["line"]) == ("pos.csv", 2)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("store=A", "fine gone over under wide"),
        ("store=B", ""),
        ("status=diverged&status=not_determinable", "gone wide"),
        ("surface=digital", "gone wide"),
        ("list=advisory", "fine"),
        ("overcharging=true", "fine over"),
        ("state=retry_requested", "over"),
        ("state=unsettled&batch_ref=B1&q=DER", "under"),
        ("changed_since=2026-03-07T04:30:00Z", "over"),
    ],
)
def test_filters(morning, api, query, expected):
    morning.act("retry", "over")
    assert refs(api(morning.head_office).get(f"{V1}findings/?{query}")) == expected.split()


def test_paging_never_skips_or_repeats_a_row(world, api):
    def all_at(price):
        return " ".join(f"I{n}={price}" for n in range(1200))

    world.send(batch=batch(all_at("1>2")))
    world.show(everywhere=all_at(2), pos=all_at(1))
    client = api(world.head_office)
    for turn, path in enumerate(("findings/", f"batches/{world.check().batch_id}/exceptions/")):
        seen, address = [], f"{V1}{path}?page_size=500"
        while address:
            page = client.get(address).json()
            seen, address = seen + [row["item_ref"] for row in page["results"]], page["next"]
            if len(seen) == 500:  # Every row changes between pages.
                world.at(0, f"06:0{turn}").show(pos=all_at(3 + turn))
        assert seen == [f"I{n}" for n in range(1200)]


def test_an_action_is_recorded_once_and_the_second_client_is_told(morning, api):
    client, path = api(morning.desk), f"findings/{morning.finding('over').pk}/actions/"
    first = post(client, path, kind="retry", note="Asked IT.")
    assert (first.status_code, first.json()["state"], first.json()["version"]) == (201, "retry_requested", 2)
    second = post(client, path, kind="resolve", note="Fixed.")
    assert (second.status_code, "Retry requested by desk-a" in second.json()["error"]["message"]) == (409, True)
    assert post(client, path, kind="resolve", note="Fixed.", version=2).status_code == 201
    assert post(client, path, kind="assign", owner="desk-a").json()["owner"] == "desk-a"
    history = [(row["kind"], row["actor"]) for row in client.get(V1 + path).json()["results"]]
    assert history == [("opened", None), ("retry", "desk-a"), ("resolve", "desk-a"), ("assign", "desk-a")]


def test_a_bulk_action_on_a_filter(morning, api):
    client = api(morning.desk)
    assert (
        post(client, "findings/actions/?surfaces=shelf", kind="resolve", note="x", whole_filter=True).status_code == 400
    )
    receipt = post(
        client, "findings/actions/?surface=shelf", kind="resolve", note="Reprinted.", whole_filter=True
    ).json()
    assert len(receipt["done"]) == Finding.objects.filter(state="resolved").count() == 3


def test_a_finding_carries_its_evidence(morning, api):
    shelf, _, web = api(morning.desk).get(f"{V1}findings/{morning.finding('gone').pk}/").json()["evidence"]
    assert (shelf["lines"], shelf["capture"]["file"]) == ([{"line": 5, "printed": "2"}], "shelf.csv")
    assert (web["price"], web["lines"]) == (None, [])


def test_the_walk_and_price_history(morning, api):
    client = api(morning.desk)
    assert len(client.get(V1 + "stores/A/walk/").json()["stops"]) == 3
    assert post(client, "stores/A/observations/", code="over", price="1,10").json()["price"] == "1.10"
    morning.at(1, "05:00").show(pos="over=3")
    history = client.get(V1 + "stores/A/prices/?code=over&day=2026-03-07").json()
    assert sorted(state["price"] for state in history["states"]) == ["1.00", "1.10", "1.10"]


def test_a_rulebook_is_drafted_tried_and_published(morning, api):
    client = api(morning.head_office)
    assert "tolerance_minor" in post(client, "rulebooks/", definition={"tolerance_minor": 0}).json()["error"]["fields"]
    draft = post(client, "rulebooks/", definition={"advisories": []}).json()
    [change] = client.get(f"{V1}rulebooks/{draft['id']}/dry-run/").json()["changes"]
    assert (change["item"]["item_ref"], change["advisory"]) == ("fine", False)
    edited = client.patch(f"{V1}rulebooks/{draft['id']}/", {"definition": {"hours_to_fix": 4}}, "application/json")
    assert (edited.json()["definition"]["hours_to_fix"], edited.json()["definition"]["advisories"]) == (4, [])
    assert post(client, f"rulebooks/{draft['id']}/publish/").json()["version"] == 2
    assert post(client, f"rulebooks/{draft['id']}/publish/").status_code == 409
    assert client.delete(f"{V1}rulebooks/{draft['id']}/").status_code == 409
    assert post(client, f"batches/{morning.check().batch_id}/recheck/").json()["states"] == {"queued": 2}


def test_every_error_has_one_shape(morning, api):
    client, finding = api(morning.desk), f"findings/{morning.finding('over').pk}/"
    answers = [
        (Client().get(V1 + "findings/"), 401),
        (client.get(V1 + "findings/?store=nowhere"), 400),
        *(
            (client.get(f"{V1}findings/?{query}"), 400)
            for query in ("batch_ref=nope", "region=nope", "overcharging=yes", "surface=pos&surface=shelf", "stor=A")
        ),
        (client.get(V1 + "findings/?cursor=x"), 404),
        (client.get(V1 + "findings/99999999999999999999999/"), 404),
        (client.get(V1 + "feeds/"), 403),
        (client.delete(V1 + finding), 405),
        (client.post(f"{V1}{finding}actions/", "{", content_type="application/json"), 400),
        (client.post(f"{V1}{finding}actions/", "[1]", content_type="application/json"), 400),
        (post(client, f"{finding}actions/", kind="verified", note="x"), 400),
        (post(client, f"{finding}actions/", kind="resolve"), 400),
        (post(client, "uploads/"), 415),
        (client.post(V1 + "uploads/", {"store": "A"}), 400),
        (client.post(V1 + "uploads/", {"store": "A", "till": file("x")}), 400),
    ]
    for response, status in answers:
        error = response.json()["error"]
        assert (response.status_code, list(error), bool(error["message"])) == (
            status,
            ["code", "message", "fields"],
            True,
        )


def test_people_make_and_revoke_their_own_hashed_tokens(world, as_user):
    browser = as_user(world.person())
    secret = browser.post("/account/", {"name": "Nightly pull", "days": 90}).context["secret"]
    token, program = ApiToken.objects.get(), Client(headers={"Authorization": f"Bearer {secret}"})
    assert secret not in str(list(ApiToken.objects.values())) + browser.get("/account/").text
    assert token.expiry - token.created > timedelta(days=89)
    assert program.get(V1 + "stores/").status_code == 200
    browser.post(f"/account/tokens/{token.token_key}/revoke/")
    assert program.get(V1 + "stores/").status_code == 401


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/api/v1/batches/{id}/exceptions/" in (tmp_path / "schema.yaml").read_text()
