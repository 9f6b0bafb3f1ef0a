import polars as pl

from rulebooks.advisory import Advisory
from rulebooks.facts import Ruling
from rulebooks.item_prices import ItemPrices
from rulebooks.sentences import Figure
from rulebooks.terms import Surface


def _holds(item: ItemPrices, _: Ruling) -> dict[str, Figure] | None:
    has_tag = item.facts.no_batch and Surface.SHELF in item.prices
    return {} if has_tag and item.given.get("absent_from_till") else None


ADVISORY = Advisory(
    code="not_on_till",
    label="Not on the till",
    sentence="The item has a tag, but the till's file gives it no price.",
    rows=pl.col("batch_price").is_null() & pl.col("shelf_price").is_not_null() & pl.col("absent_from_till"),
    holds=_holds,
    needs=("absent_from_till",),
    blames=(Surface.POS,),
)
