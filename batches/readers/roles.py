"""The kinds of table, their columns, and the usual names of each."""

from dataclasses import dataclass, replace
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
    HISTORY = "history", "Price history"


class FieldKind(Enum):
    TEXT = auto()
    PRICE = auto()
    DATE = auto()


@dataclass(frozen=True)
class Field:
    """`names` holds tiers of usual headers. An earlier tier wins; two columns in one tier are a tie."""

    name: str
    label: str
    names: tuple[str, ...]
    kind: FieldKind = FieldKind.TEXT
    required: bool = False
    # Fields that, all together, do instead of a required one.
    stand_ins: tuple[str, ...] = ()
    # Most files have none of these. Where two columns could be one, neither is read.
    further: bool = False


def _further(name: str, label: str, *names: str, kind: FieldKind = FieldKind.TEXT) -> Field:
    return Field(name, label, names, kind, further=True)


def _of_a_sale(ends: str) -> str:
    """Every usual way to write one end of a sale, such as "Promo start date"."""
    sales = ("sale", "sale price", "promo", "promotion", "offer", "special", "special price")
    return ", ".join(f"{sale} {end}{tail}" for sale in sales for end in ends.split() for tail in ("", " date"))


_SALE_STARTS = f"{_of_a_sale('from start starts')}, date sale price starts, sale price effective date"
_SALE_ENDS = f"{_of_a_sale('to end ends until')}, date sale price ends, sale price effective date"
_STARTS = "starts on, start date, starts, start, valid from, from date, date from, first day"
_ENDS = "ends on, end date, ends, end, valid to, valid until, to date, date to, until, last day"

_ITEM_REFS = "item ref, item reference"
_SKUS = (
    "sku, item code, item number, item no, item id, product code, product number, article number, article no, "
    "article code, variant sku, sku code, stock code"
)
_BARCODES = "gtin, ean, upc, barcode, ean13, upc code, ean code"

_TAXES = ("tax", "vat", "gst")
_NET_PRICES = "net price, price net, " + ", ".join(
    f"price {without} {tax}" for without in ("ex", "exc", "excl", "excluding", "without", "before") for tax in _TAXES
)

