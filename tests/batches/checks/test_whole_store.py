"""Every price in a store is checked, with a batch or without."""

import csv
from dataclasses import replace
from datetime import UTC

import pytest
from django.test import Client

from batches.checks.observations import InvalidObservation, observe
from batches.jobs.checks import publish_rulebook
from batches.models import Action, Capture, Finding, Incident, Item, Store
from batches.selectors.dry_run import dry_run
from batches.selectors.walk import Walk
from batches.worker import runner
from rulebooks.definition import PIR_1
from rulebooks.models import RulebookVersion
from tests.world import RECORD, batch, day, moment, prices


@pytest.fixture
def shop(world):
    """Stores with tags and a till."""
    Store.objects.update(surfaces=("shelf", "pos"))
    for store in world.stores.values():
        store.refresh_from_db()
    return world


@pytest.fixture
def client(world):
    signed_in = Client()
    signed_in.force_login(world.head_office)
    return signed_in


def both(world, text, store="A", **others):
    return world.show(store, **{"shelf": text, "pos": text} | others)


def reasons(world, store="A"):
    return [reason.text for reason in world.status(store).reasons]


def look(world, code, price):
    observe(world.head_office, world.stores["A"], code, price)
    runner.run_pending()


def test_an_item_outside_the_batch_is_found_and_its_fix_verified(shop):
    shop.send(batch=batch("A=1>1.20"))
    shop.show(shelf="A=1.20 M=0.99", pos="A=1.20 M=1.49")
    status = shop.status()
    assert (status.readiness, status.counts["overcharges"], shop.check().route) == ("not_ready", 1, "clear")
    shop.at(0, "06:00").show(pos="A=1.20 M=0.99")
    assert (shop.status().readiness, shop.history("M")) == ("ready", ["opened", "verified"])


def test_two_files_are_enough_and_what_was_not_compared_is_named(shop, client):
    shop.show(shelf="A=1 B=2", pos="A=1 B=2 C=3")
    store = client.get("/api/v1/stores/A/").json()
    assert (store["readiness"], store["coverage"]) == ("ready", {"items": 3, "compared": 2})
    [left] = client.get("/api/v1/stores/A/coverage/").json()["not_compared"]
    assert (left["item_ref"], left["why"], left["pos_price"]) == ("C", "only_pos", "3.00")
    for page in ("/estate/", "/stores/A/", "/stores/A/coverage/"):
        assert "2 of 3 items compared" in client.get(page).text


def test_with_nothing_compared_readiness_is_unknown(shop):
    shop.show(shelf="B=2", pos="C=2")
    assert (shop.status().readiness, reasons(shop)) == ("unknown", ["Nothing has been compared yet"])


def test_an_item_in_no_batch_has_the_whole_desk(shop, client):
    shop.send(shelf="item_ref,price,description\nM,0.99,Whole milk\n", pos=prices("M=1.49"))
    shop.act("retry", "M")
    pk = shop.finding("M").pk
    finding = client.get(f"/api/v1/findings/{pk}/").json()
    assert [finding[name] for name in ("batch", "check", "batch_price", "description", "state")] == [
        None, None, None, "Whole milk", "retry_requested",
    ]  # fmt: skip
    assert [each["lines"] for each in finding["evidence"]][:2] == [
        [{"line": 2, "printed": p}] for p in ("0.99", "1.49")
    ]
    for query in ("q=milk", "no_batch=true", "surface=shelf"):
        assert [row["id"] for row in client.get(f"/api/v1/findings/?{query}").json()["results"]] == [pk]
    pages = [f"/findings/{pk}/", "/stores/A/", "/stores/A/walk/", "/admin/batches/finding/?q=milk"]
    assert all("Whole milk" in client.get(page).text for page in pages)
    assert "No batch" in client.get("/stores/A/item/?code=M").text
    assert "Whole milk" in b"".join(client.get("/queue/export.csv").streaming_content).decode()


def test_one_stores_name_for_an_item_is_not_anothers(shop, client):
    shop.send(shelf="item_ref,price,description\nM,1,Secret line\n", pos=prices("M=2"))
    shop.show("B", shelf="M=1", pos="M=2")
    assert "Secret" not in client.get("/stores/B/").text
    assert client.get("/api/v1/findings/?store=B&q=secret").json()["results"] == []


def test_a_claim_is_not_reopened_by_the_till_while_todays_tags_are_awaited(shop):
    shop.show(shelf="M=0.99", pos="M=1.49")
    shop.at(0, "09:00").act("resolve", "M")
    shop.at(1, "04:00").show(pos="M=1.49")
    assert (shop.finding("M").state, shop.status().counts["overcharges"]) == ("resolved", 1)
    shop.at(1, "05:00").show(shelf="M=1.49")
    assert shop.history("M") == ["opened", "resolve", "verified"]


