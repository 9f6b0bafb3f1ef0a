"""What a release has promised. `python -m tests.compatibility.release record` keeps this one's, in a new folder."""

# ruff: noqa: PLC0415 - Django is set up first
import json
import os
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import django

HERE = Path(__file__).parent
# The moment at which the kept database is looked at.
DAY, HOUR = 2, "09:00"
ROUTES = (
    "uploads", "batches", "checks", "findings", "incidents", "stores", "captures", "feed-alerts", "rises", "rulebooks",
    "feeds", "thresholds", "findings/1", "findings/1/actions", "checks/1/items", "checks/2/items",
    "batches/1/exceptions", "uploads/1/problems", "stores/A/walk", "audits", "scorecards", "unread", "webhooks",
)  # fmt: skip
COMMAND_LINES = (
    "reconcile record.txt --as-of 2026-03-07 --format json",
    "reconcile --batch batch.csv --pos till_2026-03-06.csv --surfaces pos --format json",
    "reconcile --shelf tags.csv --pos offers.csv --format json",
    "preview till_2026-03-06.csv --format json",
    "watch till_2026-03-06.csv till_2026-03-07.csv --format json",
    "rises history.csv --format json",
)


def input_files():
    from tests.world import RECORD, batch, prices

    weeks = ((date(2025, 10, 4) + timedelta(weeks=n), "2.00" if n < 20 else "2.50") for n in range(22))
    return {
        "record.txt": RECORD,
        "batch.csv": batch("X=1>2 Y=1>2 Z=1>2"),
        "till_2026-03-06.csv": prices("X=1 Y=2 Z=soon " + " ".join(f"I{n}={n + 1}" for n in range(40))),
        "till_2026-03-07.csv": prices(""),
        "tags.csv": "item_ref,price,unit,deal\nHAM,1.99,100 g,\nTEA,3.00,,2 for 5.00\nJAM,1.20,,\nOIL,4.00,,\n",
        "offers.csv": "item_ref,price,unit,deal\nHAM,19.90,kg,\nTEA,3.00,,\nJAM,1.20,,\nOIL,4.00,,\n",
        "history.csv": "item_ref,date,price\n" + "".join(f"X,{day},{price}\n" for day, price in weeks),
    }


def live_three_days(files):
    from batches.checks.observations import observe
    from rulebooks.models import RulebookVersion
    from tests.world import World, batch

    RulebookVersion._base_manager.update(published_at="2020-01-01T00:00Z")
    world = World().at(0, "05:00")
    desk, tills = world.person(), world.feed("pos", "C")
    world.send("B", record=files["record.txt"])
    world.send(history=files["history.csv"], catalogue="item_ref,alias,aisle\nX,0017,4\n")
    world.send("AC", batch=batch("X=1>2 Y=1>2 Z=1>2 Č=3>4 W=1>2"), promotions="item_ref,scope,price\nZ,digital,1.50\n")
    world.show("A", "W=2 X=2 Y=2 Z=2 Č=4", pos="W=2 X=1 Y=1 Z=2 Č=4", shelf="W=2 X=2 Y=2 Z=2 Č=3")
    world.send_on(tills, files["till_2026-03-06.csv"])
    for kind, code in (("resolve", "X"), ("retry", "Y"), ("comment", "Č")):
        world.act(kind, code, user=desk)
    world.at(1, "05:00").show("A", pos="W=2 X=2 Y=1.10 Z=2 Č=4")
    world.send_on(tills, files["till_2026-03-07.csv"])
    observe(desk, world.stores["A"], "Č", "4.00")
    world.send("B", pos="no,such,columns\n1,2,3\n")
    live_a_day_without_batches(world, files)
    world.at(DAY, HOUR)


def live_a_day_without_batches(world, files):
    from batches.audits.drawing import start_audit
    from batches.audits.entries import enter
    from batches.lib.sealing import seal
    from batches.models import Channel, Store
    from tests.world import ZONE, day, prices

    store = world.stores["D"] = Store.objects.create(
        code="D", currency="EUR", time_zone=ZONE.key, surfaces=("shelf", "pos"), price_zone="Coast"
    )
    world.send("D", shelf=files["tags.csv"], pos=files["offers.csv"])
    mistake = world.at(1, "06:00").send("D", pos=prices("HAM=9 TEA=9 JAM=9 OIL=9"))
    world.at(1, "07:00").withdraw(mistake)
    audit = start_audit(world.at(1, "10:00").head_office, store, 4)
    for code, tag in (("HAM", "1.99"), ("TEA", "3.00"), ("JAM", "1.20"), ("OIL", "3.50")):
        enter(world.head_office, audit, code, tag, "")
    world.at(1, "22:00").send("D", history=f"item_ref,date,paid,quantity\nJAM,{day(1)} 12:00,1.80,1\n")
    address = "https://hooks.example.org/pricedesk"
    Channel.objects.create(
        kind="webhook", shown_url=address, sealed_url=seal(address), events=("feed.alert",), active=False
    )


def observed():
    """The schema, the commands' flags, and the API's answers from this installation."""
    from django.core.management import find_commands, load_command_class
    from django.test import Client

    from batches.jobs.checks import request_checks
    from batches.lib import clock
    from batches.models import Store
    from batches.worker import runner
    from pricedesk.accounts.models import User
    from tests.world import moment

    client = Client(headers={"Host": "localhost", "Accept": "application/json"})
    client.force_login(User.objects.get(username="headoffice"))
    with clock.stopped_at(moment(DAY, HOUR)):
        answers = {route: client.get(f"/api/v1/{route}/") for route in ("schema", *ROUTES)}
        runner.sweep()
        runner.run_pending()
        answers |= {f"{route}, unasked": client.get(f"/api/v1/{route}/") for route in ("stores", "findings")}
        # Only a check opens the stored readings.
        request_checks(Store.objects.values_list("pk", flat=True))
        runner.run_pending()
        answers |= {f"{route}, checked again": client.get(f"/api/v1/{route}/") for route in ("checks", "findings")}
    assert {route for route, answer in answers.items() if answer.status_code != 200} == set()
    parsers = {
        name: load_command_class("pricedesk", name).create_parser("pricedesk", name)
        for name in find_commands(str(HERE.parent.parent / "pricedesk/management"))
    }
    return {
        "schema": answers.pop("schema").json(),
        "answers": {route: answer.json() for route, answer in answers.items()},
        "flags": {name: sorted(parser._option_string_actions) for name, parser in parsers.items()},
    }


def printed(folder, lines):
    from tests.running import run

    return {line: json.loads(run(*line.split(), cwd=folder).stdout) for line in lines}


def record():
    from django.core.management import call_command

    from pricedesk import __version__

    folder = HERE / __version__
    (folder / "inputs").mkdir(parents=True)
    for name, text in input_files().items():
        (folder / "inputs" / name).write_text(text)
    call_command("migrate", verbosity=0)
    live_three_days(input_files())
    call_command("backup", folder / "backup.zip")
    for name, content in (observed() | {"printed": printed(folder / "inputs", COMMAND_LINES)}).items():
        (folder / f"{name}.json").write_text(json.dumps(content, sort_keys=True) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        if recording := sys.argv[1:] == ["record"]:
            os.environ.update(PRICEDESK_HOME=home, DATABASE_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "pricedesk.settings"
        django.setup()
        record() if recording else json.dump(observed(), sys.stdout)
