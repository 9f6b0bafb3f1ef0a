import csv
import hashlib
import io
import zipfile
from collections import Counter, defaultdict
from datetime import datetime

import pytest

from batches.feeds import lateness
from batches.models import Access, Store
from tests.snapshots import built_once
from tests.world import batch, day, prices

PERIOD = f"from={day(0)}&to={day(3)}"


@pytest.fixture
@built_once
def days(world):
    """Four days of three items. X is fixed in store A and goes wrong again, and the till's file is late once."""
    Store.objects.filter(code="C").update(currency="USD")
    Store.objects.update(surfaces="shelf pos")
    for store in world.stores.values():
        store.refresh_from_db()
    till, right = world.feed("pos", "A"), "X=1 Y=2 Z=3"
    lateness.start()
    for number, (hour, tills) in enumerate(
        [("05:00", "X=1.10 Y=1.90 Z=3"), ("05:00", right), ("09:00", "X=1.30 Y=2 Z=3")]
    ):
        world.at(number, "05:00").show("A", shelf=right)
        world.at(number, hour).send_on(till, prices(tills))
    world.act("comment")
    for store in "BC":
        world.send(store, shelf="sku,price,cost\nONLY_B,7.77,6.66\n", pos=prices("ONLY_B=7.77"))
    world.at(2, "20:00").send(
        "ABC", history=f"store,sku,date,paid,qty\nB,ONLY_B,{day(2)},8.77,1\nC,ONLY_B,{day(2)},9.77,1\n"
    )
    return world


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_scorecard_follows_from_the_findings_own_export(days, as_user, office):
    client, counts, hours = as_user(days.head_office), defaultdict(Counter), defaultdict(list)
    for row in table(client.get("/queue/export.csv?state=all").getvalue()):
        if row["scored"] == "yes" and str(day(0)) <= row["opened_at"][:10] <= str(day(3)):
            verified = row["state"] == "verified"
            counts[row["store"]].update(
                wrong_prices=1,
                overcharges=row["direction"] == "over",
                undercharges=row["direction"] == "under",
                repeats=row["repeat"] == "yes",
                verified=verified,
                money=int(row["overcharged_total_minor"] or 0),
            )
            if verified:
                took = datetime.fromisoformat(row["closed_at"]) - datetime.fromisoformat(row["opened_at"])
                hours[row["store"]].append(took.total_seconds() / 3600)
    rows = {row["name"]: row for row in office(f"scorecards/?{PERIOD}")["rows"]}
    for code, own in counts.items():
        assert own.pop("money") == sum(round(100 * float(total)) for total in rows[code]["overcharged"].values())
        assert rows[code].items() >= own.items()
    assert counts["A"] == {"wrong_prices": 3, "overcharges": 2, "undercharges": 1, "repeats": 1, "verified": 2}
    assert (rows["A"]["hours_to_fix"], hours["A"]) == (24, [24, 24])
    assert (
        rows["A"].items() >= {"compared": 9, "wrong_per_thousand": 333.33, "files_due": 3, "files_on_time": 2}.items()
    )


def test_regions_add_up_currencies_do_not_and_each_row_leads_to_its_findings(days, office, as_user):
    card = office(f"scorecards/?{PERIOD}&by=region")
    assert {row["name"]: row["wrong_prices"] for row in card["rows"]} == {"North": 4, "South": 1}
    assert card["total"]["overcharged"] == {"EUR": "1.00", "USD": "2.00"}
    assert [each["wrong_prices"] for each in card["trend"]] == [2, 0, 3, 0]
    client = as_user(days.head_office)
    down = client.get(f"/scorecard/?{PERIOD}&by=region").context["findings"]
    assert client.get(f"{down}&region=North").context["total"] == 4
    [south] = table(client.get(f"/scorecard/export.csv?{PERIOD}&region=south").getvalue())
    assert (south["store"], south["overcharged_USD"]) == ("C", "2.00")
    for query in ("from=2026-03-09&to=2026-03-01", "from=soon", "by=aisle", "since=2026-03-01", "region=West"):
        office(f"scorecards/?{query}", status=400)


def test_an_evidence_pack_has_its_store_alone_and_each_price_with_its_source(days, as_user):
    def pack(store, query=""):
        answer = as_user(days.person(Access.VIEWER, store, f"v{store}{len(query)}")).get(
            f"/stores/{store}/evidence.zip?{PERIOD}{query}"
        )
        with zipfile.ZipFile(io.BytesIO(answer.getvalue())) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    whole, one, other = pack("A"), pack("A", "&code=X"), pack("B")
    assert set(whole) == {
        "report.html",
        *(f"{name}.csv" for name in ("prices", "findings", "actions", "audits", "refunds")),
    }
    assert not any(text in b"".join(whole.values()) for text in (b"ONLY_B", b"Birch", b"7.77"))
    assert not any(text in b"".join(other.values()) for text in (b"6.66", b"9.77", b"Alder"))
    tills = [row for row in table(one["prices.csv"]) if row["surface"] == "pos"]
    assert [(row["price"], row["line"]) for row in tills] == [("1.10", "2"), ("1.00", "2"), ("1.30", "2")]
    assert tills[2]["sha256"] == hashlib.sha256(prices("X=1.30 Y=2 Z=3").encode()).hexdigest()
    assert tills[2]["received_at"] == f"{day(2)} 09:00:00+01:00"
    assert [len(table(each["findings.csv"])) for each in (whole, one)] == [3, 2]
    assert (b"Because." in one["actions.csv"], len(table(other["refunds.csv"]))) == (True, 1)


def test_the_largest_overcharge_leads_and_columns_sort(world, as_user):
    world.show("A", "X=1 Y=1 Z=1", pos="X=1.01 Y=3 Z=0.50", digital="X=9 Y=1 Z=1")
    client = as_user(world.person())

    def order(query=""):
        return "".join(row.item_ref for row, _ in client.get(f"/stores/A/?{query}").context["rows"])

    assert [order(), order("sort=gap"), order("sort=-item"), order("sort=nonsense")] == ["YXZ", "XYZ", "ZYX", "YXZ"]
    page = client.get(f"/findings/{world.finding('Y').pk}/").text
    assert "<h2>The tag says 1.00 and the till charges 3.00.</h2>" in page
    assert client.get("/search/?item=Y", follow=True).context["history"].code == "Y"


def test_an_item_that_is_wrong_on_the_web_and_in_the_store_is_one_row_and_counts_once(world, as_user):
    world.send(batch=batch("X=1>2 Y=1>2"))
    world.send_on(world.feed("digital", chain_wide=True), prices("X=1 Y=1"))
    world.show("A", shelf="X=1 Y=2", pos="X=2 Y=2")
    page = as_user(world.person()).get("/stores/A/")
    assert [(row.item_ref, bool(twin)) for row, twin in page.context["rows"]] == [("X", True), ("Y", False)]
    assert (page.context["total"], world.status().counts["exceptions"], len(world.queue())) == (2, 2, 3)
    assert all(text in page.text for text in ("Store: its desk", "Web: head office", 'Queue <span class="count">2<'))
