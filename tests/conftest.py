import os
from datetime import UTC, datetime

import pytest
from django.core.cache import caches
from hypothesis import settings

from batches.lib import clock
from batches.prices.timeline import lines_of
from rulebooks.definition import PIR_1
from rulebooks.models import RulebookVersion
from tests.batches.readers.freetext.server import llm_server
from tests.world import World

# The same examples on every run.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if {"db", "transactional_db"} & set(item.fixturenames):
        item.add_marker("database")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest test goes first, or one core would finish it alone."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/browser/test_demo.py"))


def install_pir_1():
    """Transactional tests empty the tables, and the others live through days before the migration ran."""
    long_ago = datetime(2020, 1, 1, tzinfo=UTC)
    if not RulebookVersion._base_manager.update(published_at=long_ago):
        RulebookVersion.objects.create(version=1, definition=PIR_1.to_json(), published_at=long_ago)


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
