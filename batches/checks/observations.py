"""A person's look at a shelf tag. It is evidence, and changes no price."""

from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import polars as pl
from django.core.exceptions import PermissionDenied
from django.db import transaction

from batches import jobs
from batches.captures.names import codes_with_barcode
from batches.captures.products import codes_meant, ensure_products, spellings
from batches.domain.comparison.compare import Comparison
from batches.jobs.checks import request_checks
from batches.lib import clock
from batches.models import Access, Job, Observation, Store, Withdrawal
from batches.readers.source import quoted
from batches.readers.values.codes import mended_barcode, tidy_code
from batches.readers.values.prices import NotAPrice, decimal_mark, has_unclear_comma
from batches.readers.values.stated import StatedPrice, parse_stated
from rulebooks.measures import converted, in_words, kind_of
from rulebooks.money import Currency, Money, Rounding
from rulebooks.prices import PriceTerms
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
    price, exported = _price(printed, store, item), item["shelf_price"]
    # Another system's price may be for another unit.
    others = () if item["shelf_terms"] and item["shelf_terms"]["unit"] and exported else ("batch", "pos")
    usual = next((known for name in (*others, "shelf", "digital") if (known := item[f"{name}_price"])), None)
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
    weighed = spellings(mended_barcode(code, scale_prefixes=["2"]))
    for spelled in ([code], spellings(code), codes_with_barcode(scene, code), weighed):
        if len(found := rows.filter(pl.col("identity").is_in(scene.identities(spelled)))) == 1:
            item = found.with_columns(is_barcode=scene.is_barcode(pl.col("code"))).row(0, named=True)
            if not item["shelf_sold"]:
                raise InvalidObservation("code", f"The catalogue says that {quoted(code)} has no tag in this store.")
            [product_code] = codes_meant([item["code"]], scene.catalogue, "gtin" if item["is_barcode"] else "text")
            return item | {"product_code": product_code}
    raise UnknownItem("code", f"No file or batch of this store has the code {quoted(text)}.")


def _price(printed: str, store: Store, item: dict[str, Any]) -> int:
    """In the unit that the files price the item by."""
    try:
        if not (mark := decimal_mark([printed], store.currency)) and has_unclear_comma(printed):
            raise NotAPrice("could have a decimal or a thousands comma: write it with a point, or without the comma")
        price = _as_exported(parse_stated(printed, mark or ".", store.currency), item, store.money)
    except NotAPrice as error:
        raise InvalidObservation("price", f"{quoted(printed)} {error}.") from None
    if price is None:
        raise InvalidObservation("price", "Enter the price that the tag shows.")
    return price


def _as_exported(stated: StatedPrice, item: dict[str, Any], currency: Currency) -> Money | None:
    tag, till = (PriceTerms.of(item[f"{surface}_terms"]) for surface in (Surface.SHELF, Surface.POS))
    if stated.price is None:
        if stated.deal and not tag.deal_only:
            raise NotAPrice("is a deal. Enter the price of one item")
        return stated.deal and currency.round(-(-stated.deal.total // stated.deal.quantity), Rounding.UP)
    price, unit = stated.price - stated.deposit * stated.deposit_included, tag.unit or item["batch_unit"] or till.unit
    if stated.unit and unit and kind_of(stated.unit) != kind_of(unit):
        raise NotAPrice(
            f"is for another unit than the item's, which is {in_words(unit)}. If the tag says so, replace it"
        )
    return currency.round(converted(price, stated.unit, unit)) if unit and stated.unit not in ("", unit) else price
