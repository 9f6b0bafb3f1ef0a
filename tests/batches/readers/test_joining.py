import pytest

from batches.domain.reconcile import Setting, reconcile_tables
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal
from tests.world import batch, prices

from .helpers import TODAY, source


def reconcile(gtin="", store=None, **texts):
    files = {
        Role(role): (source(text, role), Profile(key="gtin" if role in gtin else "text"))
        for role, text in texts.items()
    }
    report = reconcile_tables(files, Setting(TODAY, store=store))
    statuses = {checked.code: checked.verdict.status for checked in report.items}
    return statuses, [f"{problem.file}:{problem.line}" for problem in report.problems], report


def everywhere(text):
    return dict.fromkeys(("shelf", "pos", "digital"), prices(text))


def test_references_match_whole_and_other_lines_are_context():
    assert reconcile(batch=batch("48=1>2"), **everywhere("482=2 048=2"))[:2] == ({"48": "not_determinable"}, [])


def test_a_file_that_never_came_narrows_nothing():
    assert reconcile(batch=batch("X=1>2"), pos=prices("X=2"), digital=prices("X=2"))[0] == {"X": "not_determinable"}


def test_a_catalogue_joins_three_code_schemes_and_says_where_an_item_is_sold():
    statuses, problems, _ = reconcile(
        "pos",
        batch=batch("X=1>2 Y=1>2"),
        shelf=prices("X=2 Y=2"),
        pos=prices("0036000291452=2 Y=2"),
        digital=prices("web-7=1"),
        catalogue="item_ref,alias,surfaces\nX,036000291452,\nX,web-7,\nY,,shelf pos\n",
    )
    assert (statuses, problems) == ({"X": "not_propagated", "Y": "aligned"}, [])


def test_barcodes_match_in_any_length_from_either_side():
    for gtin in ("batch", "shelf pos digital"):
        assert reconcile(gtin, batch=batch("036000291452=1>2"), **everywhere("36000291452=2"))[0] == {
            "036000291452": "aligned"
        }


def test_an_alias_that_two_items_claim_prices_neither():
    statuses, problems, _ = reconcile(
        batch=batch("X=1>2 Y=1>2"), **everywhere("7=2"), catalogue="item_ref,alias\nX,7\nY,7\n"
    )
    assert (set(statuses.values()), problems) == ({"not_determinable"}, ["catalogue:2", "catalogue:3"])


def test_two_codes_of_one_item_that_disagree_are_a_conflict():
    files = everywhere("X=2") | {"pos": prices("X=2 7=1")}
    statuses, problems, report = reconcile(batch=batch("X=1>2"), **files, catalogue="item_ref,alias\nX,7\n")
    assert (statuses, problems) == ({"X": "not_determinable"}, ["pos:2", "pos:3"])
    assert "conflicting_rows" in report.items[0].verdict.flags


def test_a_promotion_may_use_an_alias_and_a_multi_buy_is_no_single_price():
    statuses, problems, _ = reconcile(
        batch=batch("X=1>3 Y=1>3"),
        **everywhere("X=2 Y=3"),
        catalogue="item_ref,alias\nX,7\n",
        promotions="item_ref,scope,price,min_quantity\n7,all,2,1\nY,all,5,2\nY,app only maybe,1,\n",
    )
    assert (statuses, problems) == ({"X": "authorised_channel_price", "Y": "aligned"}, ["promotions:4"])


def test_a_batch_is_never_shortened():
    statuses, problems, report = reconcile(
        batch=batch("X=1>2 X=1>3 5.01E+12=1>2 =1>2 Y=1>2 Y=1>2"), **everywhere("X=2 Y=2")
    )
    assert statuses == {"X": "not_determinable", "5.01E+12": "not_determinable", "Y": "aligned"}
    assert (sorted(problems), report.batch.unread_rows) == (["batch:2", "batch:3", "batch:4", "batch:5"], 1)


def test_one_stores_price_never_answers_for_anothers():
    files = everywhere("X=2") | {"pos": "store,sku,price\n1,X,2\n2,Y,2\n"}
    with pytest.raises(Refusal, match="Choose one with --store"):
        reconcile(batch=batch("X=1>2"), **files)
    assert [reconcile(store=store, batch=batch("X=1>2"), **files)[0]["X"] for store in "12"] == [
        "aligned",
        "not_determinable",
    ]


def test_a_batch_with_no_items_is_refused():
    with pytest.raises(Refusal, match="The batch has no items"):
        reconcile(batch=batch(""))


@pytest.mark.parametrize(
    ("rows", "codes"),
    [
        ('A,"12 inch pizza,1,2\nB,Milk,1,3\nC,Pie 9",1,2', "A B C"),
        ("A,Tea,1,2\nTOTAL,Total yoghurt,3,4", "A TOTAL"),
        ("A,Tea,1,2\nB 12 X,,,", "A B 12 X"),
        ("A,Tea,1,2\nSubtotal,,1,2\nPage 1 of 2,,,\nB,Jam,1,2\nTotal,,2,4", "A B"),
    ],
)
def test_only_what_is_no_item_leaves_a_batch(rows, codes):
    assert " ".join(reconcile(batch=f"sku,name,was,new price\n{rows}\n")[0]) == codes


def test_a_wide_catalogue_gives_every_code():
    catalogue = 'sku,plu,ean,web id\nX,4011,"5012345678917, 5012345678924",w1\n'
    files = {"shelf": prices("4011=2"), "pos": prices("5012345678924=2"), "digital": prices("w1=2")}
    assert reconcile(batch=batch("X=1>2"), catalogue=catalogue, **files)[:2] == ({"X": "aligned"}, [])


def test_rows_take_the_store_of_the_element_around_them():
    till = '<r><store id="1"><i sku="X" price="2"/></store><store id="2"><i sku="X" price="1"/></store></r>'
    files = everywhere("X=2") | {"pos": till}
    assert [reconcile(store=s, batch=batch("X=1>2"), **files)[0]["X"] for s in "12"] == ["aligned", "not_propagated"]


def test_a_promotions_last_day_is_never_passed_over_in_silence():
    promotions = "sku,scope,price,Ablaufdatum\nX,all,2,2020-01-01\n"
    assert reconcile(batch=batch("X=1>3"), promotions=promotions, **everywhere("X=2"))[1] == ["promotions:1"]


def test_a_list_of_aliases_in_json_gives_each():
    files = everywhere("W1=2") | {"pos": prices("W2=2"), "catalogue": '[{"sku": "X", "alias": ["W1", "W2"]}]'}
    assert reconcile(batch=batch("X=1>2"), **files)[:2] == ({"X": "aligned"}, [])


@pytest.mark.parametrize("empty", ["[]", '{"promotions": []}', "<promotions/>"])
def test_an_empty_list_is_a_table_with_no_rows(empty):
    assert reconcile(batch=batch("X=1>2"), promotions=empty, **everywhere("X=2"))[:2] == ({"X": "aligned"}, [])
    with pytest.raises(Refusal, match="The batch has no items"):
        reconcile(batch=empty)