_CODE = Field(
    "item_ref",
    "Item code",
    (_ITEM_REFS, _SKUS, "code, ref, reference, plu, product id", _BARCODES, "id", "item, article"),
    required=True,
)
_DESCRIPTION = Field(
    "description",
    "Description",
    ("name, item name, product name, title, product title", "description, item description, product description, desc"),
)
_STORE = Field("store", "Store", ("store code, store id, store no, store number", "store", "branch, branch code"))
_PLACES = (
    _STORE,
    Field(
        "zone", "Price zone", ("price zone, pricing zone, price zone code, price zone id", "zone, zone code, zone id")
    ),
    Field("region", "Region", ("region, region code, region id, region name, price region, sales region",)),
)
_CURRENCY = Field("currency", "Currency", ("currency, price currency", "currency code"))
_PRICE = Field(
    "price",
    "Price",
    (
        "price, regular price, reg price, retail price, selling price, sell price, current price, "
        "item price, variant price, "
        "shelf price, tag price, label price, till price, pos price, online price, web price, digital price",
        ", ".join(f"price {incl} {tax}" for incl in ("inc", "incl", "including") for tax in _TAXES) + ", gross price",
        "unit price",
        _NET_PRICES,
    ),
    FieldKind.PRICE,
    required=True,
)
# These can as well be the unit of a unit price.
BARE_UNITS = "unit, uom, unit of measure, unit of measurement"
_TAX_RATE = _further("tax_rate", "Tax rate", ", ".join(f"{tax} rate, {tax} percent, {tax} pct" for tax in _TAXES))
_OF_ANY_PRICE = (
    _further(
        "price_unit",
        "Price is per",
        "price unit, price per, priced per, price uom, sold by, sales unit",
        f"{BARE_UNITS}, per",
    ),
    _further(
        "tax_included",
        "Tax included",
        ", ".join(f"{tax} included, {tax} inclusive, includes {tax}, price includes {tax}" for tax in _TAXES),
    ),
    _TAX_RATE,
    _further("deposit", "Deposit", "deposit, deposit amount, bottle deposit, pfand", kind=FieldKind.PRICE),
    _further("deposit_included", "Deposit included", "deposit included, includes deposit"),
)
_DEAL = _further("deal", "Deal, as text", "deal, multi buy, deal text, multi buy text", "offer, offer text")
_OF_A_SURFACE = (
    *_OF_ANY_PRICE,
    _DEAL,
    _further("deal_quantity", "Deal quantity", "deal quantity, deal qty, multi buy quantity, multi buy qty"),
    _further("deal_price", "Deal total", "deal price, deal total, multi buy price", kind=FieldKind.PRICE),
    _further(
        "member_price",
        "Members' price",
        "member price, members price, loyalty price, card price, club price, clubcard price, loyalty card price, "
        "price with card, price with loyalty card, cardholder price, nectar price, rewards price",
        kind=FieldKind.PRICE,
    ),
    _further("net_content", "Net content", "net content, net contents"),
    _further("unit_price", "Unit price", "unit price, price per unit, comparison price", kind=FieldKind.PRICE),
    _further("unit_price_unit", "Unit price is per", "unit price unit, unit price uom, unit price per"),
    _further(
        "prior_price",
        "Lowest price of 30 days",
        "prior price, lowest price 30 days, lowest 30 day price, lowest price last 30 days, omnibus price",
        kind=FieldKind.PRICE,
    ),
    _further("valid_from", "Row counts from", "valid from", kind=FieldKind.DATE),
    _further("valid_to", "Row counts until", "valid to, valid until, valid upto, valid till", kind=FieldKind.DATE),
    _further("barcode", "Barcode", *_BARCODES.split(",")),
)
_SURFACE = (
    _CODE,
    _PRICE,
    Field(
        "sale_price",
        "Sale price",
        ("sale price, special price, promo price, promotion price, offer price",),
        FieldKind.PRICE,
    ),
    Field(
        "sale_from",
        "Sale starts",
        (_SALE_STARTS, _STARTS),
        FieldKind.DATE,
    ),
    Field(
        "sale_to",
        "Sale ends",
        (_SALE_ENDS, _ENDS),
        FieldKind.DATE,
    ),
    Field(
        "stamped_on",
        "Confirmed or activated on",
        ("stamped on, stamped, confirmed on, reprinted, reprinted on, tag reprinted, activated on, published on",),
        FieldKind.DATE,
    ),
    _DESCRIPTION,
    _CURRENCY,
    _STORE,
    *_OF_A_SURFACE,
)
_HISTORY = (
    # Among sales lines, a bare "ID" or "Reference" numbers the line or the receipt.
    replace(
        _CODE,
        names=(_ITEM_REFS, _SKUS, "code, plu, product id", _BARCODES, "item, article, product"),
        stand_ins=("description",),
    ),
    Field(
        "date",
        "Date",
        (
            "date",
            "sale date, sales date, purchase date, transaction date, order date, invoice date, receipt date, "
            "price date, sold on, sold at, purchased on, purchased at, date sold, date purchased",
            "day, week ending, week end date, week starting, week start date, week commencing, timestamp, date time",
        ),
        FieldKind.DATE,
        required=True,
    ),
    replace(_PRICE, stand_ins=("paid", "quantity")),
    Field(
        "paid",
        "Paid",
        (
            "paid, amount paid, total paid, paid amount",
            "line total, line amount, extended price, total price, price paid",
            "total, total amount, net sales, sales amount, sales value, revenue, spend",
            "amount, sales",
        ),
        FieldKind.PRICE,
    ),
    # A figure with a decimal mark, like a price.
    Field(
        "quantity",
        "Quantity",
        ("quantity, qty, quantity sold, qty sold, units sold", "units", "weight"),
        FieldKind.PRICE,
    ),
    Field("unit", "Unit", ("unit, uom, unit of measure, unit of measurement, quantity unit, sales unit",)),
    Field(
        "on_promotion",
        "On promotion",
        (
            "on promotion, on promo, is promotion, is promo, promoted, promo flag, promotion flag",
            "on sale, on offer",
            "promotion, promo",
        ),
    ),
    _DESCRIPTION,
    _CURRENCY,
    _STORE,
    _further("time", "Time of day", "time, sale time, transaction time, receipt time, time of sale"),
    _further(
        "receipt",
        "Receipt",
        "receipt, receipt no, receipt number, receipt id, transaction id, transaction no, basket id",
    ),
)

