from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

SILENCE_MEANS_DEAD = timedelta(seconds=45)


def alive_since() -> datetime:
    return timezone.now() - SILENCE_MEANS_DEAD


class Job(models.Model):
    """Work to do. This row is the truth; django-q2's queue only wakes a worker."""

    class Kind(models.TextChoices):
        READ_UPLOAD = "read_upload"
        WATCH_HOURS = "watch_hours"
        CHECK_STORE = "check_store"
        STORE_HISTORY = "store_history"
        CHAIN_HISTORY = "chain_history"
        UNDO_IMPORT = "undo_import"
        COMPARE_ZONE = "compare_zone"
        JUDGE_SALES = "judge_sales"
        ANNOUNCE = "announce"
        DELIVER = "deliver"
        PULL_FEED = "pull_feed"

    # Couriers run these, so that no check waits on another machine.
    ERRANDS = (Kind.ANNOUNCE, Kind.DELIVER, Kind.PULL_FEED)

    kind = models.CharField(max_length=16, choices=Kind)
    # The id of an upload, a file, a store, a zone's first store, a feed or a channel.
    # 0 for the one job that watches the feeds' hours, and the one that announces.
    target = models.BigIntegerField()
    # Jobs of one lane run one at a time. It is the store, where plain code reads an upload for just one.
    lane = models.BigIntegerField(null=True)
    # However often it is asked for before a worker starts, it runs once.
    wanted = models.BooleanField(default=False)
    # When time alone will change the answer: a batch falls due, or a file becomes late.
    run_at = models.DateTimeField(null=True, db_index=True)
    # Waiting jobs are taken in this order.
    turn_at = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    claim = models.UUIDField(null=True, db_index=True)
    claimed_by = models.CharField(max_length=100, blank=True)
    claimed_pid = models.PositiveIntegerField(null=True)
    claimed_at = models.DateTimeField(null=True)
    claimed_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "target"], name="one_job_per_target")]
        indexes = [models.Index(fields=["turn_at", "id"], condition=models.Q(wanted=True), name="waiting_jobs")]

    def __str__(self) -> str:
        return f"{self.kind} {self.target}"


class Worker(models.Model):
    """The heartbeat of one `pricedesk worker`."""

    name = models.CharField(max_length=100, unique=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


def any_worker_alive() -> bool:
    return Worker.objects.filter(seen_at__gte=alive_since()).exists()
