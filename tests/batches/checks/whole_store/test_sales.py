import pytest

from batches.checks.observations import observe
from batches.models import Finding, Overcharge
from batches.selectors.rows import finding_rows
from batches.worker import runner
from tests.world import day, prices


def sell(world, *lines, header="item_ref,date,paid,quantity"):
    """Each line is "CODE DAY[THH:MM] PAID QUANTITY …", with the day's number."""
    rows = []
    for code, when, *rest in map(str.split, lines):
        number, _, hour = when.partition("T")
        rows.append(",".join([code, f"{day(int(number))} {hour}".strip(), *rest]))
    return world.send(history="\n".join([header, *rows]))


def owed():
    return list(Overcharge.objects.paid().order_by("pk").values_list("excess_minor", flat=True))


def row(world, code="X"):
    return finding_rows([world.finding(code)], list(world.stores.values()))[0]


@pytest.fixture
def shop(world):
    world.show("A", "X=1.20 Y=2.20")
    return world.at(0, "20:00")


def test_sales_above_the_tag_make_one_finding_with_its_cost(shop, office):
    sell(shop, *["X 0T10:00 3.60 2"] * 20, "Y 0T10:00 2.20 1", "Y 0T11:00 1.10 1")
    [found] = office("findings/")["results"]
    assert (found["item_ref"], found["overcharged_total_minor"], found["estimated_daily_cost_minor"]) == (
        "X",
        2400,
        2400,
    )
    assert ("charged_above_tag" in found["flags"], shop.status().readiness) == (True, "not_ready")
    refunds = office(f"findings/{found['id']}/refunds/")["results"]
    assert [(each["line"], each["overcharged_minor"]) for each in refunds] == [(line, 120) for line in range(2, 22)]


@pytest.mark.parametrize(
    ("tag", "line", "expected"),
    [
        ("1.99,kg,,", "0.89 0.445 kg", []),
        ("1.99,kg,,", "0.90 0.45 kg", []),
        ("1.99,kg,,", "1.11 0.445 kg", [22]),
        ("1.99,100 g,,", "8.86 0.445 kg", []),
        ("1.99,100 g,,", "9.95 445 g", [109]),
        ("1.99,100 g,,", "8.86 0.445", []),
        ("1.99,kg,,", "3.47 1", []),
        ("3.00,,2 for 5,", "8.00 3", []),
        ("3.00,,2 for 5,", "9.00 3", [100]),
        ("2/5.00,,,", "2.99 1", []),
        ("1.29,,,0.25", "3.08 2", []),
        ("1.29,,,0.25", "3.28 2", [20]),
        ("1.995,,,", "5.99 3", []),
    ],
)
def test_weights_deals_deposits_and_rounding(world, tag, line, expected):
    world.send(shelf=f"sku,price,unit,deal,deposit\nX,{tag}\n")
    world.at(0, "20:00")
    sell(world, f"X 0T10:00 {line}", header="item_ref,date,paid,quantity" + ",unit" * line[-1].isalpha())
    assert owed() == expected


def test_a_discount_on_a_line_of_its_own_is_no_fault(shop):
    lines = ("X 0T10:00 1.80 1 r1", "X 0T10:00 -0.60 1 r1", "X 0T10:00 1.80 1 r2")
    sell(shop, *lines, header="item_ref,date,paid,quantity,receipt")
    assert list(Overcharge.objects.values_list("receipt", "excess_minor")) == [("r2", 60)]


def test_the_tag_of_its_time_counts_and_for_a_day_alone_the_higher(world):
    world.show("A", "X=1.20")
    world.at(0, "12:00").show("A", "X=1.80")
    world.at(1, "05:00")
    sell(world, "X -1T10:00 9.00 1", "X 0T10:00 1.80 1", "X 0T13:00 1.80 1", "X 0 1.80 1", "X 0 1.90 1")
    assert owed() == [60, 10]


def test_a_look_outranks_the_export(shop):
    observe(shop.head_office, shop.stores["A"], "X", "1.00")
    sell(shop.at(0, "21:00"), "X 0T19:00 1.20 1", "X 0T20:30 1.20 1")
    assert owed() == [20]


