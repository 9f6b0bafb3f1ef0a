"""Deliveries and pulls under a real worker."""

import json
import threading

from django.utils import timezone

from batches.models import Channel, Delivery, Finding, Job
from batches.notices import channels
from tests.running import cluster, database_url, wait_for
from tests.world import prices


def test_a_slow_receiver_holds_up_no_check_and_a_kill_loses_no_event(live_world, web, tmp_path, settings):
    answering = threading.Event()
    web.answer = (lambda: answering.wait(60) and 200, b"", {})
    hook = Channel(kind="webhook", events=["findings.opened"])
    channels.set_address(hook, web.url)
    channels.renew_secret(hook)
    hook.save()
    there = {"DATABASE_URL": database_url(), "PRICEDESK_OUTBOUND_ALLOW": "127.0.0.1"}

    with cluster(tmp_path / "log", **there):
        live_world.send("A", run=False, shelf=prices("X=1"), pos=prices("X=2"), digital=prices("X=1"))
        wait_for(lambda: web.calls)
        live_world.send("B", run=False, shelf=prices("Y=1"), pos=prices("Y=2"), digital=prices("Y=1"))
        wait_for(lambda: Finding.objects.count() == 2)
        assert (len(web.calls), Delivery.objects.filter(attempts__gt=0).count()) == (1, 0)
    answering.set()
    Job.objects.update(claimed_until=timezone.now())  # Saves waiting out the lease.
    with cluster(tmp_path / "log", **there):
        wait_for(lambda: Delivery.objects.filter(state="delivered").count() == 2)
    assert [json.loads(call.body)["data"]["store"] for call in web.calls] == ["A", "A", "B"]
    assert web.calls[0].headers["webhook-id"] == web.calls[1].headers["webhook-id"]
