"""A person's look at a shelf tag. It is evidence, and changes no price."""

from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import polars as pl
from django.core.exceptions import PermissionDenied
from django.db import transaction

from batches import jobs
from batches.captures.products import codes_meant, ensure_products, spellings
from batches.domain.comparison.compare import Comparison
from batches.jobs.checks import request_checks
from batches.lib import clock
from batches.models import Access, Job, Observation, Store, Withdrawal
from batches.readers.source import quoted
from batches.readers.values.codes import tidy_code
from batches.readers.values.prices import NotAPrice, decimal_mark, has_unclear_comma, parse_price
from rulebooks.terms import Surface

from .corrections import request_correction
from .view import StoreView

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

# Too soon for a new tag to have been printed and put up.
SLIPS_ARE_CORRECTED_WITHIN = timedelta(minutes=1)


class InvalidObservation(Exception):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class UnlikelyPrice(InvalidObservation):
    pass


class UnknownItem(InvalidObservation):
    pass


def observe(
    user: "User", store: Store, code: str, printed: str, *, confirmed: bool = False, new_tag: bool = False
) -> Observation:
    """A price that looks like a slip of the decimal mark is taken only once it is `confirmed`.

    Another price straight after the same person's last one corrects that, unless they have put up a `new_tag`.
    """
    if not Store.objects.for_user(user, Access.DESK).filter(pk=store.pk).exists():
        raise PermissionDenied("Recording a tag takes the desk role in this store.")
    if Surface.SHELF not in store.surfaces:
        raise InvalidObservation("code", "This store has no shelf tags to compare.")
    item = _item_with_code(store, code)
    price, exported = _price(printed, store), item["shelf_price"]
    usual = next((known for name in ("batch", "pos", "shelf", "digital") if (known := item[f"{name}_price"])), None)
    if usual and not confirmed and not usual < 10 * price < 100 * usual:
        raise UnlikelyPrice(
            "price", f"That is far from {store.money.format(usual)}. Check it, and confirm it if it is right."
        )

    with transaction.atomic():
        jobs.lock(Job.Kind.CHECK_STORE, [store.pk])
        product = ensure_products([item["product_code"]])[item["product_code"]]
        last = Observation.objects.filter(store=store, product=product).order_by("pk").last()
        just_now = last and last.seen_by == user and clock.now() - last.seen_at < SLIPS_ARE_CORRECTED_WITHIN
        if last and just_now and last.price != price and not new_tag:
            request_correction(Withdrawal.objects.create(observation=last, by=user, since=last.seen_at), [store.pk])
        observation = Observation.objects.create(
            store=store, product_id=product, price=price, printed=printed.strip(), exported_price=exported, seen_by=user
        )
        request_checks([store.pk])
    return observation


def _item_with_code(store: Store, text: str) -> dict[str, Any]:
    """Its joined row, with the tag as exported. An exact code comes before a barcode of another length."""
    scene = StoreView(store, clock.now()).scene
    untimed = [batch._replace(waits={}) for batch in scene.expected.batches]
    rows = Comparison(replace(scene, seen_tags=(), expected=replace(scene.expected, batches=untimed))).rows
    code = tidy_code(text)
    for spelled in ([code], spellings(code)):
        if len(found := rows.filter(pl.col("identity").is_in(scene.identities(spelled)))) == 1:
            item = found.with_columns(is_barcode=scene.is_barcode(pl.col("code"))).row(0, named=True)
            if not item["shelf_sold"]:
                raise InvalidObservation("code", f"The catalogue says that {quoted(code)} has no tag in this store.")
            [product_code] = codes_meant([item["code"]], scene.catalogue, "gtin" if item["is_barcode"] else "text")
            return item | {"product_code": product_code}
    raise UnknownItem("code", f"No file or batch of this store has the code {quoted(text)}.")


def _price(printed: str, store: Store) -> int:
    try:
        if has_unclear_comma(printed):
            raise NotAPrice("could have a decimal or a thousands comma: write it with a point, or without the comma")
        price = parse_price(printed, decimal_mark([printed]) or ".", store.currency)
    except NotAPrice as error:
        raise InvalidObservation("price", f"{quoted(printed)} {error}.") from None
    if price is None:
        raise InvalidObservation("price", "Enter the price that the tag shows.")
    return price