def test_an_acceptance_lasts_until_a_price_changes(shop):
    shop.show(shelf="M=0.99", pos="M=1.49")
    shop.act("accept", "M")
    shop.at(1, "05:00").show(shelf="M=0.99", pos="M=1.49")
    assert shop.status().readiness == "ready"
    shop.at(2, "05:00").show(shelf="M=0.99", pos="M=1.59")
    assert (shop.status().readiness, shop.finding("M").state) == ("not_ready", "open")


def test_a_records_other_lines_bring_no_item_in(world):
    world.send(record=RECORD)
    own = set(Item.objects.values_list("item_ref", flat=True))
    assert {finding.product.code for finding in Finding.objects.all()} <= own
    assert world.status().coverage.items == len(own) < max(Capture.objects.values_list("items", flat=True))


class TestAfterABatchHasSettled:
    @pytest.fixture(autouse=True)
    def settled(self, shop):
        shop.send(batch=batch("A=1>1.20"))
        both(shop, "A=1.20 B=2")
        shop.at(40, "05:00")

    def test_a_price_that_drifts_is_the_stores_fault(self, shop):
        both(shop, "A=1.20 B=2", pos="A=1.90 B=2")
        finding = shop.finding("A")
        assert (shop.queue(), finding.result.overcharge_minor) == (["A diverged pos open"], 70)
        assert (finding.batch.reference, finding.result.batch_check, shop.check().route) == ("B1", None, "clear")

    def test_a_surface_that_drops_the_item_is_no_fault(self, shop):
        both(shop, "A=1.20 B=2", pos="B=2")
        assert (shop.queue(), shop.status().readiness) == ([], "ready")

    def test_surfaces_that_agree_on_another_price_are_an_advisory(self, shop):
        both(shop, "A=1.40 B=2")
        assert (shop.finding("A").kind, shop.status().readiness) == ("advisory", "ready")
        assert shop.finding("A").result.reason.endswith("No batch announced the change from 1.20 to 1.40.")


def test_an_item_that_never_carried_its_price_stays_the_batchs(shop):
    shop.send(batch=batch("A=1>1.20"))
    for night in (0, 40):
        both(shop.at(night, "05:00"), "A=1")
    assert (shop.queue(), shop.check().route) == (["A not_propagated shelf+pos open"], "retry")


class TestAPromotion:
    @pytest.fixture(autouse=True)
    def running(self, shop):
        shop.send(promotions=f"item_ref,scope,price,starts_on,ends_on\nP,in_store,2,{day(0)},{day(30)}\n")
        both(shop, "P=2")
        shop.at(9, "05:00")

    def test_counts_on_its_ninth_day(self, shop):
        both(shop, "P=2", pos="P=3")
        assert (shop.status().readiness, shop.queue()) == ("not_ready", ["P diverged pos open"])

    def test_holds_the_store_back_though_tag_and_till_agree(self, shop):
        both(shop, "P=3")
        assert (shop.finding("P").kind, reasons(shop)) == ("advisory", ["1 price is above its promotion"])

    def test_does_not_where_they_are_below_it(self, shop):
        both(shop, "P=1.50")
        assert (shop.finding("P").kind, shop.status().readiness) == ("advisory", "ready")


class TestAPromotionOnAnItemInNoBatch:
    """Its own batches must raise no alarm that the item would not raise without them."""

    def promote(self, world, starts, ends):
        rows = "".join(f"{code},in_store,2,{day(starts)},{day(ends)}\n" for code in "PQ")
        world.send(promotions=f"item_ref,scope,price,starts_on,ends_on\n{rows}")

    def test_need_not_be_sold_online_or_at_all(self, world):
        self.promote(world, -2, 5)
        world.show(shelf="P=2 A=1", pos="P=2 A=1", digital="A=1")
        assert (Finding.objects.count(), world.status().readiness) == (0, "ready")

    @pytest.mark.parametrize(
        ("tag", "till", "queue"),
        [("3", "3", []), ("2", "3", ["P diverged shelf+pos open"]), ("2", "2", ["P not_determinable  open"])],
    )
    def test_ends_with_its_regular_price_unknown(self, shop, tag, till, queue):
        self.promote(shop, -30, 0)
        both(shop, "P=2")
        shop.at(1, "05:00").show(shelf=f"P={tag}", pos=f"P={till}")
        assert shop.queue() == queue

    @pytest.mark.parametrize(("price", "queue"), [("3.20", []), ("2", ["P not_propagated shelf+pos open"])])
    def test_may_end_in_another_price_than_it_began_from(self, shop, price, queue):
        both(shop, "P=3")
        self.promote(shop, 1, 1)
        both(shop.at(1, "05:00"), "P=2")
        both(shop.at(2, "05:00"), f"P={price}")
        assert shop.queue() == queue


