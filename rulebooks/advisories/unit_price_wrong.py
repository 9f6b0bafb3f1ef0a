from fractions import Fraction

import polars as pl

from rulebooks.advisory import Advisory
from rulebooks.facts import Ruling
from rulebooks.item_prices import ItemPrices
from rulebooks.measures import measure_of, per
from rulebooks.money import Money
from rulebooks.prices import PriceTerms
from rulebooks.sentences import Figure
from rulebooks.terms import SURFACES, Surface


def _holds(item: ItemPrices, _: Ruling) -> dict[str, Figure] | None:
    for surface, terms in item.as_stated.terms:
        if not terms.unit_price or terms.deal_only or (price := item.as_stated.stated.get(surface)) is None:
            continue
        # Beside a sale, some labels give the unit price of the regular price, or of the members'.
        shown = filter(None, (dict(item.as_stated.regular).get(surface), terms.member_price))
        if (due := _due(item, surface, terms, price)) and all(_due(item, surface, terms, each) for each in shown):
            stated, right = (
                item.currency.format(each) + per(terms.unit_price_unit) for each in (terms.unit_price, due)
            )
            return {"surfaces": [surface], "stated": stated, "due": right, "price": item.currency.format(price)}
    return None


def _due(item: ItemPrices, surface: Surface, terms: PriceTerms, price: Money) -> Money | None:
    """The unit price that follows from a price, unless rounding explains the stated one."""
    half = Fraction(item.currency.minor_unit, 2)
    if terms.units_in_pack:
        units, content = Fraction(terms.units_in_pack), measure_of(terms.net_content)
        due = price / units
        leeway = half + half / units + (due * content.slack / (1 - content.slack) if content else 0)
    elif isinstance(set_at := item.given.get(f"{surface}_unit_price_set_at"), int) and set_at:
        # With no content, the price that it first stood beside is the measure. Both were rounded.
        due = Fraction(terms.unit_price * price, set_at)
        leeway = half + half * price / set_at
    else:
        return None
    return item.currency.round(round(due)) if abs(due - terms.unit_price) > leeway else None


def _could_be_out(surface: Surface) -> pl.Expr:
    terms = pl.col(f"{surface}_terms").struct
    units, stated = terms.field("units_in_pack"), terms.field("unit_price")
    out_by = (pl.col(f"{surface}_price") - stated * units).abs()
    beyond_rounding = out_by > pl.col("minor_unit") / 2 * (1 + units) - 1
    return ((stated > 0) & (units > 0) & beyond_rounding) | pl.col(f"{surface}_unit_price_set_at").is_not_null()


ADVISORY = Advisory(
    code="unit_price_wrong",
    label="The unit price is wrong",
    sentence="The unit price on {surfaces} is {stated}, but the price {price} makes it {due}.",
    rows=pl.any_horizontal(map(_could_be_out, SURFACES)),
    holds=_holds,
    needs=tuple(f"{surface}_unit_price_set_at" for surface in SURFACES),
)
