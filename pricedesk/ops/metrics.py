"""Figures for Prometheus. All are read from the database, so every web process gives the same."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from django.db.models import Count, Max, Min
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from batches import jobs
from batches.lib import clock
from batches.models import Channel, Delivery, Event, Feed, FeedAlert, Job, Store, Upload
from batches.models.jobs import any_worker_alive
from batches.selectors.readiness import Readiness, store_statuses


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Figures())
    return generate_latest(registry)


class _Figures(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now, statuses = clock.now(), store_statuses(Store.objects.all())
        yield _gauge("worker_up", "Whether a worker is alive.", {(): any_worker_alive()})
        lag = _zeros(Job.Kind) | {(kind,): seconds for kind, seconds in jobs.seconds_behind().items()}
        yield _gauge("job_lag_seconds", "How long the oldest waiting job is past its turn.", lag, "kind")
        stores = _zeros(Readiness) | Counter((status.readiness,) for status in statuses)
        yield _gauge("stores", "Stores by readiness.", stores, "readiness")
        for name, text in (("overcharges", "Unsettled overcharges"), ("overdue", "Overdue findings")):
            yield _gauge(name, f"{text}, summed over stores.", {(): sum(each.counts[name] for each in statuses)})

        read = Upload.objects.filter(state=Upload.State.DONE, withdrawn_at=None, feed__active=True).order_by()
        newest = dict(read.values_list("feed__code").annotate(Max("received_at")))
        ages = {
            (code,): (now - newest[code]).total_seconds() if code in newest else float("inf")
            for code in Feed.objects.filter(active=True).values_list("code", flat=True)
        }
        yield _gauge("feed_age_seconds", "Since the feed's newest file that was read.", ages, "feed")
        alerts = FeedAlert.objects.standing().order_by().values_list("kind").annotate(Count("pk"))
        standing = _zeros(FeedAlert.Kind) | {(kind,): count for kind, count in alerts}
        yield _gauge("feed_alerts", "Standing feed alerts.", standing, "kind")

        oldest = Event.objects.aggregate(at=Min("at"))["at"] or now
        yield _gauge(
            "outbox_lag_seconds", "The age of the oldest event not yet handed on.", {(): (now - oldest).total_seconds()}
        )
        logged = Delivery.objects.order_by().values_list("channel__kind", "state").annotate(Count("pk"))
        counted = _zeros(Channel.Kind, Delivery.State) | {(kind, state): count for kind, state, count in logged}
        yield _gauge("deliveries", "Deliveries in the log.", counted, "channel", "state")
        yield _gauge(
            "channels_failing", "Channels that keep failing.", {(): Channel.objects.filter(failing=True).count()}
        )


def _zeros(*labels: Iterable[str]) -> dict[Any, float]:
    return dict.fromkeys(product(*labels), 0)


def _gauge(name: str, text: str, values: Mapping[Any, float], *labels: str) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"pricedesk_{name}", text, labels=labels)
    for key, value in values.items():
        gauge.add_metric(list(map(str, key)), value)
    return gauge
