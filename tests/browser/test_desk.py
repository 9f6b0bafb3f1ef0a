import re

from playwright.sync_api import expect

from batches.models import Finding, Observation, Store
from tests.running import wait_for
from tests.world import RECORD, batch


def all_at(price):
    return " ".join(f"I{n}={price}" for n in range(60))


def upload_record(page, text):
    page.get_by_role("link", name="Uploads").click()
    page.get_by_role("link", name="Upload files").first.click()
    page.get_by_role("link", name="Batch record").click()
    page.get_by_role("link", name="Batch record").click()
    page.get_by_label("Batch record").set_input_files(
        {"name": "record.txt", "mimeType": "text/plain", "buffer": text.encode()}
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Needs a price decision")).to_be_visible()
    page.get_by_role("link", name="Queue").first.click()


def test_a_record_gives_exceptions_and_claims_are_verified_or_reopened(live_world, sign_in, page):
    sign_in(live_world.person())
    upload_record(page, RECORD)
    expect(page.locator("[data-row] [data-open]")).to_have_text(
        ["Rye crackers 200g", "Loose apples, per 500g", "Ground coffee 250g", "Dish soap 450ml"]
    )
    expect(page.locator("[data-row]").first.locator(".fault")).to_contain_text("1.49")

    # A cancelled dialog leaves nothing selected for the next key to act on.
    for key in ("j", "j", "e", "Escape"):
        page.keyboard.press(key)
    expect(page.locator("[name=finding]:checked")).to_have_count(0)

    # By keyboard alone: resolve the first row, then go on from it to the third.
    for keys, note in (("ke", "Tag reprinted."), ("jjr", "Asked for a re-run.")):
        for key in keys:
            page.keyboard.press(key)
        page.keyboard.type(note)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    coffee = page.url
    expect(page.locator("#history li").last).to_contain_text("Retry requested by desk-a")
    expect(page.locator("#history li").last).to_contain_text("Asked for a re-run.")

    upload_record(page, RECORD.replace("till price 6.02", "till price 6.20"))
    expect(page.get_by_role("row").filter(has_text="Rye crackers")).to_contain_text("Reopened")
    page.goto(coffee)
    expect(page.locator("#history li b")).to_have_text(["Opened", "Retry requested", "Verified"])


def test_two_files_with_no_batch_give_a_finding_and_its_fix_is_verified(live_world, sign_in, page):
    def upload(**milk):
        page.get_by_role("link", name="Upload files").click()
        for role, price in milk.items():
            bag = "C,0.10,Bag\n" if role == "pos" else ""
            text = f"item_ref,price,description\nM,{price},<b>Milk</b>\nB,2.00,Bread\n{bag}"
            file = {"name": f"{role}.csv", "mimeType": "text/csv", "buffer": text.encode()}
            page.locator(f"input[name={role}]").set_input_files(file)
        page.get_by_role("button", name="Upload").click()
        return page.locator("#live .incidents")

    Store.objects.update(surfaces=("shelf", "pos"))
    sign_in(live_world.person())
    store = upload(shelf="0.99", pos="1.49")
    expect(store).to_contain_text("1 open exception")
    store.get_by_role("link", name="Alder").click()
    expect(page.locator("[data-row] [data-open]")).to_have_text(["<b>Milk</b>"])
    page.locator("[data-open]").click()
    expect(page.get_by_text("+0.50, an overcharge")).to_be_visible()
    finding = page.url
    page.get_by_label("Why, or a comment").fill("Till corrected.")
    page.get_by_role("button", name="Resolve").click()

    page.get_by_role("link", name="Alder").first.click()
    expect(upload(pos="0.99")).to_contain_text(re.compile(r"2 of 3 items compared\s+✓ Ready"))
    page.goto(finding)
    expect(page.locator("#history li b")).to_have_text(["Opened", "Marked resolved", "Verified"])


def test_one_action_for_a_whole_incident(live_world, sign_in, page):
    live_world.send("AB", batch=batch(all_at("1>2"), effective=live_world.today))
    for store in "AB":
        live_world.show(store, all_at(2), pos=all_at(1))
    sign_in(live_world.head_office)
    page.get_by_role("link", name="The till missed batch B1 in 2 stores").click()
    expect(page.get_by_text("1–50 of 120")).to_be_visible()
    page.get_by_role("button", name="Retry requested for all 120").click()
    page.get_by_label("Why").fill("The till vendor is re-running it.")
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.get_by_text("Recorded a retry request on 120 findings.")).to_be_visible()
    assert Finding.objects.filter(state="retry_requested").count() == 120


