import pytest

from batches.models import Access, Worker
from tests.snapshots import built_once
from tests.world import batch


@pytest.fixture
@built_once
def morning(world):
    """Store A with an exception of each kind, a record to open, an advisory and a clear item."""
    Worker.objects.create(name="test", seen_at="2999-01-01T00:00Z")
    world.send("AB", batch=batch("under=9>2 over=1>1.10 wide=1>2 gone=1>2 fine=1>1.995 right=1>2"))
    right = "under=2 over=1.10 wide=2 gone=2 fine=2 right=2"
    tags = right.replace("under=2", "under=9").replace("over=1.10", "over=1").replace("fine=2", "fine=1.99")
    world.show("A", right, shelf=tags, digital=right.replace("wide=2", "wide=30").replace("gone=2", ""))
    world.show("B", right)
    world.desk = world.person(Access.DESK)
    return world.at(0, "06:00")


@pytest.fixture
def shop(world):
    """The till charges 0.15 too much for X and for Y."""
    world.send(batch=batch("X=1>1.30 Y=1>1.30"))
    world.show(everywhere="X=1.30 Y=1.30", pos="X=1.45 Y=1.45")
    world.manager = world.person(Access.MANAGER)
    return world.at(0, "06:00")
