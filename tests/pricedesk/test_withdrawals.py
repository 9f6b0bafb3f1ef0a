import pytest

from batches.worker import runner
from tests.world import batch

WHY = {"note": "<b>Wrong</b> week"}


@pytest.fixture
def sent(world, client):
    client.force_login(world.head_office)
    world.send("AB", batch=batch("X=1>2"))
    for store in "AB":
        world.upload = world.show(store, "X=1")
    return world


def post(client, path, **data):
    response = client.post(f"/api/v1/{path}/withdraw/", WHY | data, "application/json")
    runner.run_pending()
    return response


def test_a_withdrawn_batch_lists_no_exception_and_passes_for_no_clear_one(sent, client):
    check, path = sent.check(), f"batches/{sent.check().batch_id}"
    assert post(client, path, stores=["A"]).json()["stores"] == ["A"]
    listed = client.get(f"/api/v1/{path}/exceptions/").json()
    assert ([row["store"] for row in listed["results"]], listed["exceptions"]) == (["B"], 1)
    assert (listed["states"], listed["route"]) == ({"withdrawn": 1, "done": 1}, sent.check("B").route)

    assert post(client, path).json()["stores"] == ["B"]
    for address in (path, f"checks/{check.pk}"):
        listed = client.get(f"/api/v1/{address}/exceptions/").json()
        assert (listed["results"], listed["exceptions"], listed["route"]) == ([], 0, "unknown")
    for address in ("batches", path, f"checks/{check.pk}"):
        assert "Withdrawn" in client.get(f"/{address}/").text
    assert "&lt;b&gt;Wrong&lt;/b&gt; week" in client.get(f"/checks/{check.pk}/").text
    assert client.get("/batches/export.csv").getvalue().count(b"\n") == 2
    assert post(client, path).status_code == 409


@pytest.mark.parametrize("data", [{"note": ""}, {"stores": []}, {"stores": ["Z"]}, {"stores": ["C"]}, {"store": "A"}])
def test_a_request_that_is_unclear_withdraws_nothing(sent, client, data):
    assert post(client, f"batches/{sent.check().batch_id}", **data).status_code == 400
    assert sent.check().state == "done"


def test_a_withdrawn_upload_stays_on_record(sent, client):
    finding, capture = sent.finding("X", "B"), sent.upload.files.first().captures.get()
    assert post(client, f"uploads/{sent.upload.pk}").json()["by"] == "headoffice"
    assert (sent.queue("B"), sent.check("B").state) == ([], "waiting")
    for address in (f"uploads/{sent.upload.pk}", f"captures/{capture.pk}"):
        assert client.get(f"/api/v1/{address}/").json()["withdrawn_at"]
        assert "Withdrawn" in client.get(f"/{address}/").text
    assert client.get(f"/api/v1/findings/{finding.pk}/").json()["evidence"][0]["capture"]["withdrawn_at"]
    assert client.get(f"/api/v1/checks/{sent.check('B').pk}/items/").status_code == 200


def test_the_admin_leads_to_the_page_that_says_what_will_change(sent, client):
    chosen = {"action": "withdraw", "_selected_action": sent.upload.pk}
    page = client.post("/admin/batches/upload/", chosen, follow=True)
    assert "Findings that were opened on it" in page.text
    assert "Say why" in client.post(page.request["PATH_INFO"], {"note": " "}).text
    assert "Withdrawn by headoffice" in client.post(page.request["PATH_INFO"], WHY, follow=True).text


def test_a_withdrawn_upload_names_who_withdrew_it_to_everyone(world, as_user):
    upload = world.show(everywhere="X=1")
    world.withdraw(upload, user=world.person())
    page = as_user(world.head_office).get(f"/uploads/{upload.pk}/").text
    assert "Withdrawn by desk-a" in page
    assert "A mistake." in page
