import polars as pl

from rulebooks.advisory import Advisory
from rulebooks.facts import Ruling
from rulebooks.item_prices import ItemPrices
from rulebooks.sentences import Figure
from rulebooks.terms import Surface


def _holds(item: ItemPrices, _: Ruling) -> dict[str, Figure] | None:
    if not isinstance(usual := item.given.get("zone_price"), int) or Surface.POS not in item.prices:
        return None
    # The price of a promotion's own batch is only inferred, from this very till.
    batch = None if item.facts.no_batch else item.facts.batch
    if any(item.carries(Surface.POS, price) for price in (batch, item.promoted.get(Surface.POS))):
        return None
    return {"price": item.shown(Surface.POS), "usual": item.currency.format(usual)}


ADVISORY = Advisory(
    code="out_of_step",
    label="Dearer than its zone",
    sentence="The till charges {price}, where nearly all stores of the zone charge {usual}.",
    rows=pl.col("zone_price").is_not_null(),
    holds=_holds,
    needs=("zone_price",),
    blames=(Surface.POS,),
)
