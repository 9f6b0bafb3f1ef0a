"""Put the invented grocer's files through the real pipeline, night by night."""

from calendar import SUNDAY
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time, timedelta
from random import Random
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from django.core.files.base import ContentFile
from django.db import transaction
from django_q.models import OrmQ

from batches.audits.drawing import start_audit
from batches.audits.entries import enter
from batches.checks.observations import item_with_code, observe, untimed_comparison
from batches.domain.lifecycle import State
from batches.findings import actions
from batches.intake.submit import Incoming, Submission, submit
from batches.jobs.checks import publish_rulebook
from batches.lib import clock
from batches.models import Action, Feed, Finding, SavedProfile, Store, Upload
from batches.readers.roles import Role
from batches.selectors import walk
from batches.worker import runner
from rulebooks.definition import PIR_1
from rulebooks.models import RulebookVersion
from rulebooks.terms import Surface

from .grocer import DAYS, OLD_BATCH_DAY, SHUT_ON_SUNDAYS, STORES, Grocer

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

FILES_ARRIVE = time(5, 10)
DESK_STARTS = time(6, 20)
SPOT_CHECKS = range(-84, 0, 7)
AUDIT_SIZE = 20


@transaction.atomic
def set_up() -> None:
    """Stores, catalogue and feeds, the first time only."""
    if Store.objects.exists():
        return
    # The grocer trades wherever this morning's files have already come.
    early = clock.now().astimezone(ZoneInfo("Europe/Dublin")).hour < 7
    currency, zone = ("USD", ZoneInfo("America/Los_Angeles")) if early else ("EUR", ZoneInfo("Europe/Dublin"))
    grocer = Grocer(clock.local_day(clock.now(), zone) - timedelta(days=DAYS - 1))
    with clock.stopped_at(clock.local_moment(grocer.date_of(SPOT_CHECKS[0]), zone)):
        for role, data in (
            (Role.STORES, grocer.stores_file(currency, zone.key)),
            (Role.CATALOGUE, grocer.catalogue_file()),
        ):
            submit(Submission([Incoming(role, ContentFile(data, f"{role}.csv"))], list(Store.objects.all()[:1])), None)
            runner.run_pending()
        definition = replace(PIR_1, audit_size=AUDIT_SIZE).to_json()
        publish_rulebook(
            RulebookVersion.objects.create(definition=definition, note="Smaller audits, for a small range."), None
        )
    _spot_checks(grocer, zone)
    barcodes = SavedProfile.objects.create(name="till", settings={"key": "gtin", "decimal": ","})
    due = time(6)
    Feed.objects.bulk_create(
        [
            Feed(code="batches", name="Price changes", role=Role.BATCH),
            Feed(code="promotions", name="Promotions", role=Role.PROMOTIONS),
            Feed(code="labels", name="Label system", role=Role.SHELF, expected_by=due),
            Feed(
                code="tills",
                name="Tills",
                role=Role.POS,
                expected_by=due,
                profile=barcodes,
                file_pattern="till_{store}_*",
            ),
            Feed(code="web", name="Web shop", role=Role.DIGITAL, expected_by=due, chain_wide=True),
            Feed(code="sales", name="Sales lines", role=Role.HISTORY),
        ]
    )


def _spot_checks(grocer: Grocer, zone: ZoneInfo) -> None:
    store = Store.objects.all()[0]

    def send(day: int, **files: bytes) -> None:
        with clock.stopped_at(clock.local_moment(grocer.date_of(day), zone, FILES_ARRIVE)):
            incoming = [Incoming(Role(role), ContentFile(data, f"{role}.csv")) for role, data in files.items()]
            submit(Submission(incoming, [store]), None)
            runner.run_pending()

    for day in SPOT_CHECKS:
        send(
            day,
            **{surface.value: grocer.spot_check(store.code, day, surface) for surface in (Surface.SHELF, Surface.POS)},
        )
    send(-1, history=grocer.history_file())


