import pytest
from django.test import Client

from batches.models import Store


@pytest.fixture
def shop(world):
    """Stores with tags and a till."""
    Store.objects.update(surfaces=("shelf", "pos"))
    for store in world.stores.values():
        store.refresh_from_db()
    return world


@pytest.fixture
def client(world):
    signed_in = Client()
    signed_in.force_login(world.head_office)
    return signed_in
