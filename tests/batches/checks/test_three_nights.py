from datetime import time

from batches.models import Finding, Incident, SavedProfile
from tests.world import batch, day, prices

BARCODES = {"X": "036000291452", "Y": "4006381333931", "P": "96385074"}


def test_three_stores_through_three_nights(world):  # noqa: PLR0915 - one story
    """The label system uses the item's code, the tills a padded barcode, and the one web shop its own id."""
    aliases = [f"{code},{alias}\n" for code, barcode in BARCODES.items() for alias in (barcode, f"web-{code}")]
    world.send("", catalogue="item_ref,alias\n" + "".join(aliases))
    gtin = SavedProfile.objects.create(name="till", settings={"key": "gtin"})
    labels = world.feed("shelf", expected_by=time(6))
    tills = world.feed("pos", expected_by=time(6), file_pattern="till_{store}_*", profile=gtin)
    web = world.feed("digital", expected_by=time(6), chain_wide=True)

    def tags(night, **by_store):
        rows = [f"{s},{pair.replace('=', ',')},{day(night)}\n" for s, text in by_store.items() for pair in text.split()]
        world.send_on(labels, "store,sku,price,stamped_on\n" + "".join(rows), f"labels_{day(night)}_0400.csv")

    def till(store, night, text, hour="0400"):
        padded = " ".join(f"{BARCODES[pair[0]].zfill(14)}{pair[1:]}" for pair in text.split())
        world.send_on(tills, prices(padded), f"till_{store}_{day(night)}_{hour}.csv")

    def online(night, text):
        world.send_on(web, prices(" ".join(f"web-{pair}" for pair in text.split())), f"web_{day(night)}_0400.csv")

    def queues():
        return [world.queue(store) for store in "ABC"]

    # The evening before: the batch and the promotion are on file, and nothing is due.
    world.at(-1, "20:00")
    for store in "ABC":
        till(store, -1, "X=1.00 Y=2.00 P=5.00")
    world.send("ABC", batch=batch("X=1.00>1.20 Y=2.00>2.20"))
    world.send("ABC", promotions=f"item_ref,scope,price,starts_on,ends_on\nP,in_store,4.00,{day(0)},{day(1)}\n")
    assert (world.check("A").state, queues()) == ("not_due", [[], [], []])

    # Night one: B's tag is stale, and C's till file is not in.
    world.at(0, "05:00")
    right = "X=1.20 Y=2.20 P=4.00"
    tags(0, A=right, B="X=1.00 Y=2.20 P=4.00", C=right)
    online(0, "X=1.20 Y=2.20 P=5.00")
    for store in "AB":
        till(store, 0, right)
    assert queues() == [[], ["X not_propagated shelf open"], []]
    assert [world.check(store).route for store in "ABC"] == ["clear", "retry", "unknown"]
    assert [world.status(store).readiness for store in "ABC"] == ["ready", "not_ready", "unknown"]

    world.at(0, "06:01")
    assert world.queue("C") == [f"{code} not_determinable pos open" for code in "PXY"]
    assert str(world.finding("X", "C").incident) == "The till file for 07 Mar is late"

    world.at(0, "06:30")
    till("C", 0, right)
    world.act("resolve", "X", "B")
    assert queues() == [[], ["X not_propagated shelf resolved"], []]

    # Night two: a second batch takes X over. B's tag is still wrong, and the web shop misses the change.
    world.at(1, "05:00")
    first_opened = world.finding("X", "B").opened_at
    world.send("ABC", batch=batch("X=1.20>1.50", "B2", day(1)))
    right = "X=1.50 Y=2.20 P=4.00"
    tags(1, A=right, B="X=1.00 Y=2.20 P=4.00", C=right)
    online(1, "X=1.20 Y=2.20 P=5.00")
    for store in "ABC":
        till(store, 1, right)
    shared = "X not_propagated digital open"
    night_two = [[shared], [shared, "X not_propagated shelf open"], [shared]]
    assert queues() == night_two
    assert Finding.objects.unsettled().count() == 2
    assert (world.finding("X", "B").opened_at, world.history("X", "B")) == (
        first_opened,
        ["opened", "resolve", "reopened"],
    )
    assert (world.check("A").superseded_items, world.check("A").route) == (1, "clear")

    # A file from before the change turns up afterwards, and replaces nothing.
    world.at(1, "09:00")
    till("A", 0, "X=1.20 Y=9.99 P=4.00", hour="2300")
    assert queues() == night_two

    # Night three: everything is put right, the promotion has ended, and A's sale tag is still up.
    world.at(2, "05:00")
    right = "X=1.50 Y=2.20 P=5.00"
    tags(2, A="X=1.50 Y=2.20 P=4.00", B=right, C=right)
    online(2, right)
    for store in "ABC":
        till(store, 2, right)
    assert queues() == [["P not_propagated shelf open"], [], []]
    sale_tag = world.finding("P", "A")
    assert (sale_tag.result.overcharge_minor, sale_tag.batch.reference) == (100, f"PROMO-END-{day(2)}")
    assert "promotion_expired" in sale_tag.result.flags
    assert (world.finding("X", "B").state, Finding.objects.get(store=None).state) == ("verified", "verified")
    assert [world.status(store).readiness for store in "ABC"] == ["not_ready", "ready", "ready"]
    assert not Incident.objects.filter(findings__in=Finding.objects.unsettled())
