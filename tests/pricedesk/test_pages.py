import csv
import io
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from python_calamine import CalamineWorkbook

from batches.checks.observations import observe
from batches.models import Access, Check, Feed, Finding, Incident, Observation, SavedProfile, Worker
from batches.selectors import walk
from batches.worker import runner
from pricedesk.accounts.models import User
from pricedesk.accounts.views import first_account_path
from rulebooks.models import RulebookVersion
from tests.world import RECORD, batch, prices

MARKUP = "<script>alert(1)</script>"


def listed(response):
    return [row.item_ref for row, _ in response.context["rows"]]


def test_overcharges_come_first_from_all_three_lists_then_the_widest_gaps(morning, as_user):
    assert listed(as_user(morning.desk).get("/stores/A/")) == ["over", "fine", "wide", "under", "gone"]


def test_search_takes_a_code_a_barcode_or_a_name(morning, as_user):
    morning.send("", catalogue="item_ref,alias,description\nwide,036000291452,Šalica za kavu\n")
    for text in ("WID", "0036000291452", "kavu šalica", "KAVU alica"):
        assert listed(as_user(morning.desk).get("/stores/A/", {"q": text})) == ["wide"]
    for wildcard in ("%", "w_de", "\\"):
        assert listed(as_user(morning.desk).get("/stores/A/", {"q": wildcard})) == []


def test_a_filter_that_is_not_understood_shows_no_list(morning, as_user):
    assert as_user(morning.desk).get("/queue/?status=fine").status_code == 400


def test_a_whole_filter_action_leaves_alone_what_came_after_the_page(morning, as_user):
    client = as_user(morning.desk)
    newest_action = client.get("/stores/A/").context["newest_action"]
    morning.at(0, "06:05").show(pos="under=2 over=1.10 wide=2 gone=2 fine=2 right=7")
    deed = {
        "kind": "resolve",
        "note": "Done.",
        "whole_filter": "on",
        "newest_action": newest_action,
        "next": "//elsewhere.example",
    }
    response = client.post("/queue/act/?store=A", deed, follow=True)
    assert (morning.finding("right").state, Finding.objects.filter(state="resolved").count()) == ("open", 5)
    assert "Nothing was recorded on 1 finding (right)" in response.text
    assert response.redirect_chain == [("/queue/", 302)]


@pytest.mark.parametrize("state", ["queued", "running", "failed", "waiting"])
def test_an_unfinished_check_never_looks_clean(morning, as_user, state):
    client, check = as_user(morning.head_office), morning.check("B")
    assert "Clear</span>" in client.get(f"/checks/{check.pk}/").text
    assert "Ready</span>" in client.get("/stores/B/").text
    Check.objects.filter(pk=check.pk).update(state=state)
    for path in (f"/checks/{check.pk}/", f"/batches/{check.batch_id}/", "/batches/?store=B", "/stores/B/"):
        assert not re.search("(Clear|Ready)</span>", client.get(path).text), path
    assert "This list is not complete" in client.get("/stores/B/").text


def test_pages_say_when_no_worker_is_alive(morning, as_user):
    assert "No worker is running" not in as_user(morning.desk).get("/stores/A/").text
    Worker.objects.update(seen_at="2020-01-01T00:00Z")
    assert "No worker is running" in as_user(morning.desk).get("/stores/A/").text
    assert "No worker is running" in as_user(morning.head_office).get("/admin/").text


def test_an_uploads_page_goes_from_queued_to_its_cause(world, as_user):
    client = as_user(world.person())
    page = client.post("/uploads/new/", {"record": SimpleUploadedFile("empty.txt", b"")}, follow=True)
    assert "waiting for a worker" in page.text
    runner.run_pending()
    assert "empty.txt, line 1: The file is empty." in client.get(page.redirect_chain[0][0]).text
    assert (
        "empty.txt,1,The file is empty." in client.get(page.redirect_chain[0][0] + "problems.csv").getvalue().decode()
    )


def test_evidence_shows_only_mapped_cells(world, as_user):
    world.send(batch=batch("X=1>2"))
    world.show(shelf="X=2", digital="X=2")
    world.send(pos="Report\nsku;cost;price;buyer\nX;0,4321;1,0;Zzyzx\n", name="till.csv")
    page = as_user(world.person()).get(f"/findings/{world.finding().pk}/").text
    assert "<code>1,0</code> on line 3" in page
    assert all(text in page for text in ("till.csv", "Gate 3", "PIR-1 version 1"))
    assert not any(text in page for text in ("4321", "Zzyzx"))


