import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from batches.models.jobs import any_worker_alive
from tests.running import database_url, serving, wait_for

PASSWORD = "a long test password"

expect.set_options(timeout=30_000)


@pytest.fixture
def page(monkeypatch, tmp_path):
    """A Chromium page whose console must stay clean. Its camera shows camera.y4m."""
    # Playwright runs an event loop in this thread, which Django would take for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    names = (os.environ.get("PRICEDESK_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    complaints = []
    with sync_playwright() as playwright:
        camera = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
        camera.append(f"--use-file-for-fake-video-capture={tmp_path / 'camera.y4m'}")
        browser = playwright.chromium.launch(
            args=camera, executable_path=next(filter(None, map(shutil.which, names)), None)
        )
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.on("console", lambda message: message.type in ("error", "warning") and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or complaints.append(r.url))
        yield page
        browser.close()
    assert [each for each in complaints if "ERR_INTERNET_DISCONNECTED" not in each and "ERR_FAILED" not in each] == []


@pytest.fixture
def sign_in(live_world, page, tmp_path):
    """Serves the test database with a real worker. Call it with a user and the path to open."""
    with serving(tmp_path, DATABASE_URL=database_url()) as (address, _, _):
        wait_for(any_worker_alive)

        def open_as(user, path="/"):
            user.set_password(PASSWORD)
            user.save()
            page.goto(address + path)
            page.get_by_label("Username").fill(user.username)
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            return address

        yield open_as
        page.goto("about:blank")
