from importlib import import_module

import pytest

from batches.lib import clock
from rulebooks.definition import PIR_1, Rules
from rulebooks.forms import RulebookForm
from rulebooks.models import Frozen, RulebookVersion
from rulebooks.services import DraftChanged, differences, publish


def form(**changes):
    return RulebookForm(RulebookForm().initial | changes)


def test_the_migration_ships_the_rules_that_reconcile_uses():
    assert Rules.from_json(import_module("rulebooks.migrations.0002_publish_pir_1").PIR_1) == PIR_1


def test_a_draft_judges_nothing_until_it_is_published(world):
    draft = form(hours_to_fix=4).save()
    assert str(RulebookVersion.objects.current()) == "PIR-1 version 1"
    assert differences(PIR_1, draft.rules) == [("Time allowed for a fix", "24 h", "4 h")]
    publish(draft, world.head_office, clock.now())
    assert str(RulebookVersion.objects.current()) == "PIR-1 version 2"


@pytest.mark.parametrize(
    "change",
    [
        lambda version: version.save(),
        lambda version: version.delete(),
        lambda version: RulebookVersion.objects.update(note="edited"),
        lambda version: publish(version, None, clock.now()),
    ],
)
def test_a_published_version_is_frozen(world, change):
    with pytest.raises(Frozen):
        change(RulebookVersion.objects.current())


@pytest.mark.parametrize(
    "change",
    [
        {"tolerance_minor": 0},
        {"hours_to_fix": 0},
        {"in_store_scope": []},
        {"decision_statuses": ["aligned"]},
        {"rulebook_id": "a b"},
    ],
)
def test_a_bad_setting_is_named(world, change):
    assert list(form(**change).errors) == list(change)


def test_only_what_was_reviewed_is_published(world):
    reviewed = form(hours_to_fix=4).save()
    RulebookVersion.objects.filter(pk=reviewed.pk).update(definition=PIR_1.to_json())
    with pytest.raises(DraftChanged):
        publish(reviewed, world.head_office, clock.now())
