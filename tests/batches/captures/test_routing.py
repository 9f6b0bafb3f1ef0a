import pytest

from batches.captures.routing import audiences_of, share_out
from batches.models import Batch, FileProblem, Store
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.table import read_table
from tests.batches.readers.helpers import source
from tests.world import day

HEADER = "sku,price,store,zone,region\n"


@pytest.fixture
def stores(world):
    """A and B are in the North, and C in the South."""
    Store.objects.filter(code__in="AB").update(price_zone="City")
    Store.objects.filter(code="C").update(price_zone="Rural")
    return Store.objects.all()


def shared(rows, stores):
    table = read_table(source(HEADER + rows), Role.BATCH, Profile())
    shares, problems = share_out(table, list(stores), blank_means_all=True)
    return {"".join(s.code for s in share.stores): share.table.frame["line"].to_list() for share in shares}, problems


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("X,1,,,\n", {"ABC": [2]}),
        ("X,1,,CITY,\nY,1,,city,\nX,2,,Rural,\n", {"AB": [2, 3], "C": [4]}),
        ("X,1,,,north\nY,1,,all,\nX,2,b,,\n", {"A": [2, 3], "B": [2, 3, 4], "C": [3]}),
        ("X,1,,City,North\n", {"AB": [2]}),
    ],
)
def test_stores_that_get_the_same_rows_have_one_share(stores, rows, expected):
    assert shared(rows, stores) == (expected, [])


@pytest.mark.parametrize(
    ("place", "named"),
    [(",Coast,", 'zone "Coast"'), (",,West", 'region "West"'), (",City,South", 'zone "City" in region "South"')],
)
def test_a_place_that_fits_no_store_is_reported_to_none(stores, place, named):
    shares, [problem] = shared(f"X,1,,,\nX,2,{place}\n", stores)
    assert (shares, problem.line, named in problem.message) == ({"ABC": [2]}, 3, True)
    assert not any(problem.store in audiences_of(store) for store in stores)


def test_a_file_for_no_stores_zone_is_refused(stores):
    with pytest.raises(Refusal, match='column "zone" holds "Coast"'):
        shared("X,1,,Coast,\n", stores)


@pytest.mark.parametrize("sent_to", ["AB", "ABC"])
def test_an_inactive_store_gets_no_rows_and_no_problem(stores, sent_to):
    stores.filter(code="C").update(active=False)
    for rows in ("X,1,,,\n", "X,1,,,\nX,2,C,,\nX,3,,Rural,\n"):
        assert shared(rows, stores.filter(code__in=sent_to)) == ({"AB": [2]}, [])


def test_a_batch_is_stored_once_for_each_zone_and_its_problems_stay_there(world, stores):
    world.send("ABC", batch="batch_ref,sku,price,zone\nB1,X,1,\n,X,2,City\n,Y,cheap,City\n")
    assert sorted(Batch.objects.values_list("reference", "item_count")) == [("B1", 1), ("B1", 2)]
    assert [FileProblem.objects.filter(store_code__in=audiences_of(store)).count() for store in stores] == [1, 1, 0]


def test_a_blank_continues_the_row_above_though_that_is_another_zones(world, stores):
    world.send("ABC", batch=f"batch_ref,effective,sku,price,zone\nB1,{day(2)},X,1,City\n,,X,2,Rural\n")
    assert list(Batch.objects.values_list("reference", "effective_on")) == [("B1", day(2))] * 2


def test_the_moments_of_one_reference_are_named_apart(world):
    world.send(batch=f"batch_ref,effective,sku,price\nB1,{day(0)},X,1\nB1,{day(0)} 18:00,X,2\n")
    assert {batch.reference for batch in Batch.objects.all()} == {f"B1 ({day(0)})", f"B1 ({day(0)} 18:00)"}
