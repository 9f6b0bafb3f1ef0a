from datetime import UTC, datetime, time, timedelta

import pytest
from django.db import connection, transaction

from batches import clock
from batches.models import Product, Store, Upload
from batches.prepared import prepared

pytestmark = pytest.mark.django_db
AWKWARD = ['a "b"', "back\\slash", "100%", "%s", "%(p0)s", "{x,y}", "NULL", "line\nbreak", "š'; --", " "]


@prepared
def coded(codes, *, but=None):
    return Product.objects.filter(code__in=codes).exclude(code=but).order_by("pk").values_list("code", flat=True)


def test_each_call_has_its_own_arguments_and_a_fresh_answer():
    assert coded(["a"]) == []
    Product.objects.bulk_create(Product(code=code) for code in "abc")
    for _ in range(12):  # PostgreSQL changes over to a kept plan on the way.
        assert (coded(["a"]), coded({"b", "c"}), coded([])) == (["a"], ["b", "c"], [])
        assert (coded(["a", "b"], but="a"), coded(["a", "b"], but=None)) == (["b"], ["a", "b"])


@pytest.mark.parametrize("others", [0, 5000])
def test_text_stays_text(others):
    Product.objects.bulk_create(Product(code=code) for code in AWKWARD)
    for code in AWKWARD:
        assert coded([code, *map(str, range(others))]) == [code]
        assert coded(AWKWARD, but=code) == [other for other in AWKWARD if other != code]
        assert prepared(lambda code=code: Product.objects.filter(code__contains=code))() == list(
            Product.objects.filter(code__contains=code)
        )


def test_rows_are_as_django_makes_them():
    store = Store.objects.create(code="A", currency="EUR", time_zone="UTC", opens_at=time(6, 30), surfaces=["pos"])
    at = datetime(2026, 3, 1, 23, 30, 0, 5, UTC)
    Upload.objects.create(received_at=at, outcome=["Stored."]).stores.add(store)

    @prepared
    def sent_after(store, moment):
        sent = Upload.stores.through.objects.filter(store=store, upload__received_at__gt=moment)
        return sent.select_related("upload", "store").distinct().order_by("upload__finished_at")

    [sent] = sent_after(store, at - timedelta(microseconds=1))
    assert (sent.upload.received_at, sent.upload.outcome) == (at, ["Stored."])
    assert (sent.store.opens_at, sent.store.surfaces) == (time(6, 30), ("pos",))
    assert sent_after(store.pk, at.astimezone(store.zone)) == []


def test_a_query_that_would_go_stale_is_refused():
    with pytest.raises(TypeError, match="time as an argument"):
        prepared(lambda: Upload.objects.filter(received_at__lt=clock.now()))()
    with pytest.raises(TypeError, match="must not ask the database"):
        prepared(lambda: Upload.objects.filter(pk__gt=Upload.objects.count()))()


@pytest.mark.django_db(transaction=True)
def test_a_lock_outside_a_transaction_is_refused_every_time():
    locked = prepared(lambda: Product.objects.select_for_update())  # noqa: PLW0108
    with transaction.atomic():
        assert locked() == []
    with pytest.raises(transaction.TransactionManagementError):
        locked()


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite's driver keeps every statement")
def test_postgresql_keeps_a_plan_only_for_short_lists():
    def kept():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE '%\"aisle\" = ANY%'")
            return cursor.fetchone()[0]

    in_aisles = prepared(lambda aisles: Product.objects.filter(aisle__in=aisles))
    for size, statements in ((1000, 0), (3, 1)):
        for _ in range(5):
            in_aisles(list(map(str, range(size))))
        assert kept() == statements
