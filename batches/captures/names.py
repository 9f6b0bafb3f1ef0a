"""What a store's items are called: by the catalogue, or in that store's own files. Never in another store's."""

from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl
from django.db.models import F, Q, QuerySet

from batches.domain.comparison.scene import Scene
from batches.domain.search import word_patterns
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Alias, Item, PastPrice, Product, Result, Store
from batches.readers.values.codes import as_gtin, as_gtins, tidy_code
from rulebooks.terms import Surface

from .products import load_catalogue, spellings
from .surfaces import shown_prices, standing_captures

MOST_MATCHES = 100


class NamedItem(NamedTuple):
    item_ref: str
    description: str


def has_words(text: str, field: str) -> Q:
    """Every word, in any order, whatever the case or accents."""
    patterns = word_patterns(text)
    return Q(*((f"{field}__regex", pattern) for pattern in patterns)) if patterns else Q(pk__in=[])


def products_matching(text: str) -> QuerySet[Product]:
    """By part of a code or of the catalogue's name, by an alias, or by a barcode in any length."""
    code = tidy_code(text)
    aliased = Alias.objects.filter(Q(code__in=spellings(code)) | Q(code__iexact=code)).values("product")
    coded = has_words(code, "code") | Q(code__in=spellings(code)) | Q(pk__in=aliased)
    return Product.objects.filter(coded | has_words(text, "description"))


def lines_sent_to(stores: "QuerySet[Store] | list[Store]") -> QuerySet[Item]:
    """Of the batches that came in files, oldest first."""
    sent = Q(batch__checks__store__in=stores, batch__checks__replaced_at=None)
    return Item.objects.filter(sent, batch__file__isnull=False)


def codes_with_barcode(scene: Scene, text: str) -> list[str]:
    """Of the rows that have it in a barcode column beside their code."""
    rows = pl.concat(shown.rows.select("code", "barcodes").drop_nulls() for shown in scene.shown.values())
    rows = rows.with_columns(pl.col("barcodes").str.split(" ")).explode("barcodes")
    return rows.filter(as_gtins(pl.col("barcodes")) == as_gtin(text))["code"].unique().sort().to_list()


class StoreNames:
    def __init__(self, store: Store, moment: datetime | None = None) -> None:
        """The price files are those that stood at that moment, or else now."""
        self.store, self.moment = store, moment or clock.now()

    def of(self, codes: Collection[str]) -> dict[str, str]:
        """For those of the codes that have a name."""
        names: dict[str, str] = {}
        catalogue = Product.objects.annotate(ref=F("code"))
        for source in (catalogue, *self._records()):
            named = source.filter(ref__in=among(set(codes) - names.keys())).exclude(description="")
            names = dict(named.order_by("pk").values_list("ref", "description")) | names
        if unnamed := [code for code in codes if code not in names]:
            identities = dict(zip(unnamed, self._scene.identities(unnamed), strict=True))
            rows = self._in_files.filter(
                pl.col("identity").is_in(list(identities.values())), pl.col("description") != ""
            )
            filed = dict(rows.reverse().select("identity", "description").iter_rows())
            names |= {code: filed[identity] for code, identity in identities.items() if identity in filed}
        return names

    def find(self, text: str, most: int) -> list[NamedItem]:
        """By code, alias, barcode or any of its names. What only the catalogue knows comes last."""
        code, products = tidy_code(text), products_matching(text)
        listed = list(products.filter(listed=True).order_by("code").values_list("code", flat=True))
        coded = _has_words(code, "code") | pl.col("code").is_in([*spellings(code), *self.with_barcode(code)])
        in_files = self._in_files.filter(coded | _has_words(text, "description") | pl.col("identity").is_in(listed))
        codes = in_files.sort(~pl.col("code").is_in(spellings(code)), "code")["code"].to_list()
        for source in self._records():
            matching = has_words(text, "description") | has_words(code, "ref") | Q(ref__in=products.values("code"))
            codes += source.filter(matching).order_by("ref").values_list("ref", flat=True).distinct()[:most]
        codes += listed
        items: dict[str, str] = {}
        for identity, each in zip(self._scene.identities(codes), codes, strict=True):
            items.setdefault(identity, identity if identity in self._scene.catalogue.entries else each)
        found = list(items.values())[:most]
        names = self.of(found)
        return [NamedItem(each, names.get(each, "")) for each in found]

    def with_barcode(self, text: str) -> list[str]:
        return codes_with_barcode(self._scene, text) if text.isdigit() else []

    def _records(self) -> list[QuerySet[Any]]:
        """Each has a `description`, and the item's code as `ref`. They outlast the price files."""
        return [
            lines_sent_to([self.store]).annotate(ref=F("product__code")),
            PastPrice.objects.filter(store=self.store).annotate(ref=F("item_ref")),
            Result.objects.filter(store=self.store).annotate(ref=F("product__code")),
        ]

    @cached_property
    def _scene(self) -> Scene:
        store, day = self.store, clock.local_day(self.moment, self.store.zone)
        shown = {
            surface: shown_prices(store, standing_captures(store, surface, self.moment, trusted=True), day)
            for surface in (Surface.POS, Surface.SHELF, Surface.DIGITAL)
        }
        return Scene(store.money, shown, day, catalogue=load_catalogue())

    @cached_property
    def _in_files(self) -> pl.DataFrame:
        rows = pl.concat(shown.rows.select("code", "description") for shown in self._scene.shown.values())
        return rows.with_columns(identity=self._scene.identity)


def _has_words(text: str, column: str) -> pl.Expr:
    patterns = word_patterns(text)
    return pl.all_horizontal(bool(patterns), *map(pl.col(column).str.contains, patterns))