def test_a_batchs_unreadable_lines_do_not_lapse(shop, client):
    upload = shop.send(batch=batch("A=1>2 =1>3"))
    both(shop.at(30, "05:00"), "A=2")
    assert (reasons(shop), "Mark as dealt with" in client.get(f"/uploads/{upload.pk}/").text) == (
        ["A batch has unreadable lines"],
        True,
    )
    client.post(f"/api/v1/uploads/{upload.pk}/dismiss/")
    assert shop.status().readiness == "ready"


def test_a_fault_that_has_changed_cannot_be_accepted_from_an_older_page(shop, client):
    shop.show(shelf="M=1.30", pos="M=1.45")
    seen = shop.finding("M")
    shop.at(0, "06:00").show(pos="M=4.45")
    deed = {"kind": "accept", "note": "15c", "version": seen.version}
    assert client.post(f"/api/v1/findings/{seen.pk}/actions/", deed, "application/json").status_code == 409


class TestTime:
    def test_todays_till_waits_for_todays_tags(self, shop, client):
        both(shop, "A=1.20")
        shop.at(1, "04:00").show(pos="A=1.40")
        assert (shop.status().readiness, shop.status().counts["overcharges"]) == ("not_ready", 1)
        for path in ("/queue/export.csv", "/api/v1/findings/export.csv/?store=A"):
            [row] = csv.DictReader(b"".join(client.get(path).streaming_content).decode("utf-8-sig").splitlines())
            assert (row["item_ref"], row["state"], row["overcharge_minor"], row["finding"]) == (
                "A",
                "waiting",
                "20",
                "",
            )
        shop.at(1, "06:00").show(shelf="A=1.40")
        assert (shop.status().readiness, Finding.objects.count()) == ("ready", 0)

    def test_the_wait_ends_at_the_older_surfaces_hour(self, shop):
        both(shop, "A=1.20")
        shop.at(1, "04:00").show(pos="A=1.10")
        assert shop.at(1, "06:59").queue() == []
        assert (shop.at(1, "07:00").queue(), shop.finding("A").incident.kind) == (["A diverged shelf+pos open"], "late")

    def test_two_files_of_today_do_not_wait_for_a_third(self, world):
        world.show(everywhere="A=1.20")
        world.at(1, "04:00").show(shelf="A=1.20", pos="A=1.40")
        assert world.queue() == ["A diverged pos open"]

    def test_a_change_at_six_in_the_evening_is_judged_on_later_files(self, shop):
        both(shop, "A=1")
        shop.send(batch=batch("A=1>1.20", effective=f"{day(0)} 18:00"))
        assert (shop.check().state, shop.status().readiness) == ("not_due", "ready")
        both(shop.at(0, "17:00"), "A=1")
        assert (shop.at(0, "18:00").check().state, shop.at(1, "06:59").check().state) == ("waiting", "waiting")
        both(shop, "A=1.20", pos="A=1")
        assert shop.queue() == ["A not_propagated pos open"]

    def test_a_time_with_an_offset_is_one_instant(self, shop):
        shop.send(batch=batch("A=1>1.20"), options={"effective_on": moment(0, "18:00").replace(tzinfo=UTC)})
        assert [shop.at(0, hour).check().state for hour in ("18:59", "19:00")] == ["not_due", "waiting"]

    def test_a_batch_for_a_closed_day_waits_for_the_next_open_one(self, shop):
        Store.objects.update(closed_on="Sun")
        both(shop, "A=1")
        shop.send(batch=batch("A=1>1.20", effective=day(1)))
        assert (shop.at(1, "12:00").status().readiness, shop.at(2, "06:59").queue()) == ("closed", [])
        assert shop.at(2, "07:00").queue() == ["A not_determinable shelf+pos open"]
        assert shop.finding("A").incident.effective_on == day(2)

    def test_a_sale_in_a_partial_files_old_row_ends_on_its_day(self, shop):
        feed = shop.feed("pos", "A", partial=True)
        shop.send_on(feed, f"item_ref,price,sale_price,sale_to\nA,2.00,1.50,{day(1)}\n")
        shop.show(shelf="A=1.50")
        assert shop.at(1, "23:59").status().counts["overcharges"] == 0
        assert (shop.at(2, "00:00").status().counts["overcharges"], shop.queue()) == (1, [])
        shop.at(2, "05:00").show(shelf="A=1.50")
        assert shop.queue() == ["A diverged shelf+pos open"]


