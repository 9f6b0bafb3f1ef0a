"""What a mistake stored, and the verdicts that rest on it. The same before it is withdrawn and after."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from batches.lib.bulk import among
from batches.models import Capture, Check, Promotion, PromotionList, Withdrawal
from rulebooks.terms import SURFACES


def captures_of(withdrawal: Withdrawal) -> QuerySet[Capture]:
    captures = Capture.with_withdrawn
    return captures.filter(file__upload=withdrawal.upload) if withdrawal.upload else captures.none()


def promotion_lists_of(withdrawal: Withdrawal) -> QuerySet[PromotionList]:
    lists = PromotionList.objects
    return lists.filter(file__upload=withdrawal.upload) if withdrawal.upload else lists.none()


def checks_of(withdrawal: Withdrawal, store_ids: Collection[int]) -> QuerySet[Check]:
    checks = Check.objects.filter(store__in=among(store_ids))
    if withdrawal.observation:
        return checks.none()
    return checks.filter(sent_with=withdrawal.upload) if withdrawal.upload else checks.filter(batch=withdrawal.batch)


def results_resting_on(withdrawal: Withdrawal, store_ids: Collection[int]) -> Q:
    promoted = Promotion.objects.filter(promotion_list__in=promotion_lists_of(withdrawal)).values("product")
    causes = Q(item__batch__in=checks_of(withdrawal, store_ids).values("batch"))
    causes |= Q(product__in=promoted, evidence__has_key="promotions", created_at__lte=withdrawal.at)
    for surface in SURFACES:
        causes |= Q((f"{surface}_capture__in", captures_of(withdrawal)))
    if withdrawal.observation:
        causes |= Q(observation=withdrawal.observation)
    return causes & Q(store__in=among(store_ids), created_at__gte=withdrawal.since)
