"""Run the tutorial's blocks as they are printed. CI also does so with the installed wheel."""

import re
import shlex
import subprocess

import httpx

from tests.running import COMMAND, ROOT, environment, make_first_account, serving, submit

BLOCKS = re.findall(r"(?ms)^```(sh|text)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text())


def resolve_the_coffee(folder):
    with (
        serving(folder, PRICEDESK_HOME=folder / "data") as (address, _, log),
        httpx.Client(base_url=address, follow_redirects=True, trust_env=False, timeout=60) as client,
    ):
        make_first_account(client, log)
        assert "Harbour Street" in client.get("/").text
        path = re.search(r'href="(/findings/\d+/)">COFFEE', client.get("/stores/101/").text)[1]
        finding = re.search(r'name="finding" value="([^"]+)"', client.get(path).text)[1]
        submit(
            client,
            path,
            to="/queue/act/",
            data={"finding": finding, "kind": "resolve", "note": "Till corrected", "next": path},
        )
        assert "Till corrected" in client.get(path).text


def test_the_tutorial_prints_what_it_shows(tmp_path):
    (_, enter), *blocks = BLOCKS
    prelude = f'set -e; pricedesk() {{ {shlex.join(COMMAND)} "$@"; }}\n'
    subprocess.run(["bash", "-ec", enter], cwd=tmp_path, check=True)
    prelude += enter.replace("mkdir", "mkdir -p")
    printed = ""
    for kind, text in blocks:
        if kind == "text":
            assert set(text.splitlines()) <= {line.rstrip() for line in printed.splitlines()}
        elif text == "pricedesk serve\n":
            resolve_the_coffee(tmp_path / "first-night")
        else:
            printed = subprocess.check_output(
                ["bash", "-c", prelude + text], cwd=tmp_path, env=environment(), text=True
            )
    assert re.search(r"101 +ready", printed)