class TestRevisions:
    def test_a_dropped_item_goes_back_to_its_earlier_price(self, shop):
        shop.send(batch=batch("A=1>1.20"))
        shop.show(shelf="A=1 D=4.20", pos="A=1.20 D=4.20")
        first = shop.finding("A").pk
        shop.send(batch=batch("A=1.20>9", "B2"))
        shop.send(batch=batch("D=4>4.20", "B2"))
        assert (shop.queue(), shop.finding("A").pk, shop.check().route) == (
            ["A not_propagated shelf open"],
            first,
            "retry",
        )

    def test_last_weeks_price_stands_where_every_week_has_one_reference(self, shop):
        shop.send(batch=batch("A=1>2", "OLD"))
        both(shop, "A=2 B=1")
        shop.at(10, "04:00").send(batch=batch("A=2>3", "WEEKLY", day(10)))
        both(shop, "A=3 B=1")
        shop.at(17, "04:00").send(batch=batch("B=1>5", "WEEKLY", day(17)))
        both(shop, "A=3 B=5")
        assert (Finding.objects.count(), shop.status().readiness) == (0, "ready")


def numbered(price, count=40, width=1):
    return " ".join(f"{number:0{width}}={price(number):.2f}" for number in range(1, count + 1))


def test_codes_that_do_not_join_are_one_reason(shop):
    shop.show(shelf=numbered(float, width=6), pos=numbered(float))
    assert (shop.status().readiness, shop.queue()) == ("not_ready", [])
    assert "differ only in leading zeros, such as 000001 and 1: 40" in reasons(shop)[-1]


def test_a_suspect_file_makes_no_finding_for_each_item(shop):
    both(shop, numbered(float))
    both(shop.at(1, "05:00"), numbered(float), pos=numbered(lambda number: 100 * number))
    assert (shop.at(1, "08:00").queue(), reasons(shop)) == ([], ["The till file is suspect"])


def test_the_first_morning_folds_common_causes_and_leads_with_overcharges(shop, client):
    tags = numbered(lambda number: number + (0.5 if number > 20 else -number / 100 if number < 3 else 0))
    shop.show(shelf=f"{tags} {numbered(float, 6, width=4)}", pos=numbered(float))
    assert sorted((str(each), each.findings.count()) for each in Incident.objects.all()) == [
        ("Not on the till", 6),
        ("The shelf tag is 0.50 above the till", 20),
    ]
    page = client.get("/stores/A/").text
    assert page.index("+0.02") < page.index("+0.01") < page.index("0.50 above the till")

    # What is left of a cause stays under it, and a quiet night writes nothing.
    actions = Action.objects.count()
    shop.at(1, "05:00").show(shelf=f"{tags} {numbered(float, 2, width=4)}", pos=numbered(float))
    assert (Incident.objects.count(), Action.objects.count() - actions) == (2, 4)
    assert Finding.objects.unsettled().filter(incident=None).count() == 2


def test_one_item_wrong_in_three_stores_is_one_incident(shop):
    for night, store in enumerate("ABC"):
        shop.at(night, "05:00").show(store, shelf="M=1", pos="M=2")
    assert [(str(each), each.findings.count()) for each in Incident.objects.all()] == [("Item M is wrong", 3)]


def test_a_chain_wide_web_price_is_one_finding_that_reveals_no_store(world):
    world.send_on(world.feed("digital", chain_wide=True), prices("M=2.20"))
    for night in range(2):
        for store, price in (("A", "2.00"), ("B", "2.10"), ("C", "2.20")):
            both(world.at(0, f"0{5 + night}:00"), f"M={price}", store)
    [finding] = Finding.objects.all()
    assert (finding.store, finding.kind, finding.affected.count()) == (None, "exception", 2)
    assert [action.text for action in finding.actions.all()] == [
        "The price on the web shop is 2.20, which is not the price in the store."
    ]
    assert [world.status(store).readiness for store in "ABC"] == ["not_ready", "not_ready", "ready"]


