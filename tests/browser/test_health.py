from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from tests.batches.feeds.test_captures import renamed, till
from tests.running import wait_for


def test_a_renamed_column_goes_from_its_alert_through_approval_to_a_healthy_capture(live_world, sign_in, page):
    feed = live_world.feed("pos", "A", name="Tills")
    for back in (4, 3, 2, 1):
        live_world.send_on(feed, till(back), taken_at=timezone.now() - timedelta(days=back))
        wait_for(lambda: not feed.uploads.exclude(state="done").exists())
    sign_in(live_world.head_office, "/uploads/new/?kind=feed&feed=pos")
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "till.csv", "mimeType": "text/csv", "buffer": renamed(0).encode()}
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Nothing was stored or checked.")).to_be_visible()
    wait_for(feed.repairs.exists)

    page.get_by_role("link", name="Feed health").click()
    expect(page.get_by_role("row").filter(has_text="Unreadable file")).to_contain_text("No column holds the item code")
    page.get_by_role("link", name="Review the proposed mapping").click()
    expect(page.get_by_role("row").filter(has_text="Price")).to_contain_text("VK")
    expect(page.locator(".tiles")).to_contain_text("40 of 41")
    page.get_by_role("button", name="Approve, and read its files again").click()
    expect(page.get_by_text("The till prices for 1 store were stored.")).to_be_visible()

    page.get_by_role("link", name="Feed health").click()
    expect(page.get_by_role("row").filter(has_text="Unreadable file")).to_have_count(0)
    page.get_by_role("link", name="Tills", exact=True).click()
    expect(page.locator(".captures li")).to_have_count(5)
    expect(page.get_by_role("row").filter(has_text="Repair approved")).to_contain_text("price → VK")
    page.locator(".captures a").last.click()
    expect(page.locator(".page-head .badge")).to_contain_text("Healthy")
    expect(page.get_by_role("row").filter(has_text="key_overlap")).to_contain_text("100%")
