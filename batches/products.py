"""The stored catalogue, in the shape that the join takes."""

from collections.abc import Iterable, Mapping

from django.db.models import Q

from .bulk import chunked
from .join import Catalogue
from .models import Alias, Placement, Product, Store
from .readers.catalogue import Entry
from .readers.codes import GTIN_DIGITS, as_gtin, tidy_code


def load_catalogue(store: Store | None = None) -> Catalogue:
    listed = Product.objects.filter(listed=True).values_list("code", "surfaces")
    entries = {code: Entry(surfaces=surfaces or None) for code, surfaces in listed}
    for code, alias in Alias.objects.values_list("product__code", "code"):
        entries.setdefault(code, Entry()).aliases[alias] = 0
    if store:
        for code, surfaces in Placement.objects.filter(store=store).values_list("product__code", "surfaces"):
            if surfaces:
                entries.setdefault(code, Entry()).surfaces = surfaces
    return Catalogue(entries)


def ensure_products(descriptions: Mapping[str, str], catalogue: Catalogue, key: str = "text") -> dict[str, int]:
    """The product that each of a file's codes means, making those that are new."""
    own_codes = {code: catalogue.item_code(code, key) for code in descriptions}
    if key == "gtin":
        own_codes |= _stored_in_other_lengths([code for code in own_codes if own_codes[code] not in catalogue.entries])
    described = {own_codes[code]: description for code, description in descriptions.items()}
    ids: dict[str, int] = {}
    for codes in chunked(sorted(described)):
        known = Product.objects.filter(code__in=codes).values_list("code", "pk")
        ids.update(known)
        if new := [Product(code=code, description=described[code]) for code in codes if code not in ids]:
            Product.objects.bulk_create(new, ignore_conflicts=True)
            ids.update(known.all())
    return {code: ids[own_code] for code, own_code in own_codes.items()}


def _stored_in_other_lengths(barcodes: list[str]) -> dict[str, str]:
    stored: dict[str, str] = {}
    for chunk in chunked(spelling for code in barcodes for spelling in spellings(code)):
        stored |= {
            as_gtin(code): code for code in Product.objects.filter(code__in=chunk).values_list("code", flat=True)
        }
    return {code: stored.setdefault(as_gtin(code), code) for code in barcodes}


def spellings(code: str) -> list[str]:
    """A barcode in each of its lengths; any other code as it is."""
    if not (code.isdigit() and len(as_gtin(code)) == GTIN_DIGITS):
        return [code]
    digits = code.lstrip("0") or "0"
    return [digits.zfill(length) for length in range(len(digits), GTIN_DIGITS + 1)]


def product_named(text: str) -> Product | None:
    """The one product that a code means. An exact match comes before a barcode of another length."""
    code = tidy_code(text)
    if alias := Alias.objects.filter(code=code).select_related("product").first():
        return alias.product
    if exact := Product.objects.filter(code=code).first():
        return exact
    aliased = Alias.objects.filter(code__in=spellings(code)).values("product")
    found = list(Product.objects.filter(Q(code__in=spellings(code)) | Q(pk__in=aliased))[:2])
    return found[0] if len(found) == 1 else None


def aisles(store: Store, products: Iterable[Product]) -> dict[int, str]:
    own = dict(Placement.objects.filter(store=store).exclude(aisle="").values_list("product", "aisle"))
    return {product.pk: own.get(product.pk, product.aisle) for product in products}
