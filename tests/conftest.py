import gc
import os
import shutil
from datetime import UTC, datetime

import pytest
from django.core.cache import caches
from django.db import connection
from django.test import Client
from hypothesis import settings

from batches.lib import clock
from batches.prices.timeline import lines_of
from pricedesk.accounts.models import ApiToken
from rulebooks.definition import PIR_1
from rulebooks.models import RulebookVersion
from tests.batches.readers.freetext.server import llm_server
from tests.migrated import postgres_template, sqlite_template
from tests.servers import web_server
from tests.world import World

# The same examples on every run.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


# CI has no time for everything on both databases. A test that uses one runs on PostgreSQL, unless it is named here.
ON_SQLITE = (
    "tests/browser/",
    "tests/processes/test_full_disk.py",
    "tests/batches/checks/",
    "tests/batches/feeds/",
    "tests/batches/findings/",
    "tests/batches/intake/test_unread.py",
    "tests/batches/notices/test_mail.py::test_an_outage",
    "tests/batches/prices/",
    "tests/batches/selectors/",
    "tests/pricedesk/test_pages.py",
)
# These put the queries of those folders to PostgreSQL.
BUT_NOT = (
    "tests/batches/checks/test_random_weeks.py",
    "tests/batches/checks/test_three_nights.py",
    "tests/batches/checks/whole_store/test_sales.py",
    "tests/batches/checks/whole_store/test_units_and_offers.py",
    "tests/batches/feeds/test_captures.py",
    "tests/batches/feeds/test_quiet_breaks.py",
    "tests/batches/findings/test_deadlines.py",
    "tests/batches/prices/test_history.py::test_a_store_that_is_newer_than_the_statistics",
)
# Where the databases differ: writing in bulk, locks and patterns.
ON_BOTH = (
    "tests/batches/lib/",
    "tests/batches/worker/test_jobs.py",
    "tests/processes/test_couriers.py",
    "tests/pricedesk/test_production.py::test_each_person",
    "tests/pricedesk/test_look_up.py::test_the_database",
    "tests/processes/test_worker.py::test_people_and_stores_at_once",
)


def pytest_itemcollected(item):
    is_named = item.nodeid.startswith(ON_SQLITE) and not item.nodeid.startswith(BUT_NOT)
    if item.nodeid.startswith(ON_BOTH):
        item.add_marker("on_both")
    elif is_named or {"db", "transactional_db"}.isdisjoint(item.fixturenames):
        item.add_marker("on_sqlite")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest test goes first, or one core would finish it alone."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/browser/test_demo.py"))


def pytest_collection_finish():
    """What has been imported lives as long as the process, so the garbage collector need not go through it."""
    gc.freeze()


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings_parallel_suffix, django_db_use_migrations):
    """The test database starts as a copy of one that is migrated."""
    if not django_db_use_migrations:
        return
    test = connection.settings_dict["TEST"]
    if connection.vendor == "sqlite":
        shutil.copy(sqlite_template(), test["NAME"])
    else:
        test["TEMPLATE"] = postgres_template()


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_keepdb):
    """Or Django would delete SQLite's copy. It goes with the process's home."""
    return django_db_keepdb or connection.vendor == "sqlite"


def install_pir_1():
    """Transactional tests empty the tables, and the others live through days before the migration ran."""
    long_ago = datetime(2020, 1, 1, tzinfo=UTC)
    if not RulebookVersion._base_manager.update(published_at=long_ago):
        RulebookVersion.objects.create(version=1, definition=PIR_1.to_json(), published_at=long_ago)


@pytest.fixture
def db(db):
    """With the rulebook that the migrations publish, though a transactional test has emptied the tables before."""
    if not RulebookVersion._base_manager.exists():
        install_pir_1()


@pytest.fixture
def world(db):
    """Stores A, B and C, at 05:00 on day 0, with jobs run in this process."""
    install_pir_1()
    # With the clock stopped and ids used again, one test's batch could pass for another's.
    lines_of.cache_clear()
    caches["checkpoints"].clear()
    with clock.stopped_at(datetime.min):  # noqa: DTZ901 - restores the clock afterwards
        yield World().at(0, "05:00")


@pytest.fixture
def llm(monkeypatch):
    """A model server on loopback, which this process and its children are set up to call."""
    with llm_server() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def web(settings):
    """A web server on loopback, which may be called."""
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    with web_server() as server:
        yield server


@pytest.fixture
def api():
    def with_token(user, **options):
        _, token = ApiToken.objects.create(user=user, name="test", **options)
        return Client(headers={"Authorization": f"Bearer {token}"}, enforce_csrf_checks=True)

    return with_token


@pytest.fixture
def as_user():
    def signed_in(user):
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture
def office(world, api):
    """Call the API as head office, with JSON."""
    client = api(world.head_office)

    def call(path, body=None, method="post", status=None):
        path = f"/api/v1/{path}"
        answer = client.get(path) if body is None else getattr(client, method)(path, body, "application/json")
        assert answer.status_code == status if status else answer.status_code < 300, answer.text
        return answer.json() if answer.content else None

    return call


@pytest.fixture(autouse=True)
def no_real_llm(request, monkeypatch):
    if not request.node.get_closest_marker("real_llm"):
        for name in [name for name in os.environ if name.startswith("PRICEDESK_MODEL_")]:
            monkeypatch.delenv(name)


@pytest.fixture
def live_world(transactional_db):
    """The same on the real clock, committed so that other processes and threads see it."""
    install_pir_1()
    return World()
