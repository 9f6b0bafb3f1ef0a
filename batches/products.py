"""The stored catalogue, in the shape that the join takes."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from uuid import UUID

from django.db import transaction
from django.db.models import Max, Q

from .bulk import among, insert_columns, take_turns
from .join import Catalogue
from .models import Alias, Placement, Product, Setup, Store
from .readers.catalogue import Entry
from .readers.codes import GTIN_DIGITS, as_gtin, tidy_code


def load_catalogue(store: Store | None = None) -> Catalogue:
    version = Setup.current().catalogue_version
    catalogue = _whole_catalogue(version) if version else Catalogue()
    if not store:
        return catalogue
    placed = Placement.objects.filter(store=store).exclude(surfaces=()).values_list("product__code", "surfaces")
    return catalogue.placed(dict(placed))


@lru_cache(maxsize=1)
def _whole_catalogue(version: UUID) -> Catalogue:
    listed = Product.objects.filter(listed=True).values_list("code", "surfaces")
    entries = {code: Entry(surfaces=surfaces or None) for code, surfaces in listed}
    for code, alias in Alias.objects.values_list("product__code", "code"):
        entries.setdefault(code, Entry()).aliases[alias] = 0
    return Catalogue(entries, version)


def ensure_products(descriptions: Mapping[str, str], catalogue: Catalogue, key: str = "text") -> list[int]:
    """The product that each of a file's codes means, in their order, making those that are new."""
    codes = catalogue.item_codes(list(descriptions), key)
    if key == "gtin":
        stored = _stored_in_other_lengths([code for code in codes if code not in catalogue.entries])
        codes = [stored.get(code, code) for code in codes]
    described = dict(zip(codes, descriptions.values(), strict=True))
    ids = _ids(described)
    if len(ids) < len(described):
        with transaction.atomic(savepoint=False):
            # Two stores' files may name a new product at once.
            take_turns("products")
            newest = Product.objects.aggregate(pk=Max("pk", default=0))["pk"]
            ids |= _ids(described.keys() - ids.keys()) if newest else {}
            new = sorted(described.keys() - ids.keys())
            insert_columns(Product, {"code": new, "description": list(map(described.__getitem__, new))})
            ids.update(Product.objects.filter(pk__gt=newest).values_list("code", "pk"))
    return list(map(ids.__getitem__, codes))


def _ids(codes: Iterable[str]) -> dict[str, int]:
    return dict(Product.objects.filter(code__in=among(codes)).values_list("code", "pk"))


def product_code(refs: Iterable[str], catalogue: Catalogue) -> dict[str, str]:
    """The product's own code for each of a history's, where a barcode stands at its full length."""
    codes = {ref: catalogue.item_code(ref, "gtin" if len(ref) == GTIN_DIGITS else "text") for ref in refs}
    barcodes = [code for code in codes.values() if len(code) == GTIN_DIGITS and code not in catalogue.entries]
    stored = _stored_in_other_lengths(barcodes)
    return {ref: stored.get(code, code) for ref, code in codes.items()}


def _stored_in_other_lengths(barcodes: list[str]) -> dict[str, str]:
    spelled = among(spelling for code in barcodes for spelling in spellings(code))
    stored = {as_gtin(code): code for code in Product.objects.filter(code__in=spelled).values_list("code", flat=True)}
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
