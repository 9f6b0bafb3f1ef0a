import pytest
from django.core.management import call_command

from batches.intake.submit import NotAccepted
from batches.models import Capture, Upload
from pricedesk.management.base import Misuse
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


def test_nor_is_it_when_sent_again_for_another_surface(world):
    wrong = world.send(name="prices.csv", shelf=prices("X=1"))
    with pytest.raises(NotAccepted, match=f"sent as the shelf tag file in upload {wrong.pk}"):
        world.send(name="prices.csv", pos=prices("X=1"))
    assert world.send("B", name="prices.csv", pos=prices("X=1")).state == "done"
    world.withdraw(wrong)
    assert world.send(name="prices.csv", pos=prices("X=1")).state == "done"


def test_nor_when_one_path_is_given_twice(tmp_path):
    (path := tmp_path / "prices.csv").write_text(prices("X=1"))
    with pytest.raises(Misuse, match="given as --shelf and as --pos"):
        call_command("reconcile", "--shelf", path, "--pos", tmp_path / "." / path.name)
