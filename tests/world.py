"""A small estate that tests send files to and move through time."""

from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from django.core.files.base import ContentFile

from batches import jobs
from batches.findings import actions
from batches.intake.submit import Incoming, Submission, submit
from batches.intake.withdrawing import Mistake, withdraw
from batches.lib import clock
from batches.models import Access, Action, Check, Feed, Finding, Job, Membership, Store
from batches.notices import announcing
from batches.readers.roles import Role
from batches.selectors.items import item_history
from batches.selectors.readiness import store_statuses
from batches.worker import runner
from pricedesk.accounts.models import User

RECORD_PATH = Path(__file__).parent.parent / "docs/examples/record.txt"
RECORD = RECORD_PATH.read_text()
ZONE = ZoneInfo("Europe/Zagreb")


def day(number):
    return date(2026, 3, 7) + timedelta(days=number)


def moment(number, hour):
    return datetime.combine(day(number), time.fromisoformat(hour), ZONE)


def prices(text, stamped=None):
    """A surface file from "X=1.20 Y=2.00"."""
    rows = [f"{pair.replace('=', ',')},{stamped or ''}\n" for pair in text.split()]
    return "item_ref,price,stamped_on\n" + "".join(rows)


def batch(text, reference="B1", effective=None):
    """A batch file from "X=1.00>1.20"."""
    rows = [f"{reference},{effective or day(0)},{p.replace('=', ',').replace('>', ',')}\n" for p in text.split()]
    return "batch_ref,effective_from,item_ref,previous_price,batch_price\n" + "".join(rows)


class World:
    def __init__(self):
        self.stores = {
            code: Store.objects.create(code=code, name=name, region=region, currency="EUR", time_zone=ZONE.key)
            for code, name, region in (("A", "Alder", "North"), ("B", "Birch", "North"), ("C", "Cedar", "South"))
        }
        self.head_office = User.objects.create_superuser("headoffice")

    def person(self, access=Access.DESK, store="A", username=None):
        user = User.objects.create_user(username or f"{access.name.lower()}-{store.lower()}")
        Membership.objects.create(user=user, store=self.stores[store], role=access)
        return user

    def at(self, number, hour):
        """Move the clock, and let the worker do what time has made due."""
        clock._stopped_at.set(moment(number, hour))
        runner.sweep()
        runner.run_pending()
        return self

    def errands(self):
        """Do what the worker's couriers would."""
        runner.sweep()
        announcing.start()
        while job := jobs.waiting().filter(kind__in=Job.ERRANDS).order_by("pk").first():
            runner.run(job)
        runner.run_pending()
        return self

    @property
    def today(self):
        return clock.local_day(clock.now(), ZONE)

    def feed(self, role, stores="", **options):
        feed = Feed.objects.create(**{"code": role, "name": role, "role": role} | options)
        feed.stores.set(self.stores[code] for code in stores)
        return feed

    def send(self, to="A", *, run=True, name=None, options=None, **texts):
        files = [
            Incoming(Role(role), ContentFile(text.encode() if isinstance(text, str) else text, name or f"{role}.csv"))
            for role, text in texts.items()
        ]
        upload, _ = submit(Submission(files, [self.stores[code] for code in to], **options or {}), None)
        if run:
            runner.run_pending()
            upload.refresh_from_db()
        return upload

    def send_on(self, feed, text, name=None, to="", **options):
        return self.send(to, name=name, options={"feed": feed, **options}, **{feed.role: text})

    def show(self, store="A", everywhere=None, *, confirmed=True, **surfaces):
        """Send today's files for the surfaces given, as "X=1.20". `everywhere` stands for the others."""
        given = (dict.fromkeys(("shelf", "pos", "digital"), everywhere) if everywhere else {}) | surfaces
        # Real exports differ from night to night. This line keeps these from being repeats.
        filler = f" unpriced{int(clock.now().timestamp())}="
        stamp = {"shelf": self.today} if confirmed else {}
        return self.send(store, **{role: prices(text + filler, stamp.get(role)) for role, text in given.items()})

    def check(self, store="A", reference="B1"):
        return Check.objects.filter(store__code=store, batch__reference=reference, replaced_at=None).latest("pk")

    def finding(self, code="X", store="A"):
        return Finding.objects.filter(store__code=store, product__code=code).latest("pk")

    def queue(self, store="A"):
        """The store's unsettled findings, as "code status surfaces state"."""
        findings = Finding.objects.of_stores([self.stores[store]]).unsettled()
        return sorted(f"{f.product.code} {f.status} {'+'.join(f.surfaces)} {f.state}" for f in findings)

    def act(self, kind, code="X", store="A", user=None):
        finding = Finding.objects.filter(pk=self.finding(code, store).pk)
        return actions.act(user or self.head_office, finding, Action.Kind(kind), "Because.")

    def withdraw(self, thing, stores="", user=None, *, run=True):
        """An upload, a batch or a look at a tag."""
        of = getattr(Mistake, f"of_{type(thing).__name__.lower()}")
        chosen = [[self.stores[code] for code in stores]] if stores else []
        withdraw(of(thing, user or self.head_office, *chosen), "A mistake.")
        if run:
            runner.run_pending()

    def history(self, code="X", store="A"):
        return [action.kind for action in self.finding(code, store).actions.all()]

    def verdicts(self, code="X", store="A"):
        """Every status that the item has had, oldest first."""
        rows = item_history(self.stores[store], code).verdicts()
        return [row.result.status or row.stage for row in reversed(rows)]

    def status(self, store="A"):
        return store_statuses(Store.objects.filter(code=store))[0]