def test_an_items_page_says_what_it_cost_and_when_we_knew(world, as_user):
    world.at(3, "09:00").send(pos=prices("X=1.11"), name="till_2026-03-07_0500.csv")
    world.send(pos=prices("X=2.22"))
    page = as_user(world.person()).get("/stores/A/item/?code=X&day=2026-03-08")
    [state] = dict(page.context["on_day"])["pos"]
    assert (state.price, state.capture.received_at.day) == (1_110_000, 10)


def test_text_from_files_and_people_is_escaped(world, as_user):
    world.stores["A"].name = MARKUP
    world.stores["A"].save()
    upload = world.send(
        record=RECORD.replace("Rye crackers", MARKUP).replace("PC-0307", MARKUP) + MARKUP, name="<img>.txt"
    )
    client, finding = as_user(world.head_office), world.finding("A-100")
    client.post("/queue/act/", {"kind": "comment", "note": MARKUP, "finding": f"{finding.pk}:1"})
    for path in (
        "/estate/", "/stores/A/", "/stores/A/walk/", "/stores/A/item/?code=A-100", "/batches/",
        f"/uploads/{upload.pk}/",
        f"/findings/{finding.pk}/", f"/checks/{finding.result.batch_check_id}/", "/admin/batches/finding/",
    ):  # fmt: skip
        page = client.get(path).text
        assert ("&lt;script&gt;" in page, MARKUP in page, "<img>" in page) == (True, False, False), path


def test_exports_keep_text_as_text_and_codes_with_their_zeros(world, as_user):
    world.send(batch="sku,name,was,new price\n0017,=1+1,2,1\nB,@sum,1,2\n")
    world.show(everywhere="0017=1 B=2", shelf="0017=2 B=1")
    client = as_user(world.person(Access.VIEWER))
    [row] = csv.DictReader(io.StringIO(client.get("/queue/export.csv?q=0017").getvalue().decode("utf-8-sig")))
    assert (row["item_ref"], row["description"], row["overcharge_minor"]) == ('="0017"', "'=1+1", "-100")

    book = CalamineWorkbook.from_filelike(io.BytesIO(client.get("/queue/export.xlsx?q=0017").getvalue()))
    row = dict(zip(*book.get_sheet_by_index(0).to_python(), strict=True))
    assert (row["item_ref"], row["description"], row["shelf_price"], row["opened_at"].hour) == ("0017", "=1+1", 2, 5)


def test_each_list_makes_a_fixed_number_of_queries(world, as_user):
    web, client = world.feed("digital", chain_wide=True), as_user(world.head_office)

    def grow(stores, reference, count):
        def all_at(price):
            return " ".join(f"{reference}-{n}={price}" for n in range(count))

        world.send(stores, batch=batch(all_at("1>2"), reference))
        world.send_on(web, prices(all_at(1)))
        for store in stores:
            world.show(store, shelf=all_at(2), pos=all_at(1), confirmed=False)
            observe(world.head_office, world.stores[store], f"{reference}-0", "1")
        runner.run_pending()
        world.act("comment", f"{reference}-1")

    def query_counts(reference):
        check, counts = world.check(reference=reference), {}
        incident = Incident.objects.get(batch_ref=reference, subject="pos", kind="missed")
        for path in (
            "/estate/", "/queue/?flat=1", "/stores/A/?flat=1", f"/incidents/{incident.pk}/", "/stores/A/walk/",
            "/batches/",
            f"/batches/{check.batch_id}/", f"/checks/{check.pk}/", "/uploads/", "/feeds/", "/feeds/digital/",
            "/queue/export.csv", "/admin/batches/finding/", "/admin/batches/check/",
            *(f"/api/v1/{name}/" for name in ("stores", "uploads", "batches", "checks", "findings", "incidents")),
            f"/api/v1/batches/{check.batch_id}/exceptions/", f"/api/v1/checks/{check.pk}/items/",
        ):  # fmt: skip
            with CaptureQueriesContext(connection) as queries:
                response = client.get(path)
                assert (response.status_code, bool(response.getvalue())) == (200, True)
            counts[re.sub(r"/\d+", "", path)] = len(queries)
        return counts

    grow("AB", "small", 6)
    few = query_counts("small")
    world.at(0, "05:30")
    grow("ABC", "large", 30)
    assert query_counts("large") == few


def test_the_first_account_needs_the_printed_link_and_can_be_made_once(db, client):
    account = {"username": "first", "password1": "k3 long phrase", "password2": "k3 long phrase"}
    assert "There are no accounts yet" in client.get("/", follow=True).text
    assert client.post("/first-account/guess/", account).status_code == 404
    assert "Getting started" in client.post(first_account_path(), account, follow=True).text
    assert client.post(first_account_path(), account | {"username": "second"}).status_code == 404
    assert User.objects.get().is_head_office


