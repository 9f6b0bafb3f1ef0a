"""The exports of shop systems that are read with no mapping."""

from collections.abc import Collection

from batches.readers.formats.text import fold

from . import google, magento, shopify, square, woocommerce

PRESETS = {
    "google-merchant": google.PRESET,
    "shopify": shopify.PRESET,
    "woocommerce": woocommerce.PRESET,
    "square": square.PRESET,
    "magento": magento.PRESET,
}
_SIGNS = [(name, frozenset(map(fold, sign))) for name, preset in PRESETS.items() for sign in preset.signs]


def recognised(folded_headers: Collection[str]) -> str | None:
    name = next((name for name, sign in _SIGNS if sign.issubset(folded_headers)), None)
    # Google has no such attribute, and beside it an id may well be a row's number.
    return None if name == "google-merchant" and "sku" in folded_headers else name
