import polars as pl

from rulebooks.advisory import Advisory
from rulebooks.facts import Ruling
from rulebooks.item_prices import ItemPrices
from rulebooks.sentences import Figure
from rulebooks.terms import SURFACES, Surface


def _holds(item: ItemPrices, _: Ruling) -> dict[str, Figure] | None:
    for surface, terms in item.as_stated.terms:
        price, lowest = item.as_stated.stated.get(surface), item.given.get(f"{surface}_lowest_before_sale")
        if not (terms.prior_price and price and item.given.get(f"{surface}_on_sale")):
            continue
        figures = {"price": item.currency.format(price), "prior": item.currency.format(terms.prior_price)}
        if price >= terms.prior_price:
            return {"surfaces": [surface], **figures}
        if isinstance(lowest, int) and lowest < terms.prior_price:
            return {
                "code": "prior_price_untrue",
                "surfaces": [surface],
                "lowest": item.currency.format(lowest),
                **figures,
            }
    return None


def _could_be_wrong(surface: Surface) -> pl.Expr:
    prior = pl.col(f"{surface}_terms").struct.field("prior_price")
    undercut = (pl.col(f"{surface}_price") >= prior) | (pl.col(f"{surface}_lowest_before_sale") < prior)
    return pl.col(f"{surface}_on_sale") & (prior > 0) & undercut


ADVISORY = Advisory(
    code="prior_price_wrong",
    label="The lowest price of 30 days is wrong",
    sentence="The sale price {price} on {surfaces} is not below {prior}, its stated lowest price of 30 days.",
    other_sentences={
        "prior_price_untrue": "The lowest price of 30 days on {surfaces} is stated as {prior}, but the store charged "
        "{lowest} in the 30 days before the sale."
    },
    rows=pl.any_horizontal(map(_could_be_wrong, SURFACES)),
    holds=_holds,
    needs=tuple(f"{surface}_{name}" for surface in SURFACES for name in ("on_sale", "lowest_before_sale")),
)
