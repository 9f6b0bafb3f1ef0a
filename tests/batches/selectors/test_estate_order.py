from batches.models import Store
from batches.selectors.readiness import store_statuses, worst_first
from tests.world import batch, prices


def test_stores_with_overcharges_come_first_then_those_with_exceptions(world):
    world.send("ABC", batch=batch("X=1>2 Y=3>2"))
    world.show("A", everywhere="X=2 Y=2")
    world.show("B", everywhere="X=2 Y=2", shelf="X=1 Y=2")
    world.show("C", everywhere="X=2 Y=2", shelf="X=1 Y=2", pos="X=2 Y=3")
    world.at(1, "09:00")  # Now all files are late, which is the only fault of A.

    ranked = worst_first(Store.objects.all())
    assert [(status.store.code, status.readiness) for status in ranked] == [(code, "not_ready") for code in "CBA"]


def test_stores_get_their_own_statuses_and_none_of_anothers(world):
    def statuses():
        found = store_statuses(Store.objects.exclude(code="B"))
        return {
            status.store.code: [reason.text for reason in status.reasons if reason.topic != "feeds"] for status in found
        }

    world.send("AB", batch=batch("X=2>1"))
    for store in "AB":
        world.show(store, shelf="X=1", pos="X=2")
    for store in "AB":
        world.send(store, digital=prices("X=1"), run=False)
    few = statuses()
    assert (few["C"], few["A"][:2]) == (
        ["Nothing has been compared yet"],
        ["1 overcharge awaits another file", "An upload is not read yet"],
    )