def test_a_shelf_walk_on_a_phone(live_world, sign_in, page):
    live_world.send("", catalogue="item_ref,alias,aisle\nX,036000291452,10\nY,,2\n")
    live_world.send(batch=batch("X=1>2 Y=1>2", effective=live_world.today))
    live_world.show(everywhere="X=2 Y=2", confirmed=False)
    page.set_viewport_size({"width": 375, "height": 667})
    sign_in(live_world.person(), "/stores/A/walk/")
    expect(page.locator(".aisle")).to_have_text(["Aisle 2", "Aisle 10"])
    expect(page.get_by_text("2.00 sent to printer")).to_have_count(2)

    page.get_by_role("button", name="Enter the tag of Y").click()
    page.keyboard.type("2,00\n")
    expect(page.get_by_text("Tag is right")).to_be_visible()
    page.keyboard.type("0036000291452\n1.00\n")  # As a scanner would, then the price.
    expect(page.get_by_text("Tag is wrong")).to_be_visible()
    expect(page.get_by_text("1.00 seen on shelf")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert (live_world.queue(), Observation.objects.count()) == (["X not_propagated shelf open"], 2)


def test_a_dry_run_then_publish_then_recheck(live_world, sign_in, page):
    live_world.send(batch=batch("X=1>1.995 Y=1>2", effective=live_world.today))
    live_world.show(everywhere="X=1.99 Y=2")
    address = sign_in(live_world.head_office, "/rulebooks/")
    page.get_by_role("link", name="Draft a new version").click()
    page.get_by_label("Rounding mode").select_option("down")
    page.get_by_role("button", name="Save and dry-run").click()
    expect(page.get_by_text("From half up to down")).to_be_visible()
    expect(page.locator("#dry-run")).to_contain_text("1 of 2 items would change status")
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("PIR-1 version 2")

    page.goto(f"{address}/checks/{live_world.check().pk}/")
    expect(page.get_by_text("Needs a price decision")).to_be_visible()
    page.get_by_role("button", name="Re-check under PIR-1 version 2").click()
    expect(page.locator(".page-head")).to_contain_text("✓ Clear")


def test_a_foreign_file_is_mapped_once_and_the_next_needs_no_help(live_world, sign_in, page):
    def export(*rows):
        text = "Kassenexport\nArtikelnr;Bezeichnung;Betrag A;Betrag B\n" + "\n".join(rows)
        return {"name": "kasse.csv", "mimeType": "text/csv", "buffer": text.encode("cp1252")}

    live_world.send(batch=batch("0017=1>1.995 0018=2>2.40", effective=live_world.today))
    live_world.feed("pos", "A")
    sign_in(live_world.head_office, "/feeds/pos/")
    page.get_by_label("A recent file").set_input_files(
        export("0017;Käse am Stück;0,80;1,00", "18;Müsli mit Nuss;1,10;2,40")
    )
    page.get_by_role("button", name="Map its columns").click()
    expect(page.locator("#matches")).to_contain_text("1 of 2 codes match the catalogue")
    expect(page.locator("#matches")).to_contain_text("1 more differ only in leading zeros, such as 18 for 0018")

    page.get_by_label("Price", exact=True).select_option(label="Betrag B")
    expect(page.locator("#as-read tbody tr").last).to_have_text("182.40Müsli mit Nuss")
    page.get_by_label("Codes are").select_option("gtin")
    expect(page.locator("#matches")).to_contain_text("2 of 2 codes match")
    page.get_by_role("button", name="Save as this feed's profile").click()

    page.get_by_role("link", name="Upload a file").click()
    page.get_by_label("File", exact=True).set_input_files(export("17;Käse am Stück;0,800;1,995"))
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("The till prices for 1 store were stored.")).to_be_visible()
    page.goto(page.url.partition("/uploads")[0] + "/stores/A/item/?code=0017")
    wait_for(lambda: page.reload() and "1.995" in page.locator("main").inner_text().partition("Verdicts")[0])
