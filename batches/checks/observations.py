"""A person's look at a shelf tag. It is evidence, and changes no price."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from uuid import UUID

import polars as pl
from django.core.exceptions import PermissionDenied
from django.db import transaction

from batches import jobs
from batches.captures.names import codes_with_barcode
from batches.captures.products import codes_meant, ensure_products, spellings
from batches.domain.comparison.compare import Comparison
from batches.jobs.checks import request_checks
from batches.jobs.sales import request_sales_judging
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
OLDEST_ENTRY_SECONDS = 3 * 24 * 3600


class InvalidObservation(Exception):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class UnlikelyPrice(InvalidObservation):
    pass


class UnknownItem(InvalidObservation):
    pass


@dataclass(frozen=True)
class Sending:
    """For an entry that may be sent late, or twice."""

    key: UUID | None = None
    # How long ago it was made. A phone's clock need not be right for this.
    age_seconds: int = 0

    def taken_before(self, store: Store) -> Observation | None:
        return Observation.with_withdrawn.filter(key=self.key, store=store).first() if self.key else None


AT_ONCE = Sending()


def observe(
    user: "User",
    store: Store,
    code: str,
    printed: str,
    *,
    confirmed: bool = False,
    new_tag: bool = False,
    sending: Sending = AT_ONCE,
) -> Observation:
    """A price that looks like a slip of the decimal mark is taken only once it is `confirmed`.

    Another price straight after the same person's last one corrects that, unless they have put up a `new_tag`.
    """
    check_may_look(user, store)
    item = item_with_code(untimed_comparison(store), code)
    price = price_typed(printed, store, item)
    if not confirmed and (usual := far_from(price, item)):
        message = f"That is far from {store.money.format(usual)}. Check it, and confirm it if it is right."
        raise UnlikelyPrice("price", message)
    return record_look(user, store, item, price, printed, new_tag=new_tag, sending=sending)


def check_may_look(user: "User", store: Store) -> None:
    if not Store.objects.for_user(user, Access.DESK).filter(pk=store.pk).exists():
        raise PermissionDenied("Recording a tag takes the desk role in this store.")
    if Surface.SHELF not in store.surfaces:
        raise InvalidObservation("code", "This store has no shelf tags to compare.")


def far_from(price: Money, item: dict[str, Any]) -> Money | None:
    """The item's usual price, if this is a tenth of it or ten times it."""
    # Another system's price may be for another unit.
    has_own_unit = item["shelf_terms"] and item["shelf_terms"]["unit"] and item["shelf_price"]
    names = ("shelf", "digital") if has_own_unit else ("batch", "pos", "shelf", "digital")
    usual = next((known for name in names if (known := item[f"{name}_price"])), None)
    return usual if usual and not usual < 10 * price < 100 * usual else None


@transaction.atomic
def record_look(
    user: "User", store: Store, item: dict[str, Any], price: Money, printed: str, *, new_tag: bool, sending: Sending
) -> Observation:
    jobs.lock(Job.Kind.CHECK_STORE, [store.pk])
    if taken := sending.taken_before(store):
        return taken
    seen_at = clock.now() - timedelta(seconds=sending.age_seconds)
    product = ensure_products([item["product_code"]])[item["product_code"]]
    last = Observation.objects.filter(store=store, product=product).order_by("pk").last()
    if last and is_slip(last, user, seen_at) and last.price != price and not new_tag:
        request_correction(Withdrawal.objects.create(observation=last, by=user, since=last.seen_at), [store.pk])
    look = Observation.objects.create(
        store=store,
        product_id=product,
        price=price,
        printed=printed.strip(),
        exported_price=item["shelf_price"],
        seen_by=user,
        seen_at=seen_at,
        key=sending.key,
    )
    request_checks([store.pk])
    if price != item["shelf_price"]:
        request_sales_judging([store], seen_at)
    return look


def is_slip(look: Observation, user: "User", next_at: datetime) -> bool:
    return look.seen_by == user and abs(next_at - look.seen_at) < SLIPS_ARE_CORRECTED_WITHIN


def untimed_comparison(store: Store) -> Comparison:
    """With each tag as exported, and every file counting however old it is."""
    scene = StoreView(store, clock.now()).scene
    untimed = [batch._replace(waits={}) for batch in scene.expected.batches]
    return Comparison(replace(scene, seen_tags=(), expected=replace(scene.expected, batches=untimed)))


def item_with_code(comparison: Comparison, text: str) -> dict[str, Any]:
    """Its joined row. An exact code comes before a barcode of another length."""
    scene, rows = comparison.scene, comparison.rows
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


def price_typed(printed: str, store: Store, item: dict[str, Any]) -> int:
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
