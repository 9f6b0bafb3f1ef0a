import polars as pl

from rulebooks.advisory import Advisory
from rulebooks.facts import Ruling
from rulebooks.item_prices import ItemPrices
from rulebooks.sentences import Figure


def _holds(item: ItemPrices, _: Ruling) -> dict[str, Figure] | None:
    if not (unmet := [surface for surface in item.off_price if surface in item.promoted]):
        return None
    price = min(item.promoted[surface] for surface in unmet)
    return {"price": item.in_words(price), "surfaces": [s for s in unmet if item.promoted[s] == price]}


ADVISORY = Advisory(
    code="promotion_not_live",
    label="Promotion not live",
    sentence="A promotion of {price} is not live on {surfaces}.",
    rows=pl.col("promoted"),
    holds=_holds,
)
