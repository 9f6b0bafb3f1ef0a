"""The kinds of table, their columns, and the usual names of each."""

from dataclasses import dataclass
from enum import Enum, auto

from rulebooks.terms import Term


class Role(Term):
    RECORD = "record", "Batch record"
    BATCH = "batch", "Batch"
    SHELF = "shelf", "Shelf tags"
    POS = "pos", "Till"
    DIGITAL = "digital", "Web shop"
    PROMOTIONS = "promotions", "Promotions"
    CATALOGUE = "catalogue", "Catalogue"
    STORES = "stores", "Stores"


class Kind(Enum):
    TEXT = auto()
    PRICE = auto()
    DATE = auto()


@dataclass(frozen=True)
class Field:
    """`names` holds tiers of usual headers. An earlier tier wins; two columns in one tier are a tie."""

    name: str
    label: str
    names: tuple[str, ...]
    kind: Kind = Kind.TEXT
    required: bool = False


def _of_a_sale(ends: str) -> str:
    """Every usual way to write one end of a sale, such as "Promo start date"."""
    sales = ("sale", "sale price", "promo", "promotion", "offer", "special", "special price")
    return ", ".join(f"{sale} {end}{tail}" for sale in sales for end in ends.split() for tail in ("", " date"))


_SALE_STARTS = f"{_of_a_sale('from start starts')}, date sale price starts, sale price effective date"
_SALE_ENDS = f"{_of_a_sale('to end ends until')}, date sale price ends, sale price effective date"
_STARTS = "starts on, start date, starts, start, valid from, from date, date from, first day"
_ENDS = "ends on, end date, ends, end, valid to, valid until, to date, date to, until, last day"

_CODE = Field(
    "item_ref",
    "Item code",
    (
        "item ref, item reference",
        "sku, item code, item number, item no, item id, product code, product number, article number, article no, "
        "article code, variant sku, sku code, stock code",
        "code, ref, reference, plu, product id",
        "gtin, ean, upc, barcode, ean13, upc code, ean code",
        "id",
        "item, article",
    ),
    required=True,
)
_DESCRIPTION = Field(
    "description",
    "Description",
    ("name, item name, product name, title, product title", "description, item description, product description, desc"),
)
_STORE = Field("store", "Store", ("store code, store id, store no, store number", "store", "branch, branch code"))
_SURFACE = (
    _CODE,
    Field(
        "price",
        "Price",
        (
            "price, regular price, reg price, retail price, selling price, sell price, current price, "
            "item price, variant price, "
            "shelf price, tag price, label price, till price, pos price, online price, web price, digital price",
            "unit price",
        ),
        Kind.PRICE,
        required=True,
    ),
    Field(
        "sale_price",
        "Sale price",
        ("sale price, special price, promo price, promotion price, offer price",),
        Kind.PRICE,
    ),
    Field(
        "sale_from",
        "Sale starts",
        (_SALE_STARTS, _STARTS),
        Kind.DATE,
    ),
    Field(
        "sale_to",
        "Sale ends",
        (_SALE_ENDS, _ENDS),
        Kind.DATE,
    ),
    Field(
        "stamped_on",
        "Confirmed or activated on",
        ("stamped on, stamped, confirmed on, reprinted, reprinted on, tag reprinted, activated on, published on",),
        Kind.DATE,
    ),
    _DESCRIPTION,
    Field("currency", "Currency", ("currency, price currency", "currency code")),
    _STORE,
)

FIELDS: dict[Role, tuple[Field, ...]] = {
    Role.BATCH: (
        _CODE,
        Field(
            "batch_price", "New price", ("batch price, new price", "now, to, new, now price", "price"), Kind.PRICE, True
        ),
        Field(
            "previous_price",
            "Previous price",
            ("previous price, old price, was, was price, prev price, prior price", "old, previous, current price"),
            Kind.PRICE,
        ),
        _DESCRIPTION,
        Field(
            "batch_ref", "Batch reference", ("batch ref, batch reference, batch id, batch number, batch no", "batch")
        ),
        Field(
            "effective_from",
            "Effective from",
            ("effective from, effective date, effective on, effective", _STARTS),
            Kind.DATE,
        ),
        _STORE,
    ),
    Role.SHELF: _SURFACE,
    Role.POS: _SURFACE,
    Role.DIGITAL: _SURFACE,
    Role.PROMOTIONS: (
        _CODE,
        Field("scope", "Scope", ("scope, promotion scope", "channel"), required=True),
        Field(
            "price",
            "Promotion price",
            ("promotion price, promotional price, promo price, offer price, sale price", "price"),
            Kind.PRICE,
            required=True,
        ),
        Field("starts_on", "First day", (_SALE_STARTS, _STARTS, "from, effective from"), Kind.DATE),
        Field(
            "ends_on",
            "Last day",
            (_SALE_ENDS, _ENDS, "to, expiry, expiry date, expires, expires on, effective to"),
            Kind.DATE,
        ),
        Field("min_quantity", "Minimum quantity", ("min quantity, minimum quantity, min qty",)),
        _STORE,
    ),
    Role.CATALOGUE: (
        _CODE,
        Field("alias", "Other code", ("alias, other code, alternative code", "web id, variant id")),
        Field("barcode", "Barcode", ("barcode, barcodes", "gtin", "ean, ean13")),
        Field("upc", "UPC", ("upc",)),
        Field("plu", "PLU", ("plu",)),
        Field("surfaces", "Sold on", ("surfaces, sold on, channels",)),
        Field("aisle", "Aisle", ("aisle, aisle number, aisle no",)),
        _DESCRIPTION,
        _STORE,
    ),
    Role.STORES: (
        Field("store", "Store code", ("store code, store id, store no, store number", "store, code"), required=True),
        Field("name", "Name", ("name, store name",)),
        Field("region", "Region", ("region, area",)),
        Field("currency", "Currency", ("currency, currency code",)),
        Field("time_zone", "Time zone", ("time zone, tz",)),
        Field("surfaces", "Surfaces", ("surfaces, channels",)),
        Field("opens_at", "Opens at", ("opens at, opens, opening time",)),
    ),
}
ALIAS_FIELDS = ("alias", "barcode", "upc", "plu")
SURFACE_ROLES = (Role.SHELF, Role.POS, Role.DIGITAL)
# The tables that one check can be given.
CHECK_ROLES = (Role.BATCH, *SURFACE_ROLES, Role.PROMOTIONS, Role.CATALOGUE)
ALL_FIELDS = tuple(dict.fromkeys(field.name for fields in FIELDS.values() for field in fields))