class TestTheWalk:
    def test_any_tag_can_be_entered(self, shop):
        both(shop, "M=1.49", confirmed=False)
        look(shop.at(0, "06:00"), "M", "0.99")
        assert (shop.finding("M").result.overcharge_minor, Walk(shop.stores["A"]).entries[0].agrees) == (50, False)
        look(shop.at(0, "06:30"), "M", "1.49")
        assert shop.finding("M").state == "verified"
        with pytest.raises(InvalidObservation, match="No file or batch of this store has"):
            look(shop, "Q", "1")

    def test_a_look_gives_way_when_the_price_changes_later(self, shop):
        both(shop, "M=1.49", confirmed=False)
        look(shop.at(0, "06:00"), "M", "1.49")
        both(shop.at(30, "05:00"), "M=1.59", confirmed=False)
        assert (shop.queue(), [stop.row.item_ref for stop in Walk(shop.stores["A"]).stops]) == ([], ["M"])

    @pytest.mark.parametrize(("seen", "queue"), [("1.50", ["X diverged shelf+pos open"]), ("2", [])])
    @pytest.mark.parametrize("export", ["X= A=1", "A=1"])
    def test_a_wrong_tag_is_not_forgotten_when_the_export_drops_its_item(self, shop, export, seen, queue):
        both(shop, "X=2 A=1")
        look(shop.at(0, "06:00"), "X", seen)
        shop.at(1, "05:00").show(shelf=export, pos="X=2.10 A=1")
        assert shop.queue() == queue

    def test_a_look_that_a_reprint_has_ended_does_not_come_back(self, shop):
        both(shop, "X=2")
        look(shop.at(0, "06:00"), "X", "1.50")
        both(shop.at(1, "05:00"), "X=2")
        both(shop.at(2, "05:00"), "X=2", confirmed=False)
        assert (shop.history(), shop.queue()) == (["opened", "verified"], [])

    def test_it_lists_faulty_tags_and_unconfirmed_ones_whose_price_changed(self, shop):
        def listed():
            return sorted(stop.row.item_ref for stop in Walk(shop.stores["A"]).stops)

        both(shop, "A=1 B=2 C=3", pos="A=1 B=2 C=4", confirmed=False)
        assert listed() == ["C"]
        both(shop.at(1, "05:00"), "A=1 B=2.50 C=3", pos="A=1 B=2.50 C=4", confirmed=False)
        assert listed() == ["B", "C"]
        both(shop.at(9, "05:00"), "A=1 B=2.50 C=3", pos="A=1 B=2.50 C=4", confirmed=False)
        assert listed() == ["C"]


def test_a_draft_is_tried_on_items_in_no_batch_and_publishing_applies_it(shop):
    shop.show(shelf="A=1 B=2", pos="A=1")
    rules = replace(PIR_1, advisories_off=("not_on_till",))
    tried = dry_run(rules)
    assert (tried.stores, tried.items, [(row.item_ref, now.advisory) for row, now in tried.changes]) == (
        1,
        2,
        [("B", False)],
    )
    publish_rulebook(RulebookVersion.objects.create(definition=rules.to_json()), shop.head_office)
    runner.run_pending()
    assert shop.finding("B").state == "reclassified"


def test_a_promotion_that_ended_weeks_ago_still_explains_a_tag(shop):
    shop.send(promotions=f"item_ref,scope,price,starts_on,ends_on\nP,in_store,2,{day(-40)},{day(-30)}\n")
    shop.show(shelf="P=2", pos="P=3")
    assert "promotion_expired" in shop.finding("P").result.flags


def test_a_promotion_that_came_with_a_batch_lasts_past_its_week_while_it_is_carried(world):
    world.send(batch=batch("A=1>3"), promotions="item_ref,scope,price\nA,digital,2.50\n")
    for night, online in ((0, "2.50"), (20, "2.50"), (21, "3")):
        world.at(night, "05:00").show(everywhere="A=3", digital=f"A={online}")
    assert (Finding.objects.count(), world.status().readiness) == (0, "ready")


@pytest.mark.parametrize(("tag", "till"), [("036000291452", "0036000291452"), ("a1", "A1")])
def test_one_tag_whose_code_the_till_spells_otherwise_holds_the_store_back(shop, tag, till):
    shop.show(shelf=f"{tag}=0.99 X=2", pos=f"{till}=1.49 X=2")
    assert (shop.status().readiness, f"such as {tag} and {till}" in reasons(shop)[-1]) == ("not_ready", True)
    shop.send(catalogue=f"item_ref,alias\nCOLA,{tag}\nCOLA,{till}\n")
    assert (reasons(shop), shop.queue()) == (["1 open exception"], ["COLA diverged shelf+pos open"])


@pytest.mark.parametrize(("tags", "readiness"), [(9, "not_ready"), (10, "ready")])
def test_a_first_tag_file_that_is_cut_short_is_no_all_clear(shop, tags, readiness):
    shop.show(shelf=numbered(float, tags), pos=numbered(float, 100))
    assert (shop.status().readiness, shop.queue()) == (readiness, [])
