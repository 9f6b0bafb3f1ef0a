"""Which of the promotions on file stand for a store."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from batches.domain.comparison.scene import ItemPromotion
from batches.lib.bulk import among
from batches.models import Promotion, PromotionList, Store
from rulebooks.promotions import PromotionTerms
from rulebooks.terms import Audience, Scope

# How long after its end a promotion can still explain a wrong price.
REMEMBERED = timedelta(days=60)
# How long ago a start or an end may be and still get its items checked.
CATCH_UP = timedelta(days=7)
# For how long a start's or an end's regular prices follow price history, which may at first be behind.
REPRICED_FOR = timedelta(days=1)
_UNDATED = Q(starts_on=None, ends_on=None)


class _Stated(NamedTuple):
    promotion: ItemPromotion
    # The last list that states it.
    last: PromotionList

    def ending_before(self, day: date) -> ItemPromotion:
        return self.promotion._replace(terms=self.promotion.terms._replace(ends_on=day - timedelta(days=1)))


class PromotionBook:
    def __init__(
        self, store: Store, since: date, codes: Collection[str] | None = None, *, known_by: datetime | None = None
    ) -> None:
        """Those that ended before `since` are left out. With `codes`, it holds those products' alone."""
        self._store, self._horizon = store, since
        stands = Q(file__upload__withdrawn_at=None) & (Q(file__upload__finished_at__lte=known_by) if known_by else Q())
        # A withdrawn list says nothing, but still holds the rows of those that continue it.
        self._stored = list(store.promotion_lists.annotate(stands=stands).order_by("taken_at", "pk"))
        lists = [each for each in self._stored if each.stands]
        self._lists = {each.pk: each for each in lists}
        self._rank = {each.pk: rank for rank, each in enumerate(self._stored)}
        self._newest_for_batch = {each.batch_ref: each for each in lists}
        # For each stored list: the last that stands in its chain up to there, and in the whole of its chain.
        self._latest: dict[int | None, PromotionList | None] = {None: None}
        for each in self._stored:
            self._latest[each.pk] = each if each.stands else self._latest[each.continues_id]
        self._ends: dict[int | None, PromotionList | None] = {}
        for each in reversed(self._stored):
            self._ends[each.continues_id] = self._ends.setdefault(each.pk, self._latest[each.pk])
        self._rows = (
            Promotion.objects.all() if codes is None else Promotion.objects.filter(product__code__in=among(codes))
        )
        # Those with dates, and those with none that a later file has ended.
        self.dated = [*self._dated(), *self._undated_and_left_out(since)] if lists else []

    def undated(self, batch_refs: Iterable[str]) -> list[ItemPromotion]:
        """Those of the newest file that came with each of these batches. A blank stands for no batch."""
        newest = {self._newest_for_batch[ref] for ref in batch_refs if ref in self._newest_for_batch}
        rows = self._rows.filter(_UNDATED, promotion_list__in=self._leading_to(newest))
        stated = self._read(rows.filter(Q(dropped_by=None) | Q(dropped_by__in=self._after(newest)))) if newest else []
        return [promotion._replace(batch_ref=last.batch_ref) for promotion, last in stated]

    def next_turn(self, today: date) -> date | None:
        """The next day on which one starts, or has ended."""
        starts = (each.terms.starts_on for each in self.dated)
        ends = (last + timedelta(days=1) for each in self.dated if (last := each.terms.ends_on) and last < date.max)
        return min((day for day in (*starts, *ends) if day and day > today), default=None)

    def _dated(self) -> Iterator[ItemPromotion]:
        """A later file restates the promotion with the same item, scope, first day, quantity and audience."""
        called_off_on = self._days_replaced()
        long_gone = {self._lists[pk] for pk, day in called_off_on.items() if day < self._horizon}
        forgotten = (
            Q(ends_on__lt=self._horizon)
            | Q(dropped_by__in=self._after(long_gone))
            | Q(promotion_list__in=self._leading_to(long_gone))
        )
        on_file = self._rows.filter(promotion_list__in=among(self._rank)).exclude(_UNDATED)
        stated = self._read(on_file.exclude(forgotten))
        # One that ended long ago can be the last word on an older statement of it, which ran for longer.
        if older := [each for each in stated if self._rank[each.last.pk] < len(self._rank) - 1]:
            stated += self._read(
                on_file.filter(forgotten, product__code__in=among({each.promotion.code for each in older}))
            )

        stated.sort(key=lambda each: self._rank[each.last.pk])
        last_word = {_identity(each.promotion): each.last for each in stated}
        for each in (each for each in stated if last_word[_identity(each.promotion)] is each.last):
            promotion, (_, _, starts_on, ends_on, *_) = each.promotion, each.promotion.terms
            # A promotion that its feed stops listing was called off, and ended the day before.
            if (day := called_off_on.get(each.last.pk)) and (ends_on or day) >= day:
                if starts_on and starts_on >= day:
                    continue
                promotion = each.ending_before(day)
            if (promotion.terms.ends_on or self._horizon) >= self._horizon:
                yield promotion

    def _undated_and_left_out(self, since: date) -> Iterator[ItemPromotion]:
        """A promotion with no dates ends when the next file leaves it out."""
        alone = pairwise(each for each in self._lists.values() if not each.batch_ref)
        following: dict[PromotionList, PromotionList] = {
            earlier: later for earlier, later in alone if self._first_day(later) >= since
        }
        if not following:
            return
        recent = {*following, *following.values()}
        rows = self._rows.filter(
            _UNDATED, promotion_list__in=self._leading_to({self._ends[each.pk] for each in recent})
        )
        stated = self._read(
            rows.filter(Q(dropped_by=None) | Q(dropped_by__taken_at__gte=min(r.taken_at for r in recent)))
        )
        last_word = {each.promotion[:2]: each for each in sorted(stated, key=lambda each: self._rank[each.last.pk])}
        for each in last_word.values():
            if later := following.get(each.last):
                yield each.ending_before(self._first_day(later))

    def _read(self, rows: QuerySet[Promotion]) -> list[_Stated]:
        """Those that a standing list states."""
        names = ("pk", "product__code", "promotion_list", "dropped_by__continues", *PromotionTerms._fields)
        stated = []
        for pk, code, first, before_dropped, price, scope, *others, audience in rows.values_list(*names):
            last = self._latest.get(before_dropped) if before_dropped else self._ends[first]
            if last and self._rank[last.pk] >= self._rank[first]:
                terms = PromotionTerms._make((price, Scope(scope), *others, Audience(audience)))
                stated.append(_Stated(ItemPromotion(code, terms, pk), last))
        return stated

    def _leading_to(self, ends: Collection[PromotionList | None]) -> Any:
        return among(each.pk for each in self._stored if self._ends[each.pk] in ends)

    def _after(self, lists: Collection[PromotionList]) -> Any:
        """The stored lists that continue these, with none that stands in between."""
        return among(each.pk for each in self._stored if self._latest[each.continues_id] in lists)

    def _first_day(self, listed: PromotionList) -> date:
        """A file that comes once the doors are open cannot make that morning's prices wrong."""
        local = listed.taken_at.astimezone(self._store.zone)
        return local.date() + timedelta(days=local.time() >= self._store.opens_at)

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


def ever_stated(stores: Collection[Store]) -> QuerySet[Promotion]:
    """By a list that stands, though a later one may have restated them or called them off."""
    lists = PromotionList.objects.filter(stores__in=stores)
    rows = Promotion.objects.filter(promotion_list__in=lists.values("pk"))
    for withdrawn in lists.filter(file__upload__withdrawn_at__isnull=False).distinct():
        # Its rows count only if they last into the next list of its chain that stands.
        onward = [withdrawn]
        while (following := getattr(onward[-1], "continuation", None)) and following.file.upload.withdrawn_at:
            onward.append(following)
        dropped_on_the_way = Q(dropped_by__in=[*onward, following]) if following else Q()
        rows = rows.exclude(dropped_on_the_way & Q(promotion_list=withdrawn))
    return rows


def _identity(promotion: ItemPromotion) -> tuple[object, ...]:
    terms = promotion.terms
    return promotion.code, terms.scope, terms.starts_on, terms.quantity, terms.audience
