import pytest

from tests.snapshots import built_once

from .helpers import till


@pytest.fixture
@built_once
def feed(world):
    """Store A's till, with four sound days behind it."""
    store = world.stores["A"]
    store.surfaces = ("pos",)
    store.save()
    feed = world.feed("pos", "A", expected_by="06:00")
    for number in range(-4, 0):
        world.at(number, "05:00").send_on(feed, till(number))
    world.at(0, "05:00")
    return feed
