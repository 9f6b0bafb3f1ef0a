"""What an item's tag said over a stretch of time: by the exports, and by the looks that outranked them."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from batches.captures.products import load_catalogue
from batches.captures.surfaces import shown_prices, standing_captures
from batches.domain.comparison.scene import Scene
from batches.domain.sales import Tag
from batches.lib import clock
from batches.models import Capture, Observation, Store
from rulebooks.prices import PriceTerms
from rulebooks.terms import Surface

# The till's file can tell a unit or a deposit that the tag's does not.
_AT_THE_TILL = (Surface.SHELF, Surface.POS)


def tags_between(store: Store, codes: Collection[str], start: datetime, end: datetime) -> dict[str, list[Tag]]:
    """By code, oldest first."""
    catalogue, tags = load_catalogue(), defaultdict[str, list[Tag]](list)
    changes = Capture.objects.of_store(store).trusted().filter(surface=Surface.SHELF, holds_from__range=(start, end))
    scene = None
    for moment in sorted({start, *changes.values_list("holds_from", flat=True)}):
        day = clock.local_day(moment, store.zone)
        shown = {s: shown_prices(store, standing_captures(store, s, moment, trusted=True), day) for s in _AT_THE_TILL}
        scene = Scene(store.money, shown, day, catalogue=catalogue)
        rows = pl.DataFrame({"code": list(codes)}, {"code": pl.String}).with_columns(identity=scene.identity)
        for surface in _AT_THE_TILL:
            own = (
                shown[surface].by_item(scene.identity).select("identity", pl.col("price", "terms").name.prefix(surface))
            )
            rows = rows.join(own, "identity", "left")
        for code, _, price, of_tag, _, of_till in rows.iter_rows():
            tag, till = PriceTerms.of(of_tag), PriceTerms.of(of_till)
            terms = tag._replace(unit=tag.unit or till.unit, deposit=max(tag.deposit, till.deposit))
            if not tags[code] or tags[code][-1][1:] != (price, terms):
                tags[code].append(Tag(moment, price, terms))
    assert scene
    looks: dict[str, list[list[Any]]] = defaultdict(list)
    standing = Observation.objects.filter(store=store, seen_at__lte=end).exclude(reprint__capture__holds_from__lt=start)
    seen = list(
        standing.order_by("seen_at").values_list("product__code", "price", "seen_at", "reprint__capture__holds_from")
    )
    for identity, (_, *look) in zip(scene.identities([code for code, *_ in seen]), seen, strict=True):
        looks[identity].append(look)
    for code, identity in zip(codes, scene.identities(codes), strict=True):
        exported = tags[code]
        for price, since, until in looks[identity]:
            tags[code] = _with_look(tags[code], exported, price, since, until or end + timedelta(days=1))
    return tags


def _with_look(tags: list[Tag], exported: list[Tag], price: int, since: datetime, until: datetime) -> list[Tag]:
    def export_at(moment: datetime) -> Tag:
        return next((tag for tag in reversed(exported) if tag.since <= moment), exported[0])._replace(since=moment)

    before, after = [tag for tag in tags if tag.since < since], [tag for tag in exported if tag.since > until]
    return [*before, export_at(since)._replace(price=price), export_at(until), *after]
