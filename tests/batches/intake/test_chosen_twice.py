import pytest

from batches.intake.submit import NotAccepted
from batches.models import Capture, Upload
from tests.world import prices


@pytest.mark.parametrize("roles", [("shelf", "pos"), ("pos", "digital"), ("shelf", "digital")])
def test_one_file_is_not_compared_with_itself(world, roles):
    with pytest.raises(NotAccepted, match="chosen for two places"):
        world.send(name="prices.csv", **dict.fromkeys(roles, prices("X=1")))
    assert not Upload.objects.exists()


@pytest.mark.parametrize(("name", "till"), [(None, "X=1"), ("prices.csv", "X=2")])
def test_two_files_may_share_their_bytes_or_their_name(world, name, till):
    world.send(name=name, shelf=prices("X=1"), pos=prices(till))
    assert Capture.objects.count() == 2
