from playwright.sync_api import expect

from batches.models import Store


def test_a_wrong_file_is_withdrawn_and_the_real_finding_comes_back(live_world, sign_in, page):
    def upload(name, **files):
        page.goto(f"{address}/uploads/new/")
        for role, (milk, bread) in files.items():
            text = f"item_ref,price,description\nM,{milk},Milk\nB,{bread},Bread\n"
            file = {"name": f"{name} {role}.csv", "mimeType": "text/csv", "buffer": text.encode()}
            page.locator(f"input[name={role}]").set_input_files(file)
        page.get_by_role("button", name="Upload").click()
        expect(page.locator("#live .incidents")).to_contain_text("1 open exception")

    Store.objects.update(surfaces=("shelf", "pos"))
    address = sign_in(live_world.person())
    upload("ours", shelf=("1.00", "2.00"), pos=("1.30", "2.00"))
    real = live_world.finding("M")
    upload("theirs", pos=("1.00", "2.90"))
    expect(page.locator("#live")).not_to_have_attribute("hx-get", page.url)

    page.get_by_role("link", name="Withdraw…").click()
    expect(page.get_by_text("The newest other file is ours pos.csv")).to_be_visible()
    expect(page.get_by_role("listitem").filter(has_text="Milk")).to_contain_text("Verified")
    expect(page.get_by_role("listitem").filter(has_text="Bread")).to_contain_text("Open")
    page.get_by_label("Why").fill("It was Birch's file.")
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("Withdrawn by desk-a")).to_be_visible()
    expect(page.locator("#live")).not_to_have_attribute("hx-get", page.url)

    page.get_by_role("link", name="Queue").first.click()
    expect(page.locator("[data-row] [data-open]")).to_have_text(["Milk"])
    page.get_by_role("link", name="Milk").click()
    assert f"/findings/{real.pk}/" in page.url
    expect(page.locator("#history li b")).to_have_text(["Opened", "Verified", "Put back"])
    expect(page.locator("#history li").last).to_contain_text("It was Birch's file.")
