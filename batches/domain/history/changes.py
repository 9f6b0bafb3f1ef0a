"""What each capture changes on a surface, worked out from the captures alone. Pure."""

from typing import NamedTuple

import polars as pl

from batches.readers.tables.price_lists import PriceList, frame_of
from rulebooks.measures import EACH

_KEY = ["is_barcode", "code"]
# Of a price's terms, those that a customer is told.
_AMOUNTS = ("deal_quantity", "member_price", "unit_price", "prior_price")
_KEPT = ("unit", *_AMOUNTS, "deal_total", "deal_paid_for", "deal_only", "unit_price_unit")


class PriceChanges(NamedTuple):
    # The new states, in columns that are named as their fields are. One that is no longer listed has only its key.
    rows: pl.DataFrame
    # Codes whose price went up, came off promotion or came back. An empty one stands for every item.
    may_have_risen: list[str]


class SurfacePrices:
    """What a surface shows. Reading that from the stored states would take far longer."""

    def __init__(self) -> None:
        self._shown = _states(PriceList("", "text", frame_of([])))

    def put(self, prices: PriceList, *, full: bool) -> None:
        new = _states(prices)
        self._shown = new if full else pl.concat([self._shown.join(new, _KEY, "anti"), new])

    def change_to(self, prices: PriceList, *, full: bool, shared: bool = False) -> PriceChanges:
        """`shared` says that files which are not held here price this surface too."""
        before, new = self._shown, _states(prices)
        self.put(prices, full=full)
        other_keys = bool((before["is_barcode"] != (prices.key == "gtin")).any())
        # What a partial file restates may be news, after a price from the other source.
        restated = not full and (shared or other_keys)
        begun = new.join(before, _KEY, "left", suffix="_before").filter(
            pl.col("line_before").is_null()
            | pl.col("price").ne_missing(pl.col("price_before"))
            | pl.col("on_sale").ne_missing(pl.col("on_sale_before"))
            | pl.col("terms").ne_missing(pl.col("terms_before"))
            | restated
        )
        unit_price, unit_price_before = (pl.col(name).struct.field("unit_price") for name in ("terms", "terms_before"))
        stayed = (unit_price > 0) & (unit_price == unit_price_before) & (pl.col("price") != pl.col("price_before"))
        dropped = before.join(self._shown, _KEY, "anti").select(_KEY)
        # In the order of their index, which a large first file would otherwise fill at random.
        rows = pl.concat(
            [begun.select(*new.columns, unit_price_stayed=pl.when(stayed).then(True)), dropped], how="diagonal"
        ).sort("code")
        if before.is_empty() or (full and other_keys):
            return PriceChanges(rows, [""])
        rose = pl.col("on_sale_before") | (pl.col("price") > pl.col("price_before").fill_null(0)) | restated
        return PriceChanges(rows, begun.filter(pl.col("price") > 0, rose)["code"].to_list())


def _states(prices: PriceList) -> pl.DataFrame:
    stated = {name: pl.col("terms").struct.field(name) for name in _KEPT}
    stated["unit"] = stated["unit"].replace(EACH, "")
    says_more = pl.any_horizontal(stated["unit"] != "", *(stated[name] > 0 for name in _AMOUNTS))
    terms = pl.when(says_more).then(pl.struct(*stated.values()))
    states = prices.keyed.select("price", "on_sale", "line", terms=terms, code="key")
    return states.with_columns(is_barcode=prices.key == "gtin")
