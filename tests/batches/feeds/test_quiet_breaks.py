"""Breaks that leave each row looking sound."""

import pytest

from batches.feeds import lateness
from batches.intake import repairs
from batches.models import Capture, FeedAlert, Repair, Store
from batches.worker import runner
from tests.world import batch, day

from .helpers import RANGE, standing, till, verdicts


def of_stores(number, stores="ABC"):
    rows = [line.rstrip(",") for line in till(number).splitlines()[1:]]
    return "store,sku,price\n" + "".join(f"{store},{row}\n" for store in stores for row in rows)


def with_sale(number, header="sale_price,sale_to", sales=("I1",)):
    rows = (f"{code},{price},{f'1.00,{day(9)}' if code in sales else ','}\n" for code, price in RANGE.items())
    return f"sku,price,{header}\n{''.join(rows)}daily,1.{number + 50},,\n"


@pytest.fixture
def shared(world):
    Store.objects.update(surfaces=("pos",))
    feed = world.feed("pos")
    world.send_on(feed, of_stores(0))
    world.at(1, "05:00")
    return feed


@pytest.mark.parametrize(("lost_rows", "verdict"), [(0, "cold_start"), (3, "suspect")])
def test_a_file_cut_short_names_the_stores_with_no_rows(world, shared, lost_rows, verdict):
    lines = of_stores(1, "A").splitlines()
    upload = world.send_on(shared, "\n".join(lines[: len(lines) - lost_rows]) + "\n")
    assert upload.outcome_sentences[0].startswith("The file pos.csv seems cut short: it has no rows for B, C,")
    cut = FeedAlert.objects.standing().filter(kind="cut_short")
    assert (verdicts()[-1], sorted(cut.values_list("store__code", flat=True))) == (verdict, ["B", "C"])
    assert [world.status(store).counts["cut_short"] for store in "ABC"] == [0, 1, 1]
    world.at(1, "05:30").send_on(shared, of_stores(1))
    assert (standing(), world.status("C").counts["cut_short"]) == ([], 0)


def test_a_store_that_is_closed_or_has_had_its_file_is_not_cut_off(world, shared):
    Store.objects.filter(code="C").update(closed_on=str(day(1)))
    world.send("B", pos=till(1))
    world.send_on(shared, of_stores(1, "A"))
    assert standing() == []


@pytest.mark.parametrize(
    ("header", "field", "column"), [("tpr,sale_to", "sale_price", "tpr"), ("sale_price,zz", "sale_to", "zz")]
)
def test_a_renamed_sale_column_is_suspect_and_repaired(world, header, field, column):
    Store.objects.update(surfaces=("pos",))
    feed = world.feed("pos", "A")
    world.at(-1, "05:00").send_on(feed, with_sale(-1))
    world.at(0, "05:00").send(batch=batch("I2=3>3.49"))
    world.send_on(feed, with_sale(0, header, sales=["I2"]))
    assert (verdicts()[-1], world.check().route) == ("suspect", "decide")
    assert f"The {field} column" in Capture.objects.latest("pk").reason
    repair = Repair.objects.get(state="proposed")
    assert repair.proposal["profile"]["columns"][field] == column
    repairs.approve(repair, world.head_office)
    runner.run_pending()
    assert (standing(), world.finding("I2").result.pos_price) == ([], 1_000_000)


@pytest.mark.parametrize(("sales", "verdict"), [(["I1"], "cold_start"), (list(RANGE)[:10], "suspect")])
def test_a_sale_column_may_go_with_the_last_few_sales(world, sales, verdict):
    feed = world.feed("pos", "A")
    world.send_on(feed, with_sale(0, sales=sales))
    world.at(1, "05:00").send_on(feed, of_stores(1, "A"))
    assert verdicts()[-1] == verdict


def test_a_feed_that_has_never_sent_a_file_is_late_only_from_its_hour(world):
    def said(store):
        return [
            reason.text for reason in world.status(store).reasons if "batch" in reason.text and "file of" in reason.text
        ]

    feed = world.feed("batch", "AB", expected_by="06:00")
    world.at(-9, "05:00").send_on(feed, batch("X=1>2"), to="B")
    lateness.start()
    world.at(0, "04:00")
    assert (said("A"), said("B"), standing()) == (
        ["The file of batch is awaited"],
        ["The file of batch is late"],
        ["late"],
    )
    world.at(0, "06:00")
    assert (said("A"), standing()) == (["The file of batch is late"], ["late"] * 2)
