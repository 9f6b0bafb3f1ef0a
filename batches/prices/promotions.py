"""Which of the promotions on file stand for a store."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise

from django.db.models import Q

from batches.models import Product, Promotion, PromotionList, Store

# How long after its end a promotion can still explain a wrong price.
REMEMBERED = timedelta(days=60)
# How long ago a start or an end may be and still get its items checked.
CATCH_UP = timedelta(days=7)


class PromotionBook:
    def __init__(self, store: Store, since: date, product: Product | None = None) -> None:
        """`since` is the earliest day that will be judged. With a `product`, it holds that one's alone."""
        lists = _lists_of(store)
        self._rank = {each.pk: rank for rank, each in enumerate(lists)}
        self._lists = {each.pk: each for each in lists}
        self._newest_for_batch = {each.batch_ref: each.pk for each in lists}
        self._store = store

        self._promotions = Promotion.objects.filter(product=product) if product else Promotion.objects.all()
        on_file = self._promotions.filter(promotion_list__stores=store)
        undated = Q(starts_on=None, ends_on=None)
        dated = on_file.exclude(undated).filter(Q(ends_on=None) | Q(ends_on__gte=since - REMEMBERED))
        self.dated = self._standing(list(dated) if lists else [])
        for promotion in self._undated_and_dropped(since):
            self.dated[promotion.product_id].append(promotion)
        self._undated: dict[str, dict[int, list[Promotion]]] = {}

    def for_item(self, product_id: int, batch_ref: str, *, own_only: bool = False) -> list[Promotion]:
        """`own_only` keeps to the promotions that came with the batch."""
        own = self._undated_for(batch_ref).get(product_id, [])
        return own if own_only else own + self._undated_for("").get(product_id, []) + self.dated.get(product_id, [])

    def products(self, batch_ref: str) -> set[int]:
        """Those for which `for_item` may give any."""
        return {*self._undated_for(batch_ref), *self._undated_for(""), *self.dated}

    def _undated_for(self, batch_ref: str) -> dict[int, list[Promotion]]:
        """Those of the newest file that came with this batch, or with none."""
        if batch_ref not in self._undated:
            self._undated[batch_ref] = defaultdict(list)
            if newest := self._newest_for_batch.get(batch_ref):
                for promotion in self._promotions.filter(promotion_list=newest, starts_on=None, ends_on=None):
                    self._undated[batch_ref][promotion.product_id].append(promotion)
        return self._undated[batch_ref]

    def _standing(self, promotions: list[Promotion]) -> dict[int, list[Promotion]]:
        """A later file restates the promotion with the same item, scope and first day."""

        def identity(promotion: Promotion) -> tuple[int, str, date | None]:
            return promotion.product_id, promotion.scope, promotion.starts_on

        promotions.sort(key=lambda promotion: self._rank[promotion.promotion_list_id])
        last_stated = {identity(promotion): promotion.promotion_list_id for promotion in promotions}
        dropped_on = self._days_replaced()
        standing = defaultdict(list)
        for promotion in promotions:
            if last_stated[identity(promotion)] != promotion.promotion_list_id:
                continue
            # A promotion that its feed stops listing was called off, and ended the day before.
            if (day := dropped_on.get(promotion.promotion_list_id)) and (promotion.ends_on or day) >= day:
                if promotion.starts_on and promotion.starts_on >= day:
                    continue
                promotion.ends_on = day - timedelta(days=1)
            standing[promotion.product_id].append(promotion)
        return standing

    def _first_day(self, listed: PromotionList) -> date:
        """A file that comes once the doors are open cannot make that morning's prices wrong."""
        local = listed.taken_at.astimezone(self._store.zone)
        return local.date() + timedelta(days=local.time() >= self._store.opens_at)

    def _undated_and_dropped(self, since: date) -> Iterator[Promotion]:
        """A promotion with no dates ends when the next file leaves it out, and is then dated as ending."""
        alone = [each for each in self._lists.values() if not each.batch_ref]
        undated = self._promotions.filter(starts_on=None, ends_on=None)
        for earlier, later in pairwise(alone):
            if (day := self._first_day(later)) >= since - CATCH_UP:
                kept = set(undated.filter(promotion_list=later).values_list("product", "scope", "price"))
                for promotion in undated.filter(promotion_list=earlier):
                    if (promotion.product_id, promotion.scope, promotion.price) not in kept:
                        promotion.ends_on = day - timedelta(days=1)
                        yield promotion

    def _days_replaced(self) -> dict[int, date]:
        """For each complete list, the day of the next from its feed."""
        days: dict[int, date] = {}
        last: dict[int, int] = {}
        for each in self._lists.values():
            if feed := each.complete_for_id:
                if feed in last:
                    days[last[feed]] = self._first_day(each)
                last[feed] = each.pk
        return days


def _lists_of(store: Store) -> list[PromotionList]:
    return list(PromotionList.objects.filter(stores=store).order_by("taken_at", "pk"))