FIELDS: dict[Role, tuple[Field, ...]] = {
    Role.BATCH: (
        _CODE,
        Field(
            "batch_price",
            "New price",
            ("batch price, new price", "now, to, new, now price", "price", _NET_PRICES),
            FieldKind.PRICE,
            True,
        ),
        Field(
            "previous_price",
            "Previous price",
            ("previous price, old price, was, was price, prev price, prior price", "old, previous, current price"),
            FieldKind.PRICE,
        ),
        _DESCRIPTION,
        Field(
            "batch_ref", "Batch reference", ("batch ref, batch reference, batch id, batch number, batch no", "batch")
        ),
        Field(
            "effective_from",
            "Effective from",
            ("effective from, effective date, effective on, effective", _STARTS),
            FieldKind.DATE,
        ),
        *_PLACES,
        _CURRENCY,
        *_OF_ANY_PRICE,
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
            ("promotion price, promotional price, promo price, offer price, sale price", "price", "deal price"),
            FieldKind.PRICE,
            required=True,
            stand_ins=("deal",),
        ),
        Field("starts_on", "First day", (_SALE_STARTS, _STARTS, "from, effective from"), FieldKind.DATE),
        Field(
            "ends_on",
            "Last day",
            (_SALE_ENDS, _ENDS, "to, expiry, expiry date, expires, expires on, effective to"),
            FieldKind.DATE,
        ),
        Field("min_quantity", "Minimum quantity", ("min quantity, minimum quantity, min qty", "deal quantity")),
        *_PLACES,
        _further("audience", "For whom", "audience", "members only, club, club id"),
        _DEAL,
        *_OF_ANY_PRICE,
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
        _TAX_RATE,
    ),
    Role.STORES: (
        Field("store", "Store code", ("store code, store id, store no, store number", "store, code"), required=True),
        Field("name", "Name", ("name, store name",)),
        Field("region", "Region", ("region, area",)),
        Field("zone", "Zone", ("price zone, pricing zone", "zone")),
        Field("currency", "Currency", ("currency, currency code",)),
        Field("time_zone", "Time zone", ("time zone, tz",)),
        Field("surfaces", "Surfaces", ("surfaces, channels",)),
        Field("opens_at", "Opens at", ("opens at, opens, opening time",)),
        Field("closed_on", "Closed on", ("closed on, closed days",)),
        Field("active", "Active", ("active, is active",)),
    ),
    Role.HISTORY: _HISTORY,
}
ALIAS_FIELDS = ("alias", "barcode", "upc", "plu")
SURFACE_ROLES = (Role.SHELF, Role.POS, Role.DIGITAL)
# The tables that one check can be given.
CHECK_ROLES = (Role.BATCH, *SURFACE_ROLES, Role.PROMOTIONS, Role.CATALOGUE)
ALL_FIELDS = tuple(dict.fromkeys(field.name for fields in FIELDS.values() for field in fields))


def number_flag(name: str) -> str:
    """The column that says which of a price field's cells their format marks as a `Number`."""
    return f"{name}_is_number"
