import pytest

from batches.domain.wording import WORDING
from batches.intake.captures import SaveOutcome
from batches.models import FeedAlert, FeedEvent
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
    assert WORDING.sentence(**stored).startswith("The shelf tag prices for 1,200 stores ")


def test_a_feeds_ledger_and_alerts_store_codes(world):
    feed = world.feed("pos", "A")
    world.send_on(feed, prices("X=1"))
    upload = world.at(1, "05:00").send_on(feed, "nonsense")
    alert, event = FeedAlert.objects.get(), FeedEvent.objects.first()
    assert alert.coded_message == event.stored_note != upload.error
    assert alert.message == event.note == upload.error


def test_sentences_stored_before_and_a_persons_note_are_shown_as_they_are():
    old, typed = "{till}.csv: The file is empty.", '{"code":"read"}\nA second line.'
    assert FeedAlert(coded_message=old).message == FeedEvent(kind="verdict", stored_note=old).note == old
    assert FeedEvent(kind="accepted", stored_note=typed).note == typed
