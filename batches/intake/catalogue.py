"""Load the catalogue. A file changes what it states, and leaves the rest."""

import uuid
from collections.abc import Collection
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef

from batches.captures.products import ensure_products
from batches.domain.lifecycle import State
from batches.findings import tallies
from batches.lib import bulk, clock
from batches.models import Action, Alias, Finding, Item, Placement, Product, Promotion, Result, Setup, Store
from batches.readers.roles import ALIAS_FIELDS
from batches.readers.source import Problem
from batches.readers.tables.catalogue import CatalogueRows, disputed_alias
from rulebooks.sentences import coded


def save_catalogue(rows: CatalogueRows, columns: Collection[str]) -> list[Problem]:
    """`columns` are those that the file has. Returns the conflicts with what was stored before."""
    ids = ensure_products(rows.entries)
    stated = [name for name in ("description", "surfaces", "aisle", "tax_rate") if name in columns]
    products = (
        Product(
            pk=ids[code],
            listed=True,
            description=entry.description,
            surfaces=entry.surfaces or (),
            aisle=entry.aisle,
            tax_rate=entry.tax_rate,
        )
        for code, entry in rows.entries.items()
    )
    bulk.update(Product, products, ["listed", *stated])
    Setup.change(catalogue_version=uuid.uuid4())
    return _save_aliases(rows, ids, replace=any(name in columns for name in ALIAS_FIELDS))


def save_placements(rows: CatalogueRows, store: Store) -> None:
    ids = ensure_products(rows.entries)
    Placement.objects.bulk_create(
        (
            Placement(store=store, product_id=ids[code], surfaces=entry.surfaces or (), aisle=entry.aisle)
            for code, entry in rows.entries.items()
        ),
        batch_size=200,
        update_conflicts=True,
        unique_fields=["store", "product"],
        update_fields=["surfaces", "aisle"],
    )


def _save_aliases(rows: CatalogueRows, ids: dict[str, int], *, replace: bool) -> list[Problem]:
    stored = dict(Alias.objects.values_list("code", "product__code"))
    own_codes = set(Product.objects.filter(listed=True).values_list("code", flat=True))
    owners = {alias: code for alias, code in stored.items() if not (replace and code in rows.entries)}
    problems = []
    for code, entry in rows.entries.items():
        if rival := owners.pop(code, None):
            problems.append(Problem(rows.file, entry.line, disputed_alias(code, {code, rival})))
        for alias, line in entry.aliases.items():
            if rival := owners.pop(alias, None) or (alias if alias in own_codes else None):
                problems.append(Problem(rows.file, line, disputed_alias(alias, {code, rival})))
            else:
                owners[alias] = code
    owners = {alias: code for alias, code in owners.items() if alias not in rows.disputed}

    Alias.objects.filter(code__in=bulk.among(a for a, code in stored.items() if owners.get(a) != code)).delete()
    bulk.insert(Alias, ({"code": a, "product_id": ids[code]} for a, code in owners.items() if stored.get(a) != code))
    _merge_products_now_aliased()
    return problems


def _merge_products_now_aliased() -> None:
    """A code may be in use before the catalogue says whose alias it is. Its past moves to that product."""
    in_use = reduce(or_, (Exists(model.objects.filter(product=OuterRef("pk"))) for model in (Item, Promotion, Finding)))
    withdrawn = []
    for stray in Product.objects.filter(in_use, listed=False, code__in=Alias.objects.values("code")):
        product = Alias.objects.get(code=stray.code).product
        for finding in Finding.objects.live().filter(product=stray):
            if Finding.objects.live().filter(product=product, store=finding.store_id).exists():
                finding.state, finding.closed_at, finding.updated_at = State.WITHDRAWN, clock.now(), clock.now()
                finding.version += 1
                finding.save()
                withdrawn.append(finding)
                note = coded("aliased", alias=stray.code, owner=product.code)
                Action.objects.create(finding=finding, kind=Action.Kind.WITHDRAWN, note=note)
        Result.objects.current().filter(product=stray, batch_check=None).update(replaced_at=clock.now())
        for model in (Item, Promotion, Finding, Result):
            model._default_manager.filter(product=stray).update(product=product)
    tallies.mark_changed(withdrawn)
