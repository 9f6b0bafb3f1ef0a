"""Enter what an audited tag shows. No message here may give away a price."""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

import polars as pl
from django.db import transaction

from batches import jobs
from batches.checks import observations
from batches.checks.observations import AT_ONCE, InvalidObservation, Sending, UnlikelyPrice
from batches.domain.comparison.compare import Comparison
from batches.lib import clock
from batches.models import Audit, AuditItem, Job, Overcharge
from batches.readers.source import quoted
from rulebooks.judging import item_prices
from rulebooks.money import SCALE, Money
from rulebooks.terms import Surface

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

_UNLIKELY = "That is far from the usual price. Check it, and confirm it if it is right."


def enter(
    user: "User",
    audit: Audit,
    code: str,
    tag_price: str,
    till_price: str = "",
    *,
    confirmed: bool = False,
    sending: Sending = AT_ONCE,
) -> AuditItem:
    """With no `till_price`, the tag is held against the till's file."""
    store = audit.store
    observations.check_may_look(user, store)
    comparison = observations.untimed_comparison(store)
    row = observations.item_with_code(comparison, code)
    tag = _typed("tag_price", tag_price, audit, row, confirmed=confirmed)
    # Both are read for the tag's unit.
    rang = _typed("till_price", till_price, audit, row, confirmed=confirmed) if till_price.strip() else None
    excess = rang - tag if rang is not None else _file_less_tag(comparison, row, tag)
    if excess is None:
        raise InvalidObservation("till_price", "The till's file has no price to go by. Ring it up, and enter that too.")

    with transaction.atomic():
        jobs.lock(Job.Kind.CHECK_STORE, [store.pk])
        audit = Audit.objects.select_for_update().get(pk=audit.pk)
        items = list(audit.items.filter(absent=False))
        drawn = dict(zip(comparison.scene.identities([each.code for each in items]), items, strict=True))
        if not (item := drawn.get(row["identity"])):
            raise InvalidObservation("code", f"{quoted(code)} is not one of this audit's items.")
        if sending.taken_before(store):
            return item
        if audit.finished_at:
            raise InvalidObservation("code", "This audit is finished, and its result stands. Start another.")
        made_at = clock.now() - timedelta(seconds=sending.age_seconds)
        if item.entered and item.look and not observations.is_slip(item.look, user, made_at):
            raise InvalidObservation("code", "This item has been entered. If that was a mistake, withdraw it first.")
        Overcharge.objects.filter(look=item.look_id or 0).delete()
        look = observations.record_look(user, store, row, tag, tag_price, new_tag=False, sending=sending)
        item.look, item.till_price, item.rang, item.excess = look, tag + excess, rang is not None, excess
        item.times_entered += 1
        item.save()
        if rang is not None and excess > 0:
            when = {"sold_at": look.seen_at, "sold_on": clock.local_day(look.seen_at, store.zone)}
            prices = {"paid": rang, "price": rang, "tag_price": tag, "excess_minor": store.money.minor_units(excess)}
            Overcharge.objects.create(store=store, look=look, code=row["code"], quantity=SCALE, **when, **prices)
        elif rang is not None:
            store.overcharges.outstanding().filter(code=row["code"]).update(rang_right_since=True)
        audit.recount()
    return item


def _typed(field: str, text: str, audit: Audit, row: dict[str, Any], *, confirmed: bool) -> Money:
    try:
        price = observations.price_typed(text, audit.store, row)
    except InvalidObservation as error:
        raise InvalidObservation(field, str(error)) from None
    if not confirmed and observations.far_from(price, row):
        raise UnlikelyPrice(field, _UNLIKELY)
    return price


def _file_less_tag(comparison: Comparison, row: dict[str, Any], tag: Money) -> Money | None:
    [outcome] = comparison.outcomes_of(comparison.rows.filter(pl.col("identity") == row["identity"]))
    facts = outcome.facts._replace(shelf=tag, compared=(Surface.SHELF, Surface.POS))
    return item_prices(facts, outcome.rules, comparison.scene.currency).till_less_tag
