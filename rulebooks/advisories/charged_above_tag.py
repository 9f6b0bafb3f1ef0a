import polars as pl

from rulebooks.advisory import Advisory
from rulebooks.facts import Ruling
from rulebooks.item_prices import ItemPrices
from rulebooks.sentences import Figure
from rulebooks.terms import Surface


def _holds(item: ItemPrices, _: Ruling) -> dict[str, Figure] | None:
    charged, tag = item.given.get("charged_price"), item.given.get("charged_tag", 0)
    if not (isinstance(charged, int) and isinstance(tag, int)):
        return None
    return {"charged": item.currency.format(charged), "tag": item.currency.format(tag)}


ADVISORY = Advisory(
    code="charged_above_tag",
    label="Charged above the tag",
    sentence="The till rang {charged}, and by the tag it should have been {tag}.",
    rows=pl.col("charged_price").is_not_null(),
    holds=_holds,
    needs=("charged_price", "charged_tag", "charged_at", "rang_right"),
    blames=(Surface.POS,),
)
