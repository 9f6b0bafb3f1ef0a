"""A person's look at a shelf tag. It is evidence, and changes no price."""

from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.db import transaction

from batches import jobs
from batches.captures.products import product_named
from batches.jobs.checks import request_checks
from batches.lib import clock
from batches.models import Access, Check, Item, Job, Observation, Store
from batches.readers.source import quoted
from batches.readers.values.prices import NotAPrice, decimal_mark, has_unclear_comma, parse_price
from rulebooks.terms import Surface

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class InvalidObservation(Exception):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class UnlikelyPrice(InvalidObservation):
    pass


@transaction.atomic
def observe(user: "User", store: Store, code: str, printed: str, *, confirmed: bool = False) -> Observation:
    """A price that looks like a slip of the decimal mark is taken only once it is `confirmed`."""
    if not Store.objects.for_user(user, Access.DESK).filter(pk=store.pk).exists():
        raise PermissionDenied("Recording a tag takes the desk role in this store.")
    if Surface.SHELF not in store.surfaces:
        raise InvalidObservation("code", "This store has no shelf tags to compare.")
    jobs.lock(Job.Kind.CHECK_STORE, [store.pk])
    product = product_named(code)
    today = clock.local_day(clock.now(), store.zone)
    checks = Check.objects.standing().filter(store=store, batch__items__product=product, batch__effective_on__lte=today)
    if product is None or not checks.exists():
        raise InvalidObservation("code", f"No batch in force in this store has the code {quoted(code)}.")

    price = _price(printed, store)
    items = Item.objects.filter(product=product, batch__in=checks.values("batch")).order_by("batch__effective_on", "pk")
    usual = items.values_list("batch_price", flat=True).last()
    if usual and not confirmed and not usual < 10 * price < 100 * usual:
        raise UnlikelyPrice(
            "price", f"That is far from {store.money.format(usual)}. Check it, and confirm it if it is right."
        )
    observation = Observation.objects.create(
        store=store, product=product, price=price, printed=printed.strip(), seen_by=user
    )
    request_checks([store.pk])
    # A batch that is no longer watched is woken for this one item.
    checks.update(state=Check.State.QUEUED)
    return observation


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
