import pytest

from batches.models import Store
from batches.readiness import store_statuses, worst_first
from tests.world import batch


@pytest.mark.parametrize("shown", range(4))
def test_each_store_has_its_place_and_readiness_however_few_are_shown(world, shown):
    world.send("ABC", batch=batch("X=1>2 Y=3>2"))
    world.show("A", everywhere="X=2 Y=2")
    world.show("B", everywhere="X=2 Y=2", shelf="X=1 Y=2")
    world.show("C", everywhere="X=2 Y=2", shelf="X=1 Y=2", pos="X=2 Y=3")
    world.at(1, "09:00")  # Now all files are late, which is the only fault of A.

    whole = {status.store.code: status for status in store_statuses(Store.objects.all())}
    ranked = worst_first(Store.objects.all(), shown)
    assert [(status.store.code, status.readiness) for status in ranked] == [(code, "not_ready") for code in "CBA"]
    assert [(s.feeds, s.reasons) for s in ranked[:shown]] == [
        (whole[code].feeds, whole[code].reasons) for code in "CBA"[:shown]
    ]