def catch_up(user: "User") -> Iterator[date]:
    """Live through each night since the last, naming it first."""
    zone, now = Store.objects.all()[0].zone, clock.now()
    grocer = Grocer(clock.local_day(Upload.objects.earliest("pk").received_at, zone) - timedelta(SPOT_CHECKS[0]))
    last = Upload.objects.filter(feed__code="web").order_by("received_at").last()
    today = (clock.local_day(now, zone) - grocer.first_day).days
    start = (clock.local_day(last.received_at, zone) - grocer.first_day).days + 1 if last else 0
    for day in range(max(start, today - DAYS), today + 1):
        if (arrival := clock.local_moment(grocer.date_of(day), zone, FILES_ARRIVE)) > now:
            break
        yield grocer.date_of(day)
        with clock.stopped_at(arrival):
            _send_files(grocer, day, first=day == start)
            runner.run_pending()
        with clock.stopped_at(min(now, clock.local_moment(grocer.date_of(day), zone, DESK_STARTS))):
            if day < today:
                _work_the_desk(user)
            else:
                runner.sweep()
                _start_the_morning(user)
                runner.run_pending()
    OrmQ.objects.all().delete()  # Wake-ups for work that has been done here.


def _send_files(grocer: Grocer, day: int, *, first: bool) -> None:
    def send(feed_code: str, name: str, data: bytes) -> None:
        feed = Feed.objects.get(code=feed_code)
        submit(Submission([Incoming(Role(feed.role), ContentFile(data, name))], feed=feed), None)

    stamp = f"{grocer.date_of(day)}_0445"
    for batch_day in [OLD_BATCH_DAY] * (day == 0) + [day] * first + [day + 1]:
        send("batches", f"price-changes-{batch_day + 100:03}.csv", grocer.batch_file(batch_day))
    if day == 0:
        send("promotions", "promotions.csv", grocer.promotions_file())
    send("labels", f"labels_{stamp}.csv", grocer.shelf_file(day))
    for store in STORES:
        if (store, grocer.date_of(day).weekday()) != (SHUT_ON_SUNDAYS, SUNDAY):
            send("tills", f"till_{store}_{stamp}.csv", grocer.till_file(store, day))
    send("web", f"products_{stamp}.json", grocer.web_file(day))
    if day >= DAYS - 2:
        send("sales", f"sales_{grocer.date_of(day - 1)}.csv", grocer.sales_file(day - 1))


def _start_the_morning(user: "User") -> None:
    """Leave most of today's work, but show a look at a tag, an owner and a claim."""
    store = Store.objects.all()[0]
    for stop in [stop for stop in walk.Walk(store).stops if not stop.finding_id and stop.expected][:2]:
        observe(user, store, stop.row.item_ref, str(stop.expected))
    actions.act(
        user, Finding.objects.unsettled().filter(overcharging=True, store=store), Action.Kind.ASSIGN, owner=user
    )
    _audit(user, store, entries=3)
    _audit(user, Store.objects.get(code="202"), entries=AUDIT_SIZE)
    if lone := Finding.objects.filter(state=State.OPEN, store__code="105", incident=None):
        actions.act(user, lone, Action.Kind.RETRY, "Asked for a re-run.")


def _audit(user: "User", store: Store, entries: int) -> None:
    audit, tags = start_audit(user, store, AUDIT_SIZE), untimed_comparison(store)
    for item in audit.items.all()[:entries]:
        row = item_with_code(tags, item.code)
        price = str(store.money.format(row["shelf_price"] or row["pos_price"]))
        enter(user, audit, item.code, price, "" if row["pos_price"] else price, confirmed=True)


def _work_the_desk(user: "User") -> None:
    for finding in Finding.objects.filter(state=State.OPEN):
        if Random(finding.pk).random() < 0.7:
            at_shelf = Surface.SHELF in finding.surfaces
            kind, note = (
                (Action.Kind.RESOLVE, "Tag reprinted.") if at_shelf else (Action.Kind.RETRY, "Asked for a re-run.")
            )
            actions.act(user, Finding.objects.filter(pk=finding.pk), kind, note)