def test_the_admins_queue_has_the_same_two_actions(morning, as_user):
    client = as_user(morning.person(Access.MANAGER))
    for action, code, note in (
        ("retry", "over", "Asked."),
        ("resolve", "under", "Reprinted."),
        ("resolve", "wide", ""),
    ):
        chosen = {"action": action, "note": note, "_selected_action": morning.finding(code).pk, "index": 0}
        client.post("/admin/batches/finding/", chosen)
    assert [morning.finding(code).state for code in ("over", "under", "wide")] == [
        "retry_requested",
        "resolved",
        "open",
    ]


def test_the_admin_drafts_a_rulebook_and_cannot_touch_a_published_one(world, as_user):
    client, current = as_user(world.head_office), RulebookVersion.objects.current()
    settings = current.rules.to_json() | {"rulebook_id": "PIR-1", "hours_to_fix": 4}
    assert (
        "must be from 1" in client.post("/admin/rulebooks/rulebookversion/add/", settings | {"tolerance_minor": 0}).text
    )
    client.post("/admin/rulebooks/rulebookversion/add/", settings)
    assert RulebookVersion.objects.get(published_at=None).rules.hours_to_fix == 4
    assert "24 h" in client.get(f"/admin/rulebooks/rulebookversion/{current.pk}/change/").text
    for page in ("change", "delete"):
        assert client.post(f"/admin/rulebooks/rulebookversion/{current.pk}/{page}/", settings).status_code == 403


def test_the_admin_takes_a_profile_as_toml(world, as_user):
    client, toml = as_user(world.head_office), 'decimal = ","\n\n[columns]\nitem_ref = "ŠIFRA"\nprice = 6'
    assert (
        "is not a setting" in client.post("/admin/batches/savedprofile/add/", {"name": "p", "settings": "a = 1"}).text
    )
    client.post("/admin/batches/savedprofile/add/", {"name": "p", "settings": toml})
    saved = SavedProfile.objects.get()
    assert saved.profile.columns == {"item_ref": "ŠIFRA", "price": 6}
    assert "price = 6" in client.get(f"/admin/batches/savedprofile/{saved.pk}/change/").text


def test_a_feed_takes_a_preset_but_not_a_surface_that_has_a_full_feed(world, as_user):
    client, feed = as_user(world.head_office), {"name": "Shop", "role": "digital", "active": "on", "preset": "shopify"}
    client.post("/add-feed/", feed | {"code": "shop"})
    assert Feed.objects.get().reading_profile.preset == "shopify"
    assert "already sends full files" in client.post("/add-feed/", feed | {"code": "app"}).text


def test_a_price_that_looks_like_a_slip_is_taken_once_confirmed(morning, as_user):
    client, look = as_user(morning.desk), {"code": "right", "price": "200"}
    doubted = client.post("/stores/A/walk/", look).context["doubted"]
    assert not Observation.objects.exists()
    client.post("/stores/A/walk/", look | {"doubted": doubted})
    assert Observation.objects.get().printed == "200"


def test_a_batch_lists_its_worst_stores_first(world, as_user):
    world.send("ABC", batch=batch("X=1>2"))
    world.show("A", "X=2")
    world.show("B", "X=2", pos="X=1")
    page = as_user(world.head_office).get(f"/batches/{world.check().batch_id}/").context["page"]
    assert [check.store.code for check in page] == ["C", "B", "A"]


def test_the_item_page_says_when_its_history_is_not_the_last_word(world, as_user):
    def page():
        return as_user(world.head_office).get("/stores/A/item/?code=P0").text

    def many(count, price):
        return prices(" ".join(f"P{n}={price + n}" for n in range(count)))

    world.send(pos=many(40, 100))
    assert "no file since saying otherwise" in page()
    world.at(1, "05:00").send(pos=many(40, 101), run=False)
    runner.run_next()
    assert ("not in this history yet" in page(), "no file since" in page()) == (True, False)
    world.at(2, "05:00").send(pos=many(20, 102))
    assert ("its prices are left out" in page(), "not in this" in page(), "no file since" in page()) == (
        True,
        False,
        False,
    )


def test_a_walk_that_was_listed_as_its_check_ended_loads_itself_again(world, client, monkeypatch):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2", confirmed=False)
    observe(world.head_office, world.stores["A"], "X", "1.00")
    aisles = walk.aisles
    monkeypatch.setattr(walk, "aisles", lambda store: (aisles(store), runner.run_pending())[0])
    client.force_login(world.head_office)
    assert "hx-trigger" in client.get("/stores/A/walk/").text
    settled = client.get("/stores/A/walk/").text
    assert ("hx-trigger" in settled, "seen on shelf" in settled) == (False, True)
