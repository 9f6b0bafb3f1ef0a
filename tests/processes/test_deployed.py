"""The documented production settings, and a fuzzer that reads our own schema."""

import subprocess
import sys
from pathlib import Path

import httpx

from batches.models import Access
from pricedesk.accounts.models import ApiToken
from tests.running import EFFORT, database_url, run, serving
from tests.world import RECORD

PRODUCTION = {"PRICEDESK_HTTPS": "true", "PRICEDESK_ALLOWED_HOSTS": "other.example.org, desk.example.org"}


def test_check_deploy_is_clean(tmp_path):
    done = run("check", "--deploy", "--fail-level=WARNING", PRICEDESK_HOME=tmp_path, **PRODUCTION)
    assert (done.returncode, done.stderr) == (0, "")
    assert "no issues (0 silenced)" in done.stdout


def test_a_bad_setting_is_refused_by_its_name(tmp_path):
    (tmp_path / "file").touch()
    mistakes = {"API_RATE": "100", "HTTPS": "ture", "TASK_SECONDS": "15m", "STORAGE": "s3", "EMAIL_URL": "localhost"}
    mistakes |= {"INBOX_SETTLE_SECONDS": "5m", "LOG_LEVEL": "loud", "PROXY_ADDRESS": "10.0.0.0/99"}
    mistakes |= {"OUTBOUND_ALLOW": "10.0.0.300", "OIDC_GROUPS": '{"staff": "desk"}'}
    named = {f"PRICEDESK_{name}": value for name, value in (mistakes | {"HOME": tmp_path / "file"}).items()}
    for name, value in (named | {"DATABASE_URL": "nonsense"}).items():
        done = run("migrate", **{"PRICEDESK_HOME": tmp_path, name: value})
        assert (done.returncode, done.stderr.count("\n"), done.stderr.split()[0]) == (2, 1, name)
    assert run("check", PRICEDESK_LOG_LEVEL="info", PRICEDESK_INBOX_SETTLE_SECONDS="").returncode == 0


def test_behind_two_proxies(live_world, tmp_path):
    proxies = {"PRICEDESK_PROXY_ADDRESS": "127.0.0.0/8, 10.0.0.0/24"}

    def through_proxy(sender):
        return {"Host": "desk.example.org", "X-Forwarded-Proto": "https", "X-Forwarded-For": f"{sender}, 10.0.0.7"}

    def guess(sender):
        token = "a" * 32
        headers = through_proxy(sender) | {"Cookie": f"csrftoken={token}", "Origin": "https://desk.example.org"}
        form = {"username": "headoffice", "password": "guess", "csrfmiddlewaretoken": token}
        return client.post("/sign-in/", headers=headers, data=form).status_code

    with (
        serving(tmp_path, DATABASE_URL=database_url(), **PRODUCTION, **proxies) as (address, _, _),
        httpx.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        assert client.get("/health/", headers={"Host": "10.0.0.9:8000"}).status_code == 200
        plain = client.get("/sign-in/", headers={"Host": "desk.example.org"})
        assert plain.headers["location"] == "https://desk.example.org/sign-in/"
        page = client.get("/sign-in/", headers=through_proxy("192.0.2.1"))
        assert "Secure" in page.headers["set-cookie"]
        assert "max-age" in page.headers["strict-transport-security"]
        assert [guess(sender) for sender in ["192.0.2.1"] * 5 + ["192.0.2.2"]] == [200] * 4 + [429, 200]


def test_schemathesis_finds_no_server_error(live_world, tmp_path):
    live_world.send(record=RECORD)
    live_world.feed("pos", "A")
    live_world.person(Access.DESK)
    _, token = ApiToken.objects.create(user=live_world.head_office, name="fuzz")
    with serving(tmp_path, DATABASE_URL=database_url()) as (address, _, _):
        command = [str(Path(sys.executable).with_name("schemathesis")), "run", f"{address}/api/v1/schema/"]
        options = f"--checks not_a_server_error --phases fuzzing --max-examples {5 * EFFORT} --seed 1 --no-color"
        # These would call whatever address it makes up.
        options += " --exclude-path-regex ^/api/v1/(webhooks|chat-channels|feeds)/(\\{\\w+\\}/)?$"
        proof = ["--header", f"Authorization: Bearer {token}", "--suppress-health-check", "all"]
        done = subprocess.run(
            [*command, *options.split(), *proof], capture_output=True, text=True, cwd=tmp_path, check=False
        )
    assert done.returncode == 0, done.stdout[-6000:]
    assert "Tested: " in done.stdout
