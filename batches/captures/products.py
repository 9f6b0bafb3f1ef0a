"""The stored catalogue, in the shape that the join takes."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from batches.domain.catalogue import Catalogue, SoldOn
from batches.lib.bulk import advisory_lock, among, insert_columns
from batches.models import Alias, Placement, Product, Setup, Store
from batches.readers.tables.catalogue import CatalogueEntry
from batches.readers.values.codes import GTIN_DIGITS, as_gtin, tidy_code


def load_catalogue() -> Catalogue:
    version = Setup.current().catalogue_version
    return _whole_catalogue(version) if version else Catalogue()


def placements(store: Store) -> SoldOn:
    return dict(Placement.objects.filter(store=store).exclude(surfaces=()).values_list("product__code", "surfaces"))


@lru_cache(maxsize=1)
def _whole_catalogue(version: UUID) -> Catalogue:
    listed = Product.objects.filter(listed=True).values_list("code", "surfaces", "tax_rate")
    entries = {code: CatalogueEntry(surfaces=surfaces or None, tax_rate=rate) for code, surfaces, rate in listed}
    for code, alias in Alias.objects.values_list("product__code", "code"):
        entries.setdefault(code, CatalogueEntry()).aliases[alias] = 0
    return Catalogue(entries, version)


def codes_meant(refs: list[str], catalogue: Catalogue, key: str) -> list[str]:
    """The code of the product that each of a file's codes means, whether it is stored yet or not."""
    codes = [catalogue.item_code(ref, key) for ref in refs]
    if key != "gtin":
        return codes
    stored = _stored_in_other_lengths([code for code in codes if code not in catalogue.entries])
    return [stored.get(code, code) for code in codes]


def ensure_products(codes: Collection[str]) -> dict[str, int]:
    """The products' ids by their own codes, making those that are new."""
    ids = _ids(codes)
    if new := [code for code in dict.fromkeys(codes) if code not in ids]:
        with transaction.atomic(savepoint=False):
            # Two stores' files may name a new product at once.
            advisory_lock("products")
            made_meanwhile = _ids(new)
            insert_columns(Product, {"code": [code for code in new if code not in made_meanwhile]})
            ids |= _ids(new)
    return ids


def _ids(codes: Iterable[str]) -> dict[str, int]:
    # Sorted, so that the index is read in its own order.
    return dict(Product.objects.filter(code__in=among(sorted(codes))).values_list("code", "pk"))


def product_code(refs: Iterable[str], catalogue: Catalogue) -> dict[str, str]:
    """The product's own code for each of a history's, where a barcode stands at its full length."""
    codes = {ref: catalogue.item_code(ref) for ref in refs}
    barcodes = [ref for ref in codes if len(ref) == GTIN_DIGITS]
    return codes | dict(zip(barcodes, codes_meant(barcodes, catalogue, "gtin"), strict=True))


def _stored_in_other_lengths(barcodes: list[str]) -> dict[str, str]:
    spelled = among(spelling for code in barcodes for spelling in spellings(code))
    stored = {as_gtin(code): code for code in Product.objects.filter(code__in=spelled).values_list("code", flat=True)}
    return {code: stored.setdefault(as_gtin(code), code) for code in barcodes}


def spellings(code: str) -> list[str]:
    """A barcode in each of its lengths; any other code as it is."""
    if not (code.isdigit() and len(as_gtin(code)) == GTIN_DIGITS):
        return [code]
    digits = as_gtin(code).lstrip("0") or "0"
    return list(dict.fromkeys([code, *(digits.zfill(length) for length in range(len(digits), GTIN_DIGITS + 1))]))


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


def aisles(store: Store) -> dict[str, str]:
    """By product's code."""
    chain = Product.objects.exclude(aisle="").values_list("code", "aisle")
    return dict(chain) | dict(
        Placement.objects.filter(store=store).exclude(aisle="").values_list("product__code", "aisle")
    )
