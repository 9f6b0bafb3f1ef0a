"""A person's look at a shelf tag. It is evidence, and changes no price."""

from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.db import transaction

from rulebooks.terms import Surface

from . import clock, jobs
from .checking.requests import request_checks
from .models import Access, Check, Job, Observation, Store
from .products import product_named
from .readers.prices import NotAPrice, decimal_mark, has_unclear_comma, parse_price
from .readers.source import quoted

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class InvalidObservation(Exception):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@transaction.atomic
def observe(user: "User", store: Store, code: str, printed: str) -> Observation:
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

    observation = Observation.objects.create(
        store=store, product=product, price=_price(printed, store), printed=printed.strip(), seen_by=user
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
