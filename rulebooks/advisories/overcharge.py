import polars as pl

from rulebooks.advisory import Advisory
from rulebooks.facts import Ruling
from rulebooks.item_prices import ItemPrices
from rulebooks.sentences import Figure
from rulebooks.terms import Surface


def _holds(item: ItemPrices, _: Ruling) -> dict[str, Figure] | None:
    excess = item.till_less_tag or 0
    return {"excess": item.currency.format(excess)} if excess > 0 else None


ADVISORY = Advisory(
    code="overcharge",
    label="The till charges more than the tag shows",
    sentence="The till charges {excess} more than the tag shows.",
    rows=pl.col("pos_price") > pl.col("shelf_price"),
    holds=_holds,
    blames=(Surface.SHELF, Surface.POS),
    flagged=False,
)
