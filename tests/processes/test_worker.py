import os
import signal
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from batches import actions
from batches.models import Action, Check, Finding, Job, Worker
from tests.running import database_url, serving, wait_for
from tests.world import batch, prices


def all_at(price, count):
    return " ".join(f"I{n}={price}" for n in range(count))


def settled():
    return not Job.objects.exclude(wanted=False, claim=None).exists()


def in_threads(work, arguments):
    def run(argument):
        try:
            return work(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(run, arguments))


def test_a_real_worker_takes_the_inbox_and_survives_being_killed(live_world, tmp_path):
    world, inbox = live_world, tmp_path / "inbox"
    world.feed("pos", "A")
    with serving(tmp_path, DATABASE_URL=database_url(), PRICEDESK_INBOX=inbox, PRICEDESK_INBOX_SETTLE_SECONDS=0):
        wait_for(Worker.objects.alive().exists)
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
