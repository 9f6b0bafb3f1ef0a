"""What the rules on labels need beside the files: the store's own past, and what its zone charges."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

import polars as pl

from batches.domain.comparison.scene import Scene
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import PastPrice, Store, SurfaceState, ZonePrice
from batches.prices.queries import PriceHistory, states_of
from batches.readers.tables.cells import looked_up
from rulebooks.measures import EACH
from rulebooks.money import Money
from rulebooks.prices import PriceTerms
from rulebooks.terms import Surface

from .overcharges import charge_columns

PRIOR_PRICE_DAYS = timedelta(days=30)


class _Held(NamedTuple):
    since: datetime
    until: datetime
    price: Money
    # None where nothing says.
    on_sale: bool | None


def with_background(store: Store, scene: Scene, rows: pl.DataFrame) -> pl.DataFrame:
    found = {"zone_price": _zone_prices(store, scene), **charge_columns(store, scene, rows)}
    for surface in scene.shown:
        if rows[f"{surface}_terms"].null_count() < rows.height:
            own = rows.select(
                "identity", **{name: f"{surface}_{name}" for name in ("code", "price", "on_sale", "terms")}
            )
            for name, find in (
                ("lowest_before_sale", _lowest_before_sales),
                ("unit_price_set_at", _unit_prices_set_at),
            ):
                found[f"{surface}_{name}"] = looked_up(
                    pl.col("identity"), dict(find(store, scene, surface, own)), pl.Int64()
                )
    return rows.with_columns(**found)


def _zone_prices(store: Store, scene: Scene) -> pl.Expr:
    """Each holds only for as long as the till has the price that it was found at."""
    stored = list(ZonePrice.objects.filter(store=store))
    by_item = dict(zip(scene.identities([each.code for each in stored]), stored, strict=True)) if stored else {}
    found_at, usual = (
        looked_up(pl.col("identity"), {item: getattr(each, name) for item, each in by_item.items()}, pl.Int64())
        for name in ("till_price", "usual_price")
    )
    return pl.when(pl.col("pos_price") == found_at).then(usual)


def _lowest_before_sales(
    store: Store, scene: Scene, surface: Surface, rows: pl.DataFrame
) -> Iterator[tuple[str, Money]]:
    sales = rows.filter("on_sale", pl.col("terms").struct.field("prior_price") > 0)
    if sales.is_empty():
        return
    history = PriceHistory(store, scene.catalogue, sales["code"])
    aliases = {alias: code for code in sales["code"] for alias in scene.catalogue.codes(code)}
    imported: dict[tuple[str, str], list[_Held]] = {}
    for past in PastPrice.objects.filter(store=store, item_ref__in=among(aliases)).order_by("day"):
        since = clock.local_moment(past.day, store.zone)
        held = _Held(since, since + timedelta(days=1), past.price, None)
        imported.setdefault((aliases[past.item_ref], past.unit), []).append(held)
    # A tag speaks of what the till charged, too.
    sources = {surface, Surface.POS} if surface is Surface.SHELF else {surface}
    for identity, code, price, _, terms in sales.iter_rows():
        unit, lows = terms["unit"] or EACH, []
        for source in sources:
            states = [s for s in history.states(code) if s.surface == source and s.price and s.unit == unit]
            spans = [_Held(s.valid_from, s.valid_to or scene.now, s.price or 0, s.on_sale) for s in states]
            earlier = (each for each in imported.get((code, unit), ()) if not spans or each.until <= spans[0].since)
            lows += _before_the_sale([*earlier, *spans], price, scene.now)
        if lows:
            yield identity, min(lows)


def _before_the_sale(timeline: Sequence[_Held], sale_price: Money, now: datetime) -> list[Money]:
    """A sale that is cut further is still the same sale."""
    sale = list(
        takewhile(lambda held: held.price == sale_price if held.on_sale is None else held.on_sale, timeline[::-1])
    )
    began = sale[-1].since if sale else now
    return [held.price for held in timeline[: len(timeline) - len(sale)] if held.until > began - PRIOR_PRICE_DAYS]


def _unit_prices_set_at(
    store: Store, scene: Scene, surface: Surface, rows: pl.DataFrame
) -> Iterator[tuple[str, Money]]:
    terms = pl.col("terms").struct
    unmeasured = rows.filter(terms.field("unit_price") > 0, terms.field("units_in_pack") == 0)
    if unmeasured.is_empty():
        return
    stayed = states_of(store, surface=surface, unit_price_stayed=True).values_list("code", flat=True)
    suspects = unmeasured.filter(pl.col("identity").is_in(scene.identities(set(stayed))))
    history = PriceHistory(store, scene.catalogue, suspects["code"], surface)
    for identity, code, price, _, stated in suspects.iter_rows():
        first = _first_with_label(history.states(code), PriceTerms(**stated))
        if first and first.price and first.price != price:
            yield identity, first.price


def _first_with_label(states: Sequence[SurfaceState], terms: PriceTerms) -> SurfaceState | None:
    def has_it(state: SurfaceState) -> bool:
        return (state.unit, state.price_terms.unit_price) == (terms.unit or EACH, terms.unit_price)

    return next(reversed(list(takewhile(has_it, reversed(states)))), None)
