import polars as pl

from rulebooks.advisory import Advisory
from rulebooks.facts import Ruling
from rulebooks.item_prices import ItemPrices
from rulebooks.sentences import Figure
from rulebooks.terms import SURFACES, Basis, Status


def _holds(item: ItemPrices, ruling: Ruling) -> dict[str, Figure] | None:
    agreed = ruling.status in (Status.ALIGNED, Status.AUTHORISED_CHANNEL_PRICE)
    moved = [s for s in item.off_price if not item.carries(s, item.facts.batch)]
    if item.facts.basis is not Basis.SETTLED or not agreed or not moved:
        return None
    return {"price": item.shown(moved[0]), "batch": item.in_words(item.facts.batch)}


ADVISORY = Advisory(
    code="unannounced_change",
    label="Changed with no batch",
    sentence="No batch announced the change from {batch} to {price}.",
    rows=(pl.col("basis") == Basis.SETTLED.value)
    & pl.any_horizontal(pl.col(f"{surface}_price") != pl.col("batch_price") for surface in SURFACES),
    holds=_holds,
)
