import pytest

from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.tables.layout import best_layout
from batches.readers.tables.proposal import near_misses, propose

from .helpers import source


@pytest.mark.parametrize(
    ("text", "known", "proposed"),
    [
        (
            "Artikelnr;Bezeichnung;EK-Preis;VK-Preis;Aktionspreis\n1;Brot;0,50;1,20;\n",
            [],
            {"item_ref": 0, "description": 1, "price": 3, "sale_price": 4},
        ),
        (
            "Izvoz\nA;B;C;D\nKruh bijeli;77;3850001;1,20\nMlijeko;78;3850002;0,99\n",
            ["3850001", "3850002"],
            {"item_ref": 2, "description": 0, "price": 3},
        ),
        ("Art;VK;EK\n001;1,50;0,90\n002;2,50;1,90\n", [], {"item_ref": 0, "price": 1}),
    ],
)
def test_a_mapping_is_proposed_from_headers_and_content(text, known, proposed):
    layout = best_layout(source(text), Role.POS, Profile())
    assert propose(layout, [cells for _, cells in layout.body()], Role.POS, known) == proposed


def test_near_misses_say_why():
    misses = near_misses(["17", "18", "ab 1", "501234567891", "other"], ["0017", "0018", "AB-1", "5012345678917"])
    assert [(miss.cause.label, *miss[1:]) for miss in misses] == [
        ("differ only in leading zeros", 2, "17", "0017"),
        ("differ only in case or punctuation", 1, "ab 1", "AB-1"),
        ("lack a barcode's check digit", 1, "501234567891", "5012345678917"),
    ]