def test_it_ends_only_with_a_claim_and_a_right_sale_and_a_wrong_one_reopens_it(
    shop, django_capture_on_commit_callbacks
):
    sell(shop, "X 0T10:00 1.80 1")
    shop.act("resolve")
    shop.at(1, "05:00").show("A", "X=1.20 Y=2.20")
    assert shop.finding().state == "resolved"
    sell(shop.at(1, "20:00"), "X 1T10:00 1.80 1")
    sell(shop, "X 1T11:00 1.20 1")
    assert (shop.finding().state, row(shop).overcharged) == ("open", (2, 120))
    with django_capture_on_commit_callbacks(execute=True):
        shop.act("resolve")
    runner.run_pending()
    shop.at(2, "05:00").show("A", "X=1.20 Y=2.20")
    assert (Finding.objects.get().state, row(shop).overcharged, shop.status().readiness) == (
        "verified",
        (2, 120),
        "ready",
    )


def test_sales_join_the_finding_that_the_files_made_and_its_fix_ends_both(world):
    world.show("A", "X=1.20", pos="X=1.80")
    sell(world.at(0, "20:00"), "X 0T10:00 1.80 1")
    world.act("retry")
    world.at(1, "05:00").show("A", "X=1.20")
    assert (Finding.objects.get().state, row(world).overcharged) == ("verified", (1, 60))


def test_overlapping_files_count_a_sale_once_and_withdrawal_takes_it_back(shop):
    first = sell(shop, "X 0T10:00 1.80 1")
    second = sell(shop, "X 0T10:00 1.80 1", "X 0T10:00 1.80 1")
    assert owed() == [60, 60]
    shop.withdraw(first)
    assert (owed(), row(shop).overcharged) == ([60, 60], (2, 120))
    shop.withdraw(second)
    assert (owed(), shop.queue(), shop.status().readiness) == ([], [], "ready")


def test_a_late_or_a_withdrawn_file_of_tags_has_the_sales_judged_again(shop):
    sell(shop, "X 0T10:00 1.80 1")
    late = shop.send(shelf=prices("X=1.80 Y=2.20"), name=f"tags_{day(0)}_0900.csv")
    assert owed() == []
    shop.withdraw(late)
    assert (owed(), row(shop).overcharged) == ([60], (1, 60))


WITH_RECEIPTS = "item_ref,date,paid,quantity,receipt"


def test_a_discount_in_a_later_file_is_taken_off_until_that_is_withdrawn(shop):
    sell(shop, "X 0T10:00 1.80 1 r1", "X 0T10:05 1.80 1 r2", header=WITH_RECEIPTS)
    later = sell(shop, "X 0T10:00 -0.60 1 r1", "X 0T10:05 -0.20 1 r2", "Y 0T11:00 2.20 1 r3", header=WITH_RECEIPTS)
    assert owed() == [40]
    again = sell(shop, "X 0T10:05 -0.20 1 r2", "Y 0T12:00 2.20 1 r4", header=WITH_RECEIPTS)
    assert owed() == [40]
    shop.withdraw(later)
    shop.withdraw(again)
    assert owed() == [60, 60]


def test_a_receipt_is_one_sale_with_its_time_or_without(shop):
    sell(shop, "X 0T10:00 1.80 1 r1", header=WITH_RECEIPTS)
    sell(shop, "X 0 1.80 1 r1", header=WITH_RECEIPTS)
    assert owed() == [60]


def test_the_rate_of_sale_adds_up_a_days_files_and_counts_only_days_with_lines(shop):
    sell(shop, "X 0T10:00 1.80 1")
    second = sell(shop, "X 0T11:00 3.60 2")
    assert row(shop).daily_cost_minor == 180
    sell(shop, "X 0T09:00 1.80 1", "X 0T10:00 1.80 1", "Y -9 2.20 1")
    assert row(shop).daily_cost_minor == 4 * 60 // 2
    shop.withdraw(second)
    assert row(shop).daily_cost_minor == 2 * 60 // 2
