"""Rises from captures and from imported lines."""

import pytest
from django.test import Client

from batches.feeds.thresholds import set_for_rises
from batches.models import CyclingMark, PastPrice, Rise, SeriesToJudge
from batches.rises.alerts import acknowledge
from batches.worker import runner
from tests.world import batch, day, prices

# By week. S is a sale.
WEEKS = {
    "plain": "3 3 3 3 3 3 3.80 3.80 3.80 3.80 3.80 4.20",
    "promoted": "5 5 S4 5 5 S4 S4 5 5 S4 5 5",
    "both": "5 5 S4 5 5 S4 5 5 S4 5.50 S4 5.50",
}
EXPECTED = [
    ("both", day(63), 5_000_000, "10.00", "normal"),
    ("plain", day(42), 3_000_000, "26.67", "high"),
    ("plain", day(77), 3_800_000, "10.53", "normal"),
]


def history(weeks=WEEKS):
    rows = (
        f"{code},{day(7 * n)},{p.lstrip('S')},{int(p[0] == 'S')}\n"
        for code, own in weeks.items()
        for n, p in enumerate(own.split())
    )
    return "sku,date,price,on_promotion\n" + "".join(rows)


def till(week):
    shown = {code: own.split()[week] for code, own in WEEKS.items()}
    rows = (f"{code},9,{price[1:]}\n" if price[0] == "S" else f"{code},{price},\n" for code, price in shown.items())
    return "sku,price,sale_price\n" + "".join(rows) + f"other{week},1,\n"


def rises(store="A"):
    found = Rise.objects.standing().filter(store__code=store).order_by("item_ref", "day")
    return [(rise.item_ref, rise.day, rise.baseline, str(rise.rise_pct), rise.severity) for rise in found]


def test_import_and_replay_give_the_same_alerts_and_marks(world):
    for week in range(12):
        world.at(7 * week, "05:00").send("A", pos=till(week), shelf=till(week))
    world.send("B", history=history())
    assert rises("A") == rises("B") == EXPECTED
    marks = [sorted(CyclingMark.objects.filter(store__code=s).values_list("item_ref", "since")) for s in "AB"]
    assert marks[0] == marks[1] == [("both", day(42)), ("promoted", day(49))]
    assert not SeriesToJudge.objects.exists()


def test_files_that_come_late_give_the_same_alerts(world):
    world.at(80, "05:00")
    for week in (11, 0, 5, 6, 1, 2, 9, 3, 10, 4, 8, 7):
        world.send("A", pos=till(week), name=f"till_{day(7 * week)}.csv")
    assert rises() == EXPECTED


def test_a_chain_wide_feed_raises_alerts_in_each_of_its_stores(world):
    feed = world.feed("pos", "AB", chain_wide=True)
    for week in range(7):
        world.at(7 * week, "05:00").send_on(feed, till(week))
    assert (rises("A"), rises("B"), rises("C")) == ([EXPECTED[1]], [EXPECTED[1]], [])


@pytest.mark.parametrize("batch_first", [True, False])
def test_an_imported_past_is_the_baseline_of_the_first_capture_and_a_batch_explains_the_rise(world, batch_first):
    world.send(catalogue="item_ref,alias,description\nX,5012345678900,Tea\n")
    world.at(42, "05:00").send(history=history({"X": "3 3 3 3 3 3", "Y": "3 3 3 3 3 3"}))
    files = [{"batch": batch("X=3>3.80 Y=3>3.10", effective=day(42))}, {"pos": prices("5012345678900=3.80 Y=3.80")}]
    for each in files if batch_first else reversed(files):
        world.send(**each)
    assert [(r.item_ref, r.description, r.batch and r.batch.reference) for r in Rise.objects.order_by("item_ref")] == [
        ("X", "Tea", "B1"),
        ("Y", "", None),
    ]


def test_a_promotion_on_file_is_no_regular_price(world):
    world.send("A", promotions=f"item_ref,scope,price,starts_on,ends_on\nX,in_store,2,{day(0)},{day(34)}\n")
    for week in range(6):
        world.at(7 * week, "05:00").send("A", pos=prices(f"X={2 if week < 5 else 3} other{week}=1"))
        world.send("B", pos=prices(f"X={2 if week < 5 else 3} other{week}=1"))
    assert (rises("A"), len(rises("B"))) == ([], 1)


