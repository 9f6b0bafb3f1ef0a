"""Give every stored verdict a row that names its store, and ask for each store's first whole check."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import iso4217
import msgpack
import zstandard
from django.db import migrations
from django.db.models import F, OuterRef, Q, Subquery
from django.utils import timezone

STAMPS = {"shelf": "shelf_confirmed_on", "pos": "pos_activated_on", "digital": "digital_published_on"}
COUNTS = {
    "aligned": "aligned",
    "authorised": "authorised_channel_price",
    "rounded": "rounding_difference",
    "not_propagated": "not_propagated",
}


def name_stores(apps: Any, _: object) -> None:
    check = apps.get_model("batches", "Check").objects.filter(pk=OuterRef("batch_check"))
    item = apps.get_model("batches", "Item").objects.filter(pk=OuterRef("item"))
    apps.get_model("batches", "Result").objects.update(
        store=Subquery(check.values("store")),
        rulebook=Subquery(check.values("rulebook")),
        product=Subquery(item.values("product")),
    )


def unpack_blocks(apps: Any, _: object) -> None:
    blocks, results = apps.get_model("batches", "AlignedBlock").objects, apps.get_model("batches", "Result")
    for pk in list(blocks.order_by("pk").values_list("pk", flat=True)):
        block = blocks.select_related("batch_check__store").get(pk=pk)
        results.objects.bulk_create((results(**fields) for fields in _results_in(block, apps)), batch_size=500)


def _results_in(block: Any, apps: Any) -> Iterator[dict[str, Any]]:
    check, columns = block.batch_check, msgpack.unpackb(zstandard.decompress(block.packed))
    items = apps.get_model("batches", "Item").objects.filter(batch=check.batch_id)
    near = items.filter(pk__range=(block.first_item, block.last_item)).values_list("pk", "product", "batch_price")
    known = {pk: (product, price) for pk, product, price in near}
    compared = tuple(map(str, block.compared))
    alike = {
        **{name: getattr(block, name) for name in ("batch_check_id", "created_at", "replaced_at")},
        **{f"{surface}_capture_id": getattr(block, f"{surface}_capture_id") for surface in STAMPS},
        "store_id": check.store_id,
        "rulebook_id": check.rulebook_id,
        "stage": "judged",
        "status": "aligned",
        "propagation": "complete",
        "compared": compared,
        "worst_gap_minor": 0,
        "overcharge_minor": 0 if {"shelf", "pos"} <= set(compared) else None,
        "flags": ("tag_unconfirmed",) if "shelf" in compared and not block.tags_confirmed else (),
    }
    decimals = next((each.exponent for each in iso4217.Currency if each.code == check.store.currency), None)
    for values in zip(*columns.values(), strict=True):
        own = dict(zip(columns, values, strict=True))
        product, price = known[own["item_id"]]
        reason = json.dumps({"code": "aligned", "batch": _printed(price, decimals)}, separators=(",", ":"))
        yield alike | own | {"product_id": product, "coded_reason": reason} | {f"{s}_price": price for s in compared}


def _printed(millionths: int, decimals: int | None) -> str:
    amount = Decimal(millionths).scaleb(-6).normalize()
    return f"{amount:.{max(2 if decimals is None else decimals, -int(amount.as_tuple().exponent))}f}"


def spread_counts(apps: Any, _: object) -> None:
    checks = apps.get_model("batches", "Check").objects
    for pk, counts in list(checks.values_list("pk", "counts")):
        checks.filter(pk=pk).update(**{column: counts.get(status, 0) for column, status in COUNTS.items()})


def note_exported_prices(apps: Any, _: object) -> None:
    """What price history says that each tag's export showed when a person looked."""
    looks, states = (apps.get_model("batches", name).objects for name in ("Observation", "SurfaceState"))
    aliases = apps.get_model("batches", "Alias").objects
    for pk, store, product, code, at in list(looks.values_list("pk", "store", "product", "product__code", "seen_at")):
        codes = [code, *aliases.filter(product=product).values_list("code", flat=True)]
        spelled = Q(code__in=codes) | Q(code__in=[each.zfill(14) for each in codes], is_barcode=True)
        before = states.filter(spelled, store=store, surface="shelf", valid_from__lte=at).order_by("valid_from", "pk")
        looks.filter(pk=pk).update(exported_price=before.values_list("price", flat=True).last())


def mark_prices_above_promotions(apps: Any, _: object) -> None:
    unmet = apps.get_model("batches", "Finding").objects.filter(
        closed_at=None, result__flags__contains="promotion_not_live"
    )
    for surface, scope in (("pos", "in_store"), ("digital", "digital")):
        above = {f"result__{surface}_price__gt": F("result__promotion_price"), "surfaces__contains": surface}
        unmet.filter(**above, result__promotion_scope__in=(scope, "all")).update(above_promotion=True)


def ask_for_checks(apps: Any, _: object) -> None:
    jobs = apps.get_model("batches", "Job").objects
    for store in apps.get_model("batches", "Store").objects.values_list("pk", flat=True):
        jobs.update_or_create(kind="check_store", target=store, defaults={"wanted": True, "turn_at": timezone.now()})


class Migration(migrations.Migration):
    dependencies = [("batches", "0009_results_of_a_store")]

    operations = [
        migrations.RunPython(step)
        for step in (
            name_stores,
            unpack_blocks,
            spread_counts,
            note_exported_prices,
            mark_prices_above_promotions,
            ask_for_checks,
        )
    ]
