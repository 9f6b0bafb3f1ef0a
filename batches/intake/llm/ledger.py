"""Count every call against the daily cap, and keep its tokens, time and cost."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import TruncDate

from batches.lib import clock
from batches.models import LlmCall, LlmTerms, Upload

from .client import Usage
from .config import LlmConfig
from .transport import CallFailed


def calls_today() -> QuerySet[LlmCall]:
    return LlmCall.objects.filter(started_at__gte=clock.local_moment(clock.local_day(clock.now(), UTC), UTC))


def daily_totals(days: int) -> list[dict[str, Any]]:
    """Newest first, with a row for each currency of a day."""
    first = clock.local_moment(clock.local_day(clock.now(), UTC) - timedelta(days=days - 1), UTC)
    calls = LlmCall.objects.filter(started_at__gte=first).annotate(day=TruncDate("started_at", tzinfo=UTC))
    totals = calls.values("day", "currency").annotate(
        calls=Count("pk"),
        failed=Count("pk", filter=~Q(outcome=LlmCall.Outcome.ANSWERED)),
        unpriced=Count("pk", filter=Q(cost=None, outcome=LlmCall.Outcome.ANSWERED)),
        tokens_in=Sum("input_tokens"),
        tokens_out=Sum("output_tokens"),
        total_cost=Sum("cost"),
    )
    return [dict(row) for row in totals.order_by("-day", "currency")]


@contextmanager
def metered(config: LlmConfig, upload: Upload | None, usage: Usage) -> Iterator[None]:
    with transaction.atomic():
        terms = LlmTerms.objects.select_for_update().get(pk=LlmTerms.current().pk)
        if calls_today().count() >= terms.daily_calls:
            raise CallFailed(
                f"The cap of {terms.daily_calls:,} model calls a day has been reached. "
                "Head office can raise it on the Readers page."
            )
        call = LlmCall.objects.create(
            upload=upload, provider=config.provider, model=config.name, currency=terms.currency
        )
    started = time.monotonic()
    try:
        yield
        call.outcome = LlmCall.Outcome.ANSWERED
    except CallFailed as error:
        call.outcome, call.error = LlmCall.Outcome.FAILED, str(error)
        raise
    finally:
        call.milliseconds = round(1000 * (time.monotonic() - started))
        call.input_tokens, call.output_tokens = usage.input_tokens, usage.output_tokens
        call.cost = terms.cost_of(usage.input_tokens, usage.output_tokens)
        call.save()