def test_importing_again_adds_nothing_and_keeps_acknowledgements(world):
    world.at(80, "05:00").send(history=history())
    assert acknowledge(world.person(), Rise.objects.filter(item_ref="plain"), "Seen.") == 2
    world.at(81, "05:00").send(history=history())
    assert (rises(), PastPrice.objects.count(), Rise.objects.unacknowledged().count()) == (EXPECTED, 36, 1)


def test_new_thresholds_judge_all_history_again_and_delete_no_alert(world):
    world.at(80, "05:00").send(history=history())
    set_for_rises({"rise_pct": 20}, world.head_office)
    runner.run_pending()
    assert (rises(), Rise.objects.count()) == ([EXPECTED[1]], 3)
    set_for_rises({}, world.head_office)
    runner.run_pending()
    assert (rises(), Rise.objects.count()) == (EXPECTED, 3)


def test_purchase_lines_by_name_are_charted_by_unit_and_their_faults_reported(world):
    lines = [f"<b>Grapes</b>,{day(7 * n)},{4.98 if n < 6 else 6.98},2,lb,9.99\n" for n in range(7)]
    lines += [
        f"<b>Grapes</b>,{day(50)},{paid},{count},each,9.99\n"
        for paid, count in (("6.42", 1), ("-6.42", 1), ("6.42", ""))
    ]
    upload = world.at(60, "05:00").send(history="name,date,paid,quantity,unit,unit price\n" + "".join(lines))
    assert [problem.line for problem in upload.files.get().problems.all()] == [10, 11]
    assert rises() == [("<b>Grapes</b>", day(42), 2_490_000, "40.16", "high")]
    client = Client()
    client.force_login(world.head_office)
    page = client.get("/stores/A/item/", {"code": "<b>Grapes</b>"})
    assert [(chart.unit, len(chart.past), len(chart.rises)) for chart in page.context["charts"]] == [
        ("lb", 7, 1),
        ("each", 1, 0),
    ]
    assert b"<b>Grapes" not in page.content + client.get("/rises/").content
    [alert] = client.get("/api/v1/rises/?state=new&cause=unexplained").json()["results"]
    assert (alert["baseline"], alert["price"], alert["rise_pct"], alert["unit"]) == ("2.49", "3.49", 40.16, "lb")


def test_an_items_chart_marks_its_batches_and_promotions(world):
    world.show(everywhere="X=2")
    world.send(promotions=f"item_ref,scope,price,starts_on,ends_on\nX,digital,1.50,{day(4)},{day(5)}\n")
    world.at(2, "05:00").send(batch=batch("X=2>3", effective=day(2)))
    world.show(everywhere="X=3", shelf="X=2")
    client = Client()
    client.force_login(world.at(8, "05:00").head_office)
    [chart] = client.get("/stores/A/item/?code=X").context["charts"]
    assert [(surface, len(strokes)) for surface, strokes in chart.lines] == [("shelf", 1), ("pos", 3), ("digital", 3)]
    assert [(mark.x, mark.title) for mark in chart.batches] == [("22.40%", "Batch B1, 2026-03-09: to 3.00")]
    assert [(band.x, band.width) for band in chart.promotions] == [("47.40%", "25.00%")]


@pytest.mark.parametrize(("price", "unacknowledged"), [("2.50", 0), ("2.45", 0), ("2.90", 1)])
def test_an_acknowledgement_follows_its_rise_to_an_earlier_day_but_not_to_a_higher_price(world, price, unacknowledged):
    world.at(80, "05:00").send(history=history({"X": "2 2 2 2 2 2 2.50"}))
    acknowledge(world.person(), Rise.objects.all(), "Seen.")
    world.send(history=f"sku,date,price,on_promotion\nX,{day(41)},{price},0\n")
    rise = Rise.objects.standing().get()
    assert (rise.day, Rise.objects.unacknowledged().count()) == (day(41), unacknowledged)
    assert (rise.note, bool(rise.acknowledged_by)) == (("", False) if unacknowledged else ("Seen.", True))


def test_a_rise_from_captures_takes_its_name_from_the_file_and_never_another_stores(world):
    feed = world.feed("pos", "AB")
    for week in range(7):
        price = 3 if week < 6 else 4
        rows = (f"{s},X,Green  tea,{price}\n{s},Y,Own of {s},{price}\n{s},other{week},,1\n" for s in "AB")
        world.at(7 * week, "05:00").send_on(feed, "store,sku,description,price\n" + "".join(rows))
    client = Client()
    client.force_login(world.person())
    assert [rise["item_ref"] for rise in client.get("/api/v1/rises/?q=green tea").json()["results"]] == ["X"]
    assert b"Own of B" not in client.get("/rises/").content
