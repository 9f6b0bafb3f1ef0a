"""Fill an installation with two weeks of findings, written straight to its tables."""

from datetime import timedelta
from random import Random
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import connection, transaction
from django.test import Client

from batches.domain.lifecycle import LIVE, State
from batches.findings import tallies
from batches.lib import bulk, clock
from batches.models import (
    Batch,
    Capture,
    Check,
    Feed,
    Finding,
    Incident,
    Item,
    Membership,
    Product,
    Result,
    SourceFile,
    Store,
    StoreDay,
    StoreRun,
    Upload,
)
from rulebooks.models import RulebookVersion
from rulebooks.money import SCALE
from rulebooks.terms import SURFACES, Status

DAYS = 10
_RANGE = 12_000
# Of the findings of the last two days. All older ones have been verified.
_STATES = {State.OPEN: 80, State.RESOLVED: 15, State.ACCEPTED: 5}
_UNDER_AN_INCIDENT = 0.3


def fill(total: str, seed: str) -> dict[str, Any]:
    """Returns what a client needs to sign in, and how many findings are unsettled."""
    stores, chance = list(Store.objects.all()), Random(int(seed))
    for back in reversed(range(DAYS)):
        with transaction.atomic():
            _send_files(stores, back)
            _fill_day(stores, back, int(total) // len(stores) // DAYS, chance)
    with transaction.atomic():
        StoreRun.objects.update(items=_RANGE, compared=_RANGE)
        days = Finding.objects.values("store_id", "opened_on").distinct()
        tallies.mark_changed([Finding(**day) for day in days])
    with connection.cursor() as cursor:
        for statement in ("VACUUM ANALYZE", "CHECKPOINT") if connection.vendor == "postgresql" else ("ANALYZE",):
            cursor.execute(statement)
    tallies.refresh()
    users: Any = get_user_model().objects
    people = {"office": users.create_superuser("office"), "desk": users.create_user("desk")}
    Membership.objects.create(user=people["desk"], store=stores[-1])
    tokens: Any = apps.get_model(settings.KNOX_TOKEN_MODEL).objects
    return {
        "unsettled": Finding.objects.unsettled().count(),
        "sessions": {name: _session(user) for name, user in people.items()},
        "tokens": {name: tokens.create(user=user, name="bench")[1] for name, user in people.items()},
    }


def _session(user: Any) -> str:
    client = Client()
    client.force_login(user)
    return client.cookies[settings.SESSION_COOKIE_NAME].value


def _send_files(stores: list[Store], back: int) -> None:
    """Each store's three captures. Pages never open their readings, so there are none."""
    at = clock.now() - timedelta(days=back, minutes=31)
    upload = Upload.objects.create(state=Upload.State.DONE, received_at=at, finished_at=at)
    days = (StoreDay(store=store, day=at.date(), compared=_RANGE) for store in stores)
    StoreDay.objects.bulk_create(
        days, update_conflicts=True, update_fields=["compared"], unique_fields=["store", "day"]
    )
    times = dict.fromkeys(("received_at", "taken_at", "holds_from", "news_at"), at)
    for surface in SURFACES:
        feed, _ = Feed.objects.get_or_create(code=surface, name=surface.label, role=surface)
        file = SourceFile.objects.create(upload=upload, role=surface, name=f"{surface}.csv", size=0)
        alike = {"file_id": file.pk, "feed_id": feed.pk, "surface": surface, "full": True, "items": _RANGE}
        bulk.insert(Capture, ({"store_id": store.pk} for store in stores), in_history=True, **alike, **times)


def _fill_day(stores: list[Store], back: int, each: int, chance: Random) -> None:
    opened = clock.now() - timedelta(days=back, minutes=30)
    batch = Batch.objects.create(reference=f"B{back}", effective_on=opened.date(), item_count=5 * each)
    products = Product.objects.bulk_create(
        Product(code=f"{back}-{n}", description=f"Item {n}") for n in range(5 * each)
    )
    items = Item.objects.bulk_create(
        Item(batch=batch, product=p, item_ref=p.code, previous_price=SCALE, batch_price=2 * SCALE) for p in products
    )
    incident = Incident.objects.create(
        kind=Incident.Kind.MISSED, batch_ref=batch.reference, effective_on=batch.effective_on, subject="pos"
    )
    done = {"state": Check.State.DONE, "checked_at": opened, "watched_until": opened + timedelta(days=7)}
    rulebook = RulebookVersion.objects.current()
    checks = Check.objects.bulk_create(Check(batch=batch, store=store, rulebook=rulebook, **done) for store in stores)
    chosen = [
        (check, item) for check in checks for item in sorted(chance.sample(items, each), key=lambda item: item.pk)
    ]
    prices = {"shelf_price": SCALE, "pos_price": 2 * SCALE, "digital_price": 2 * SCALE, "compared": SURFACES}
    alike = {
        "status": Status.NOT_PROPAGATED,
        "stage": Result.Stage.JUDGED,
        "created_at": opened,
        "rulebook_id": rulebook.pk,
    }
    rows = (
        {"batch_check_id": c.pk, "store_id": c.store_id, "item_id": i.pk, "product_id": i.product_id} for c, i in chosen
    )
    bulk.insert(Result, rows, coded_reason="The shelf tag still carries the previous price.", **prices, **alike)
    results = (
        Result.objects.filter(batch_check__batch=batch, replaced_at=None).order_by("pk").values_list("pk", flat=True)
    )

    def finding(check: Check, item: Item, result: int) -> dict[str, Any]:
        state = chance.choices(list(_STATES), list(_STATES.values()))[0] if back < 2 else State.VERIFIED
        gap, direction = chance.randint(1, 300), chance.choices(("over", "under", ""), (3, 3, 4))[0]
        return {
            "store_id": check.store_id,
            "product_id": item.product_id,
            "result_id": result,
            "incident_id": incident.pk if chance.random() < _UNDER_AN_INCIDENT else None,
            "state": state,
            "closed_at": None if state in LIVE else opened + timedelta(hours=chance.choice((3, 24, 48))),
            "gap_minor": gap,
            "direction": direction,
            "overcharging": direction == "over",
            "overcharge_minor": gap * (direction == "over"),
        }

    times = {
        "opened_at": opened,
        "opened_on": opened.date(),
        "updated_at": opened,
        "due_at": opened + timedelta(days=1),
    }
    findings = (finding(*pair, result) for pair, result in zip(chosen, list(results), strict=True))
    bulk.insert(
        Finding,
        findings,
        batch_id=batch.pk,
        kind=Finding.Kind.EXCEPTION,
        status=Status.NOT_PROPAGATED,
        surfaces=("shelf",),
        **times,
    )
