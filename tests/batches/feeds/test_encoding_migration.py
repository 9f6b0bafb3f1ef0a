"""The migration that saves the encoding which release 0.1.0 found for each feed's files."""

import gzip
from importlib import import_module

import pytest
from django.apps import apps

from batches.intake import repairs
from batches.lib import storage
from batches.models import Feed, Repair, SavedProfile, SourceFile, Upload
from batches.worker import runner
from tests.batches.readers.helpers import workbook, zipped

from .helpers import renamed, till

migration = import_module("batches.migrations.0005_save_feed_encodings")


def sold(name, encoding):
    return f"sku,name,price\nA,{name},1.00\n".encode(encoding)


ASCII, UTF_8 = sold("Ham", "ascii"), sold("Bečka šunka", "utf-8")
CENTRAL, WESTERN = sold("Bečka šunka", "cp1250"), sold("Crème £", "cp1252")


def sent(world, feed, **by_store):
    for store, files in by_store.items():
        for data in files:
            assert world.send_on(feed, data, to=store).state == "done"
    return feed


def migrated():
    migration.save_encodings(apps, None)
    return {feed.code: feed.reading_profile.to_settings() for feed in Feed.objects.all()}


@pytest.mark.parametrize(
    ("by_store", "encoding"),
    [
        ({"A": [CENTRAL]}, "cp1250"),
        ({"A": [sold("£", "cp1252")]}, "cp1252"),
        ({"A": [UTF_8]}, "utf-8"),
        ({"A": [sold("Ham", "utf-16-le")]}, "utf-16-le"),
        ({"A": [gzip.compress(CENTRAL)], "B": [zipped({"a.csv": CENTRAL, "__MACOSX/._a.csv": "x"})]}, "cp1250"),
        ({"A": [CENTRAL, ASCII], "B": [ASCII], "C": [sold("Šunka", "utf-8-sig")]}, "cp1250"),
        ({"A": [CENTRAL], "B": [sold("Café", "cp1252")]}, "cp1250"),
        ({"A": [CENTRAL, UTF_8]}, "utf-8"),
        ({"A": [CENTRAL], "B": [UTF_8]}, None),
        ({"A": [CENTRAL], "B": [WESTERN]}, None),
        ({"A": [ASCII]}, None),
        ({"A": [workbook(["sku", "name", "price"], ["A", "Šunka", 1])]}, None),
        ({}, None),
    ],
)
def test_an_encoding_is_saved_only_where_it_reads_every_stores_file_as_before(world, by_store, encoding):
    sent(world, world.feed("pos"), **by_store)
    assert migrated() == {"pos": {"encoding": encoding} if encoding else {}}


def test_a_code_page_that_only_the_profiles_headers_revealed_is_saved(world):
    profile = SavedProfile.objects.create(name="dos", settings={"columns": {"item_ref": "ŠIFRA"}})
    feed = world.feed("pos", profile=profile)
    world.send(pos="ŠIFRA;price\nA;1\n".encode("cp852"), options={"feed": feed}, run=False)
    Upload.objects.update(state="done")
    assert migrated() == {"pos": {"columns": {"item_ref": "ŠIFRA"}, "encoding": "cp852"}}


@pytest.mark.parametrize(
    ("other", "encoding", "profiles"), [(CENTRAL, "cp1250", 1), (UTF_8, "utf-8", 3), (ASCII, None, 2)]
)
def test_a_profile_stays_shared_only_by_feeds_that_agree(world, other, encoding, profiles):
    shared = SavedProfile.objects.create(name="pos-cp1250", settings={"decimal": "."})
    sent(world, world.feed("pos", profile=shared), A=[CENTRAL])
    sent(world, world.feed("shelf", profile=shared), A=[other])
    settings = migrated()
    assert settings["pos"] == {"decimal": ".", "encoding": "cp1250"}
    assert (settings["shelf"].get("encoding"), SavedProfile.objects.count()) == (encoding, profiles)


def test_a_preset_and_a_stated_encoding_are_kept(world):
    stated = SavedProfile.objects.create(name="stated", settings={"encoding": "iso8859-2"})
    sent(world, world.feed("pos", profile=stated), A=[CENTRAL])
    sent(world, world.feed("digital", preset="magento"), A=[CENTRAL])
    assert migrated() == {"pos": {"encoding": "iso8859-2"}, "digital": {"preset": "magento", "encoding": "cp1250"}}


def test_a_lost_original_leaves_its_feed_alone_and_a_pruned_one_is_passed_over(world):
    sent(world, world.feed("pos"), A=[CENTRAL], B=[UTF_8])
    lost = SourceFile.objects.latest("pk")
    storage.remove(SourceFile.FOLDER, lost.sha256)
    assert migrated() == {"pos": {}}
    SourceFile.objects.filter(pk=lost.pk).update(pruned=True)
    assert migrated() == {"pos": {"encoding": "cp1250"}}


def test_an_unread_file_and_a_proposed_repair_take_the_encoding(world, feed):
    world.send_on(feed, till(0, Čaj="1.00"))
    world.at(1, "05:00").send_on(feed, renamed(1))
    unread = world.send(pos=renamed(2), options={"feed": feed}, run=False)
    migrated()
    assert unread.files.get().profile.encoding == "utf-8"
    repairs.approve(Repair.objects.get(), world.head_office)
    runner.run_pending()
    profile = Feed.objects.get().reading_profile
    assert (profile.encoding, profile.columns["price"]) == ("utf-8", "VK")
