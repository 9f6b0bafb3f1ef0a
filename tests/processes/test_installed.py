"""The whole job from an empty folder. CI also runs this against the installed wheel."""

import re
import stat
import subprocess

import httpx

from tests.running import make_first_account, run, serving, submit, wait_for
from tests.world import RECORD_PATH


def test_from_nothing_to_a_queue_and_ctrl_c_stops_everything(tmp_path):
    home = tmp_path / "home"
    with serving(tmp_path, PRICEDESK_HOME=home) as (address, process, log):
        assert address.startswith("http://127.0.0.1:")
        with httpx.Client(base_url=address, follow_redirects=True, trust_env=False, timeout=60) as client:
            make_first_account(client, log)
            store = {"code": "1", "currency": "eur", "time_zone": "UTC", "surfaces": ["shelf", "pos", "digital"]}
            submit(client, "/estate/add-store/", store | {"opens_at": "07:00"})
            submit(client, "/uploads/new/", {}, files={"record": RECORD_PATH.read_bytes()})
            page = wait_for(lambda: "Ground coffee" in (text := client.get("/stores/1/").text) and text)
            assets = re.findall(
                r'"(/static/[^"]+)"', page + client.get("/admin/").text + client.get("/api/v1/docs/").text
            )
            assert len(assets) > 8
            assert {client.get(asset).status_code for asset in assets} == {200}
            assert "URLconf" not in client.get("/nowhere/").text, "DEBUG is off"
        again = run("ingest", "--store", "1", RECORD_PATH, "--wait", cwd=tmp_path, PRICEDESK_HOME=home)
        assert "already stored" in again.stdout

    assert stat.S_IMODE((home / "secret_key").stat().st_mode) == 0o600
    processes = subprocess.run(["ps", "-A", "-o", "args"], capture_output=True, text=True, check=True).stdout
    assert f"--parent {process.pid}\n" not in processes
