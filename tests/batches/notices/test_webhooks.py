import json
import time
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db import transaction
from standardwebhooks import Webhook

from batches.lib import clock
from batches.models import Channel, Delivery, Event
from batches.notices import senders
from tests.world import batch, prices


@pytest.fixture
def hook(world, web, office):
    def make(*events, **more):
        return office(
            "webhooks/", {"url": f"{web.url}/SECRET?key=SECRET", "events": events or ["findings.opened"], **more}
        )

    return make


def heard(web):
    bodies, web.calls[:] = [json.loads(call.body) for call in web.calls], []
    return [(body["type"], body["data"]["store"], body["data"]["count"]) for body in bodies]


def test_one_check_is_one_signed_event_with_its_worst_findings_first(world, web, hook, office):
    made = hook(stores=["A"])
    tags = " ".join(f"I{n}={n + 1}.00" for n in range(12))
    for store in "AB":
        world.show(store, tags, pos=" ".join(f"I{n}={n + 1}.{n + 10}" for n in range(12)))
    world.errands()
    [call] = web.calls
    event = Webhook(made["secret"]).verify(call.body, call.headers)
    assert (list(event), call.path) == (["type", "timestamp", "data"], "/SECRET?key=SECRET")
    first = event["data"]["findings"][0]
    assert (event["data"]["count"], len(event["data"]["findings"])) == (12, 10)
    assert (first["item_ref"], first["shelf_price"], first["pos_price"]) == ("I11", "12.00", "12.21")
    stored = json.dumps([office("webhooks/"), list(Channel.objects.values())], default=str)
    assert not any(secret in stored for secret in ("SECRET", made["secret"]))


def test_every_kind_of_event(world, web, hook):
    world.errands()
    hook(*Event.Type.values, stores=["A"])
    items = [f"I{n}" for n in range(5)]
    right = " ".join(f"{item}=2" for item in items)
    world.send(batch=batch(" ".join(f"{item}=1>2" for item in items)))
    world.show("A", right, shelf=right.replace("=2", "=1"))
    world.act("retry", "I0")
    world.errands()
    assert heard(web) == [("findings.opened", "A", 5), ("incident.opened", "A", 5), ("findings.acted_on", "A", 1)]
    world.at(0, "05:01").send_on(world.feed("pos", "A"), "nonsense")
    world.errands()
    assert [kind for kind, *_ in heard(web)] == ["upload.failed", "feed.alert"]
    world.at(2, "05:00").errands().at(2, "05:01").errands()
    assert heard(web).count(("findings.overdue", "A", 5)) == 1
    world.send_on(world.stores["A"].feeds.get(), prices(right))
    world.show("A", shelf=right, digital=right)
    world.at(2, "05:02").errands()
    last = json.loads(web.calls[-1].body)["data"]
    assert ("findings.verified", "A", 5) in heard(web)
    assert (last["previous"], last["readiness"]) == ("not_ready", "ready")


def test_an_event_goes_with_its_transaction(world):
    world.show("A", "X=1", pos="X=2")
    with transaction.atomic():
        world.act("resolve")
        transaction.set_rollback(True)
    assert list(Event.objects.values_list("type", flat=True)) == ["findings.opened"]


def test_tries_back_off_over_a_day_under_one_id_and_head_office_is_told(world, web, hook, office, as_user):
    made, web.answer, tries = hook(), (503, b"SERVER'S WORDS", {}), []
    world.show("A", "X=1", pos="X=2")
    while world.errands() and (delivery := Delivery.objects.get()).state == "pending":
        tries.append(delivery.due_at)
        clock._stopped_at.set(delivery.due_at)
    assert tries[0] - delivery.created_at < timedelta(minutes=1) < timedelta(days=1) < tries[-1] - delivery.created_at
    assert all(a < b for a, b in pairwise(b - a for a, b in pairwise(tries)))
    assert (delivery.error, "keep failing" in as_user(world.head_office).get("/estate/").text) == (
        "The server answered with HTTP 503.",
        True,
    )

    web.answer = (204, b"", {})
    office(f"webhooks/{made['id']}/deliveries/{delivery.pk}/resend/", {})
    world.errands()
    assert len({call.headers["webhook-id"] for call in web.calls}) == 1
    assert (Delivery.objects.get().state, office(f"webhooks/{made['id']}/")["failing"]) == ("delivered", False)


def test_one_refused_event_holds_up_no_other_and_410_switches_off(world, web, hook, office):
    made = hook()
    web.script = [(400, b"", {}), (200, b"", {}), (410, b"", {})]
    for store in "ABC":
        world.show(store, f"{store}=1", pos=f"{store}=2")
    world.errands()
    assert [each["state"] for each in office(f"webhooks/{made['id']}/deliveries/")["results"]] == [
        "pending",
        "delivered",
        "failed",
    ]
    assert "switched off" in office(f"webhooks/{made['id']}/test/", {}, status=409)["error"]["message"]


def test_an_address_is_judged_when_it_is_typed_and_again_when_it_is_called(world, web, hook, office, settings):
    made = hook()
    settings.OUTBOUND_ALLOW = []
    by_name = {"url": web.url.replace("127.0.0.1", "localhost"), "events": ["feed.alert"]}
    assert "PRICEDESK_OUTBOUND_ALLOW" in office("webhooks/", by_name, status=400)["error"]["fields"]["url"][0]
    office(f"webhooks/{made['id']}/test/", {})
    world.errands()
    assert (web.calls, Delivery.objects.get().error[:36]) == ([], "127.0.0.1 is not a public address. W")


def test_a_receiver_that_never_finishes_is_cut_off(world, web, hook, office, monkeypatch):
    monkeypatch.setattr(senders, "SECONDS", 0.3)
    web.answer = (lambda: time.sleep(3) or 200, b"", {})
    office(f"webhooks/{hook()['id']}/test/", {})
    started = time.monotonic()
    world.errands()
    assert (Delivery.objects.get().error, time.monotonic() - started < 2.5) == (
        "The server did not answer in time.",
        True,
    )


def test_after_a_restore_with_another_key_the_log_says_what_to_do(world, web, hook, office, settings):
    office(f"webhooks/{hook()['id']}/test/", {})
    settings.SECRET_KEY = "another"
    world.errands()
    assert ("PRICEDESK_SECRET_KEY" in Delivery.objects.get().error, web.calls) == (True, [])


def test_chat_gets_one_message_for_many_stores_and_names_stay_text(world, web, office):
    address = web.url.replace("http", "json") + "/SECRET"
    made = office("chat-channels/", {"url": address, "events": ["findings.opened"]})
    assert "SECRET" not in json.dumps(made)
    for store in "ABC":
        world.send(store, shelf=f"sku,name,price\n{store},<!channel> @everyone,1\n", pos=prices(f"{store}=2"))
    world.errands()
    [call] = web.calls
    said = json.loads(call.body)
    assert said["title"] == "Store A Alder: 1 finding opened (and 2 more)"
    assert ("till 2.00" in said["message"], "<!channel>" in said["message"], "@everyone" in said["message"]) == (
        True,
        False,
        False,
    )
    for url in ("nonsense", f"{address}?template=/etc/hostname"):
        assert "url" in office("chat-channels/", {"url": url, "events": ["feed.alert"]}, status=400)["error"]["fields"]
