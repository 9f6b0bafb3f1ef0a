import resource

import httpx
import pytest

from batches.models import Upload
from pricedesk.accounts.models import ApiToken
from tests.running import database_url, serving
from tests.world import RECORD, prices


@pytest.fixture
def send(live_world):
    _, token = ApiToken.objects.create(user=live_world.head_office, name="test")

    def to(address, **files):
        request = {"data": {"store": "A"}, "files": {role: (f"{role}.txt", text) for role, text in files.items()}}
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.post(f"{address}/api/v1/uploads/", headers=headers, timeout=60, trust_env=False, **request)

    return to


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux can limit a running process.")
def test_a_full_disk_refuses_the_upload_and_says_so(send, tmp_path):
    till, files = prices(" ".join(f"I{n}=1" for n in range(30_000))), tmp_path / "files"
    with serving(tmp_path, quiet=False, DATABASE_URL=database_url(), PRICEDESK_FILES=files) as (address, server, _):
        roomy = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (100_000, roomy[1]))
        refused = send(address, pos=till)
        assert refused.status_code == 503
        assert "could not store the file (File too large). Nothing was taken in." in refused.json()["error"]["message"]
        assert (Upload.objects.count(), [path for path in files.rglob("*") if path.is_file()]) == (0, [])

        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, roomy)
        assert send(address, pos=till).status_code == 202


def test_a_folder_that_cannot_be_written_refuses_the_upload_and_fails_the_probe(send, tmp_path):
    (tmp_path / "taken").touch()
    with serving(tmp_path, quiet=False, DATABASE_URL=database_url(), PRICEDESK_FILES=tmp_path / "taken/files") as (
        address,
        _,
        _,
    ):
        refused, probe = send(address, record=RECORD), httpx.get(f"{address}/health/", trust_env=False)
    assert (probe.status_code, probe.json()["storage"], Upload.objects.count()) == (503, False, 0)
    assert "Nothing was taken in" in refused.json()["error"]["message"]
