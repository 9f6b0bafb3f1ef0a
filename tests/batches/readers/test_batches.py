from datetime import UTC, date, datetime

import pytest

from batches.readers.profiles import Profile
from batches.readers.records.record import read_record
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.batches import combined, read_batches
from batches.readers.tables.places import rows_for
from batches.readers.tables.promotions import read_promotions
from batches.readers.tables.table import read_table
from rulebooks.money import Currency
from tests.world import RECORD

from .helpers import source, workbook

DAY = date(2026, 3, 7)
EVENING = datetime.fromisoformat("2026-03-07 18:00")
ZONED = """sku,new price,store,Price Zone,region
X,1,,,
X,2,,,North
X,3,,City,
X,4,A,,
Y,5,all,,
Y,6,,city,South
Y,,A,,
"""


def table(data, role=Role.BATCH):
    return read_table(source(data), role, Profile())


def effective(text):
    [batch] = read_batches(table(f'sku,new price,effective from\nX,1,"{text}"\n'), "")
    return batch.effective_from, batch.effective_at


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        *((text, None) for text in ("2026-03-07", "2026-03-07 00:00:00", "7 Mar 2026 12:00 AM", "46088", "46088.0")),
        *((text, None) for text in ("2026-03-07Z", "2026-03-07 00:00:00 CET")),
        *((text, "18:00") for text in ("2026-03-07 18:00", "2026-03-07T18:00:00.000", "7.3.2026 18:00 Uhr")),
        *((text, "18:00") for text in ("March 7, 2026 at 6:00 pm", "20260307T1800", "20260307180000", "46088.75")),
        *((text, "18:00Z") for text in ("2026-03-07T18:00Z", "2026-03-07 18:00 UTC", "20260307T180000Z")),
        *((text, "18:00+01:00") for text in ("2026-03-07T18:00:00+01:00", "2026-03-07 18:00 +0100")),
        ("2026-03-07 6:30", "06:30"),
        ("2026-03-07T00:00:00Z", "00:00Z"),
    ],
)
def test_an_effective_time_is_read(text, moment):
    day, at = effective(text)
    assert (day, repr(at)) == (DAY, repr(moment and datetime.fromisoformat(f"{DAY} {moment}")))


@pytest.mark.parametrize("time", ["25:00", "18:61", "18:00 CST", "18:00 or so"])
def test_a_time_in_doubt_is_refused_with_its_line(time):
    with pytest.raises(Refusal, match=r"line 2: .*time"):
        effective(f"2026-03-07 {time}")


def test_a_workbook_and_a_record_give_their_times():
    [batch] = read_batches(table(workbook(["sku", "new price", "effective"], ["X", 1, EVENING])), "")
    day = read_record(source(RECORD)).batch.effective_from
    record = read_record(source(RECORD.replace(f"-\n{day}\n", f"-\n{DAY} 18:00\n"))).batch
    assert [(each.effective_from, each.effective_at) for each in (batch, record)] == [(DAY, EVENING)] * 2


def test_each_moment_is_a_batch_however_it_is_spelled():
    times = ["T18:00Z", " 18:00", "", " 00:00", "T19:00+01:00"]
    rows = table("sku,price,effective\n" + "".join(f"X{n},1,{DAY}{time}\n" for n, time in enumerate(times)) + "Z,1,\n")
    batches = read_batches(rows, "")
    assert [(batch.effective_at, batch.frame["item_ref"].to_list()) for batch in batches] == [
        (EVENING.replace(tzinfo=UTC), ["X0", "X4", "Z"]),
        (EVENING, ["X1"]),
        (None, ["X2", "X3"]),
    ]
    assert (combined(rows, batches).effective_at, combined(rows, batches[1:2]).effective_at) == (None, EVENING)


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (("B", "rural", "West"), {"X": 1, "Y": 5}),
        (("B", "rural", "NORTH"), {"X": 2, "Y": 5}),
        (("B", "CITY", "North"), {"X": 3, "Y": 5}),
        (("B", "city", "South"), {"X": 3, "Y": 6}),
        (("a", "city", "North"), {"X": 4, "Y": 5}),
    ],
)
def test_the_most_specific_price_wins(place, expected):
    [batch] = read_batches(rows_for(table(ZONED), *place), "")
    batch.merge_repeats(batch.frame["item_ref"])
    assert dict(batch.frame.select("item_ref", batch.frame["batch_price"] // 10**6).rows()) == expected
    assert not batch.problems


def test_a_row_for_another_day_overrules_nothing_and_equal_rows_still_conflict():
    text = "sku,price,effective,zone\nX,1,2026-03-07,\nX,2,2026-03-14,N\nX,3,2026-03-14,n\n"
    first, second = read_batches(rows_for(table(text), zone="N"), "")
    second.merge_repeats(second.frame["item_ref"])
    assert (first.frame["batch_price"].to_list(), second.frame["conflicting"].to_list()) == ([10**6], [True])


@pytest.mark.parametrize(
    ("rows", "given", "cause"),
    [
        ("X,1,,N,\nX,2,,S,\n", {}, r"2 zones \(N, S\). Choose one with --zone"),
        ("X,1,,,N\nX,2,,,S\n", {"store": "A", "zone": "Z"}, r"2 regions \(N, S\). Choose one with --region"),
        ("X,1,A,,\nX,2,B,,\n", {"zone": "Z"}, r"2 stores \(A, B\). Choose one with --store"),
        ("X,1,,,\nX,2,,N,\n", {"store": "A"}, "for zone N alone"),
        ("X,1,,,\nX,2,A,,\n", {}, "for store A alone"),
    ],
)
def test_a_file_for_several_places_needs_one_chosen(rows, given, cause):
    with pytest.raises(Refusal, match=cause):
        rows_for(table("sku,price,store,zone,region\n" + rows), **given)


@pytest.mark.parametrize(("rows", "store"), [("X,1,,N,\nY,1,,n,\n", None), ("X,1,A,N,\nY,1,,,\nX,2,B,S,\n", "A")])
def test_no_choice_is_needed_where_none_is_open(rows, store):
    assert rows_for(table("sku,price,store,zone,region\n" + rows), store).frame["item_ref"].to_list() == ["X", "Y"]


def test_a_time_zone_is_no_price_zone():
    assert "zone" not in table("sku,price,Time Zone\nX,1,Europe/Zagreb\n").headers


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ("all,2,2026-03-01,2026-03-20,", ["2.00 all 1-20"]),
        ("all,2,2026-03-05,2026-03-10,", ["1.00 all 1-4", "1.00 all 11-20", "2.00 all 5-10"]),
        ("all,2,2026-03-21,2026-03-25,", ["1.00 all 1-20", "2.00 all 21-25"]),
        ("digital,2,2026-03-01,2026-03-20,", ["1.00 in_store 1-20", "2.00 digital 1-20"]),
        ("none,,,,", []),
        ("all,2,2026-03-01,2026-03-20,3", ["1.00 all 1-20", "2.00 all 1-20"]),
    ],
    ids=["same days", "some days", "other days", "narrower scope", "no promotion", "multi-buy"],
)
def test_a_zones_promotion_takes_the_place_of_the_chains(own, expected):
    text = f"sku,scope,price,starts_on,ends_on,min_quantity,zone\nX,all,1,2026-03-01,2026-03-20,,\nX,{own},N\n"
    terms = [row.terms for row in read_promotions(rows_for(table(text, Role.PROMOTIONS), zone="N"), "").rows]
    assert [f"{Currency().format(t.price)} {t.scope} {t.starts_on.day}-{t.ends_on.day}" for t in terms] == expected
