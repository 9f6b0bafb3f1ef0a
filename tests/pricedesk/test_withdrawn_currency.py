"""A store's currency can leave ISO 4217 with an upgrade of the list, as BGN did."""

from batches.models import Store
from tests.world import batch, day, prices


def test_a_store_keeps_working_in_a_currency_that_is_no_longer_listed(world, client):
    Store.objects.filter(code="A").update(currency="SKK")
    world.stores["A"].refresh_from_db()
    world.send(batch=batch("X=1.00>1.20"), history=f"sku,date,price\nX,{day(-9)},1.00\n")
    world.send(shelf=prices("X=1.20"), digital=prices("X=1.20"), pos="sku,price,currency\nX,1.50 SKK,SKK\n")
    client.force_login(world.head_office)
    for path in ("/queue/", "/queue/export.csv", "/api/v1/findings/", "/stores/A/item/?code=X"):
        assert "1.50" in client.get(path).getvalue().decode(), path

    settings = {"code": "A", "currency": "SKK", "time_zone": "UTC", "surfaces": ["pos"], "opens_at": "07:00"}
    assert client.post("/stores/A/edit/", settings).status_code == 302
    assert "not an ISO 4217" in client.post("/estate/add-store/", settings | {"code": "N"}).text
    uploads = [world.send("", stores=f"store,currency,time_zone\n{code},SKK,UTC\n") for code in "AN"]
    assert [(upload.state, "not an ISO 4217" in upload.error) for upload in uploads] == [
        ("done", False),
        ("failed", True),
    ]
