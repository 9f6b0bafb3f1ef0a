import pytest

from batches.domain.upload_outcomes import sentence
from batches.intake.captures import SaveOutcome
from tests.world import batch, day, prices


def test_codes_and_figures_are_stored_and_sentences_shown(world):
    upload = world.send(pos=prices("X=1"))
    assert upload.outcome == [{"code": "prices_stored", "surface": "pos", "stores": 1}]
    upload.outcome.append("Stored batch {B} for 2 stores.")
    assert upload.outcome_sentences == ["The till prices for 1 store were stored.", "Stored batch {B} for 2 stores."]


def test_a_batch_says_what_became_of_it_in_each_store(world):
    def sent(stores, text):
        return world.send(stores, batch=text).outcome_sentences

    assert sent("A", batch("X=1>2", "{B}")) == ["Stored batch {B} for 1 store."]
    assert sent("ABC", batch("X=1>2", "{B}")) == [
        "Stored batch {B} for 2 stores.",
        "Batch {B} was already stored for 1 store.",
    ]
    assert sent("A", "batch_ref,sku,new price\n{B},X,3\n") == [
        f"Stored revision 2 of batch {{B}} for 1 store. It states no day, so {day(0)} is assumed. "
        "Items that it no longer lists are withdrawn."
    ]


@pytest.mark.parametrize("outcome", SaveOutcome)
def test_whatever_becomes_of_a_capture_has_a_sentence(outcome):
    stored = {"code": f"prices_{outcome.value}", "surface": "shelf", "stores": 1200}
    assert sentence(stored).startswith("The shelf tag prices for 1,200 stores ")
