import json

from evaluation.corpus.generator import generate
from tests.batches.readers.freetext.helpers import EXAMPLE
from tests.batches.readers.freetext.server import honest, reply
from tests.migrated import migrated_home
from tests.running import run
from tests.world import RECORD_PATH


def test_reconcile_with_no_model_says_so_in_one_sentence():
    done = run("reconcile", RECORD_PATH, "--reader", "model")
    assert (done.returncode, done.stdout, done.stderr.count("\n"), done.stderr.count(".")) == (2, "", 1, 1)


def test_reconcile_by_model_needs_no_database_and_sends_what_it_shows(llm, tmp_path):
    llm.script = [reply(*EXAMPLE)]
    shown = json.loads(run("reconcile", RECORD_PATH, "--show-prompt", "--format", "json").stdout)
    done = run("reconcile", RECORD_PATH, "--reader", "model", "--format", "json", PRICEDESK_HOME=tmp_path / "home")
    answer = json.loads(done.stdout)
    assert (answer["reader"], answer["route"], answer["model"]["calls"], answer["model"]["input_tokens"]) == (
        "model",
        "decide",
        1,
        1000,
    )
    assert answer["items"][2]["batch_price"] == "6.20"
    assert [each["content"] for each in llm.requests[0]["body"]["messages"]] == [
        shown["instructions"],
        *shown["messages"],
    ]
    assert not (tmp_path / "home").exists()


def test_evaluate_grades_saves_and_compares_like_with_like(llm, tmp_path):
    def evaluate(*arguments, status=0):
        done = run("evaluate", *arguments, "--format", "json", PRICEDESK_HOME=tmp_path)
        assert done.returncode == status, done.stderr + done.stdout
        return json.loads(done.stdout)

    migrated_home(tmp_path)
    plain, floor = evaluate(), evaluate("--reader", "floor")
    assert all(score["right"] == score["out_of"] for score in plain["grades"]["scores"].values())
    assert (floor["grades"]["scores"]["gap"], floor["grades"]["scores"], floor["last_like"]) == (
        None,
        plain["floor"],
        None,
    )

    llm.answer = honest(generate()[0], "report")
    by_llm = evaluate("--reader", "model", "--layout", "report", "--records", "1")
    assert (by_llm["model"], by_llm["floor"], by_llm["last_like"]) == ("test-model", None, None)

    own = tmp_path / "own"
    assert run("evaluate", "--write-corpus", own, PRICEDESK_HOME=tmp_path).returncode == 0
    assert evaluate(own)["last_like"] == plain["id"]
    labels = own / "record-01.json"
    labels.write_text(json.dumps({"items": [json.loads(labels.read_text())["items"][0] | {"batch_price": "0.01"}]}))
    done = run("evaluate", own, "--band", "gap=:1", PRICEDESK_HOME=tmp_path)
    assert done.returncode == 1
    assert (
        "Last like run" in done.stdout,
        "must be at least 100%" in done.stdout,
        "must be at most 1%" in done.stdout,
    ) == (False, True, True)
