"""The demo, through the real pipeline, and every main page on it."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.migrated import migrated_home
from tests.running import serving, wait_for

PAGES = (
    "/estate/", "/queue/", "/stores/101/", "/stores/101/walk/", "/stores/101/item/?code=004182", "/incidents/1/",
    "/findings/50/", "/stores/101/coverage/", "/batches/", "/batches/9/", "/checks/90/", "/uploads/", "/uploads/100/",
    "/uploads/new/?kind=tables", "/feeds/", "/feeds/tills/", "/add-feed/", "/rulebooks/", "/rulebooks/new/",
    "/account/", "/rises/", "/feed-health/", "/feeds/tills/health/", "/captures/200/", "/thresholds/", "/readers/",
    "/unread/", "/uploads/100/withdraw/", "/estate/stores-from-files/", "/scorecard/", "/audits/1/", "/audits/2/",
    "/stores/101/audits/", "/stores/101/evidence/?code=004182", "/connections/", "/digest/", "/search/?item=milk",
)  # fmt: skip


def test_the_demo_shows_everything_and_its_pages_are_accessible(page, tmp_path):
    real_home = tmp_path / "home"
    migrated_home(real_home / "demo")
    with serving(tmp_path, "demo", PRICEDESK_HOME=real_home, DATABASE_URL="must-not-be-used") as (address, _, log):
        page.goto(address)
        page.get_by_label("Username").fill("headoffice")
        page.get_by_label("Password").fill(wait_for(lambda: re.search(r"Password: (\S+)", log.read_text()))[1])
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("link", name=re.compile("The till missed batch .* in 3 stores"))).to_be_visible()
        expect(page.get_by_text("The shelf tag file is late")).to_be_visible()
        expect(page.get_by_role("heading", name="Time to a verified fix")).to_be_visible()
        ready = page.get_by_role("row").filter(has_text="Station Square")
        expect(ready.locator(".standing")).to_have_text(re.compile(r"Ready\s*146 of 149 items compared"))
        ready.get_by_role("link", name="Station Square").click()
        expect(page.get_by_text("No batch announced the change")).to_be_visible()
        page.goto(address + "/stores/101/")
        for text in ("No batch", "the till's file gives it no price", "The shelf tag is 0.25 above the till"):
            expect(page.locator("[data-row]").filter(has_text=text).first).to_be_visible()
        page.goto(address + "/stores/102/")
        for text in (
            "1.99/100 g on the shelf tag",
            "no deal on the till",
            "members' price on the till",
            "makes it 4.80/l",
        ):
            expect(page.locator("[data-row]").filter(has_text=text)).to_be_visible()

        faults = []
        # The markup is the same on a phone, so there only the rules that look at colours and layout can differ.
        of_the_look = {
            "runOnly": [
                "color-contrast",
                "link-in-text-block",
                "scrollable-region-focusable",
                "link-name",
                "button-name",
            ]
        }
        for width, scheme, rules in ((1280, "light", {}), (375, "dark", of_the_look)):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            for path in PAGES:
                assert page.goto(address + path).status == 200
                violations = Axe().run(page, options={"resultTypes": ["violations"]} | rules).response["violations"]
                faults += [(path, width, v["id"]) for v in violations if v["impact"] in ("serious", "critical")]
                if page.evaluate("document.documentElement.scrollWidth") > width:
                    faults.append((path, width, "scrolls sideways"))
        assert faults == []

        page.goto(address + "/api/v1/docs/")
        expect(page.get_by_text("/api/v1/batches/{id}/exceptions/")).to_be_visible()
        page.goto("about:blank")
    assert [path.name for path in real_home.iterdir()] == ["demo"]
