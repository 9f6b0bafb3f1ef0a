import os
import signal
from collections import Counter

import httpx

from batches.findings import actions
from batches.models import Action, Capture, Check, Finding, Job, Worker
from batches.models.jobs import any_worker_alive
from pricedesk.accounts.models import ApiToken
from tests.running import database_url, in_threads, serving, settled, wait_for
from tests.world import batch, prices


def all_at(price, count):
    return " ".join(f"I{n}={price}" for n in range(count))


def test_a_real_worker_takes_the_inbox_and_survives_being_killed(live_world, tmp_path):
    world, inbox = live_world, tmp_path / "inbox"
    world.feed("pos", "A")
    with serving(tmp_path, DATABASE_URL=database_url(), PRICEDESK_INBOX=inbox, PRICEDESK_INBOX_SETTLE_SECONDS=0):
        wait_for(any_worker_alive)
        wait_for((inbox / "pos").exists)
        (inbox / "pos/till.csv").write_text(prices(all_at(1, 5000)))
        wait_for((inbox / "pos/done/till.csv").exists)
        wait_for(settled)

        right = prices(all_at(2, 5000))
        world.send(batch=batch(all_at("1>2", 5000), effective=world.today), shelf=right, digital=right, run=False)
        running = wait_for(Job.objects.filter(kind=Job.Kind.CHECK_STORE, claim__isnull=False).first)
        os.kill(running.claimed_pid, signal.SIGKILL)
        wait_for(Check.objects.filter(state="done").exists, seconds=120)
        wait_for(settled)
    assert (Finding.objects.count(), Action.objects.count(), world.check().exceptions) == (5000, 5000, 5000)
    assert not Worker.objects.exists()


def test_people_and_stores_at_once_lose_and_repeat_nothing(live_world, tmp_path):
    world = live_world
    web, right = world.feed("digital", chain_wide=True), prices(all_at(2, 20))
    world.send_on(web, prices(all_at(1, 20)))
    for store in "ABC":
        world.send(store, shelf=right, pos=right)
    with serving(tmp_path, DATABASE_URL=database_url(), PRICEDESK_WORKERS=3):
        text = batch(all_at("1>2", 20), effective=world.today)
        uploads = in_threads(lambda _: world.send("ABC", batch=text, run=False), range(4))
        assert len(set(uploads)) == 1
        wait_for(settled)
        assert (Finding.objects.count(), [len(world.queue(store)) for store in "ABC"]) == (20, [20, 20, 20])

        world.send("A", pos=prices(all_at(2, 21)), run=False)
        receipts = in_threads(
            lambda _: actions.act(world.head_office, Finding.objects.all(), Action.Kind.RETRY, "Asked."), range(6)
        )
        wait_for(settled)
    assert sorted(len(receipt.done) for receipt in receipts) == [0, 0, 0, 0, 0, 20]
    assert Finding.objects.filter(state="retry_requested").count() == 20


def test_over_http_twenty_people_act_while_two_captures_arrive_twice(live_world, tmp_path):
    world, right = live_world, prices(all_at(2, 2000))
    world.send(batch=batch(all_at("1>2", 2000), effective=world.today), shelf=prices(all_at(1, 2000)), digital=right)
    world.send(pos=right)
    people = [world.person(username=f"desk{n}") for n in range(20)]
    tokens = [ApiToken.objects.create(user=user, name="test")[1] for user in [*people, world.head_office]]
    ids = list(Finding.objects.unsettled().order_by("pk").values_list("pk", flat=True))
    captures = [{"shelf": prices(all_at(1, 2001))}, {"pos": prices(all_at(2, 2001))}] * 2

    def post(token, path, **content):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.post(f"{address}/api/v1/{path}", headers=headers, timeout=120, trust_env=False, **content)

    def take_part(n):
        if n >= 20:
            files = {role: (f"{role}.csv", text) for role, text in captures[n - 20].items()}
            return [post(tokens[20], "uploads/", data={"store": "A"}, files=files).status_code]
        wishes = [(ids[0], "retry"), (ids[1], "comment"), *((ids[10 + 3 * n + k], "resolve") for k in range(3))]
        return [
            post(tokens[n], f"findings/{pk}/actions/", json={"kind": kind, "note": "Done."}).status_code
            for pk, kind in wishes
        ]

    with serving(tmp_path, DATABASE_URL=database_url(), PRICEDESK_WORKERS=2) as (address, _, _):
        wait_for(any_worker_alive)
        answers = Counter(status for statuses in in_threads(take_part, range(24)) for status in statuses)
        wait_for(settled)
    # All twenty try to claim one finding. Only a file that reopens it lets a second of them succeed.
    retries = 1 + Action.objects.filter(finding=ids[0], kind="reopened").count()
    by_people = Counter(Action.objects.filter(actor__in=people).values_list("kind", flat=True))
    assert 1 <= by_people["retry"] <= retries
    assert (by_people["comment"], by_people["resolve"]) == (20, 60)
    assert answers == {201: by_people.total(), 409: 100 - by_people.total(), 202: 2, 200: 2}
    assert (Finding.objects.unsettled().count(), Capture.objects.count(), world.check().state) == (2000, 5, "done")
