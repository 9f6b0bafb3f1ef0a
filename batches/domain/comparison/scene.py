"""All that is known of one store at one moment."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from functools import cached_property
from typing import NamedTuple

import polars as pl

from batches.domain.catalogue import Catalogue, SoldOn
from batches.domain.watchers.thresholds import WatcherThresholds
from batches.readers.values.codes import as_gtins
from rulebooks.definition import PIR_1, Rules
from rulebooks.money import Currency, Money
from rulebooks.promotions import PromotionTerms
from rulebooks.terms import Surface

from .expected import ExpectedPrices
from .shown import ShownPrices

BACKGROUND = (
    # Where the till is dearer: what nearly all stores of the zone charge.
    "zone_price",
    # Of the newest sale above the tag that is not yet put right: both prices, and its time in seconds since 1970.
    *("charged_price", "charged_tag", "charged_at"),
    # 1 where such sales have been put right.
    "rang_right",
    # The lowest price in the 30 days before the sale that is on.
    *(f"{surface}_lowest_before_sale" for surface in Surface),
    # The price that the unit price first stood beside, if that has moved since.
    *(f"{surface}_unit_price_set_at" for surface in Surface),
)


class SeenTag(NamedTuple):
    """A person's newest look at an item's tag."""

    code: str
    observation: int
    price: Money
    printed: str
    seen_at: datetime
    # What the tag's export said then.
    exported_price: Money | None


class ItemPromotion(NamedTuple):
    code: str
    terms: PromotionTerms
    pk: int | None = None
    # The batch that it came with, if it has no dates of its own.
    batch_ref: str = ""
    is_barcode: bool = False


@dataclass(frozen=True)
class Scene:
    currency: Currency
    # With a key for each surface that the store has.
    shown: Mapping[Surface, ShownPrices]
    # The local day that promotions are held against.
    day: date
    now: datetime = datetime(2000, 1, 1, tzinfo=UTC)
    zone: tzinfo = UTC
    expected: ExpectedPrices = field(default_factory=ExpectedPrices)
    promotions: Sequence[ItemPromotion] = ()
    # For the codes of listed items: also those that ended weeks ago, or came with a batch that has settled.
    older_promotions: Callable[[list[str]], Sequence[ItemPromotion]] = lambda _: ()
    # Gives joined rows those columns of BACKGROUND that it can.
    background: Callable[["Scene", pl.DataFrame], pl.DataFrame] = lambda _, rows: rows
    seen_tags: Sequence[SeenTag] = ()
    catalogue: Catalogue = field(default_factory=Catalogue)
    # Where this store differs from the catalogue.
    placements: SoldOn = field(default_factory=dict)
    # For the items that no open batch holds.
    rules: Rules = PIR_1
    thresholds: WatcherThresholds = field(default_factory=WatcherThresholds)

    @cached_property
    def _barcodes(self) -> pl.Series:
        frames = (self.expected.lines, *(each.rows for each in self.shown.values()))
        promoted = pl.Series([each.code for each in self.promotions if each.is_barcode], dtype=pl.String)
        codes = pl.concat([promoted, *(frame["code"].filter(frame["is_barcode"]) for frame in frames)])
        return codes.to_frame("code").select(as_gtins(pl.col("code")).unique()).to_series()

    def is_barcode(self, code: pl.Expr) -> pl.Expr:
        """Once any file gives a code as a barcode, it matches in every length, in all files."""
        return as_gtins(code).is_in(self._barcodes.implode()) if len(self._barcodes) else pl.lit(False)

    @property
    def identity(self) -> pl.Expr:
        """Of a frame's `code`."""
        code = pl.col("code")
        if len(self._barcodes):
            return self.catalogue.identity(code, self.is_barcode(code))
        return pl.coalesce(self.catalogue.owner(code), code)

    def identities(self, codes: Collection[str]) -> list[str]:
        return pl.DataFrame({"code": list(codes)}, {"code": pl.String}).select(self.identity).to_series().to_list()
