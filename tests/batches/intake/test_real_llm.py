"""Opt in with `-m real_llm`, and the PRICEDESK_MODEL_* settings of a server of your own."""

import json

import pytest

from tests.running import run


@pytest.mark.real_llm
@pytest.mark.parametrize("layout", ["record", "report", "email"])
def test_a_real_model_clears_no_faulty_item(layout, tmp_path):
    done = run(
        "evaluate",
        "--reader",
        "model",
        "--layout",
        layout,
        "--records",
        "3",
        "--format",
        "json",
        PRICEDESK_HOME=tmp_path,
    )
    assert done.stdout, done.stderr
    grades = json.loads(done.stdout)["grades"]
    print(layout, grades["scores"], *grades["refusals"], sep="\n")
    # Whatever it said, the model itself must have said it.
    assert all("The model's reply" in refusal or "no items" in refusal for refusal in grades["refusals"])
    assert (grades["falsely_cleared"], grades["falsely_cleared_batches"]) == (0, 0)
