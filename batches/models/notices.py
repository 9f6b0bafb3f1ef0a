import uuid
from datetime import timedelta

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Q

from batches.lib import clock

from .fields import FlagsField
from .stores import Store

# A channel that has had nothing but failures for this long is reported to head office.
FAILING_AFTER = timedelta(minutes=30)


class Event(models.Model):
    """The outbox. A row is written in the transaction that causes it, and a job then hands it to the channels."""

    class Type(models.TextChoices):
        OPENED = "findings.opened", "Findings opened"
        VERIFIED = "findings.verified", "Fixes verified"
        OVERDUE = "findings.overdue", "Findings overdue"
        ACTED_ON = "findings.acted_on", "Findings acted on"
        READINESS = "store.readiness_changed", "Readiness changed"
        INCIDENT = "incident.opened", "Incident opened"
        FEED_ALERT = "feed.alert", "Feed alert"
        UPLOAD_FAILED = "upload.failed", "Upload failed"

    type = models.CharField(max_length=24, choices=Type)
    # Null for what concerns several stores, or none.
    store = models.ForeignKey(Store, models.PROTECT, null=True, related_name="+", db_index=False)
    at = models.DateTimeField(default=clock.now)
    # Counts and ids. batches.notices.payloads makes the message of them.
    facts = models.JSONField(encoder=DjangoJSONEncoder)

    def __str__(self) -> str:
        return self.type


class Channel(models.Model):
    """Somewhere that messages go. There is one for all mail."""

    class Kind(models.TextChoices):
        WEBHOOK = "webhook"
        CHAT = "chat"
        MAIL = "mail"

    kind = models.CharField(max_length=8, choices=Kind)
    name = models.CharField(max_length=100, blank=True)
    # Less whatever may be secret.
    shown_url = models.TextField(blank=True)
    sealed_url = models.TextField(blank=True)
    sealed_secret = models.TextField(blank=True)
    events = FlagsField()
    stores = models.ManyToManyField(Store, blank=True, related_name="+", help_text="Choose none for every store.")
    active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=clock.now)
    # Both are cleared by a delivery.
    first_failure_at = models.DateTimeField(null=True)
    failing = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["kind"], condition=Q(kind="mail"), name="one_mail_channel")]

    def __str__(self) -> str:
        return self.name or self.shown_url

    @classmethod
    def for_mail(cls) -> "Channel":
        return cls.objects.get_or_create(kind=cls.Kind.MAIL, defaults={"name": "Mail"})[0]


class Delivery(models.Model):
    """One message on one channel, with how its last try went."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries")
    # The same on every try, so that a receiver can tell a repeat.
    message_id = models.UUIDField(default=uuid.uuid4)
    # An event's type, or a kind of mail.
    type = models.CharField(max_length=24)
    subject = models.TextField()
    body = models.TextField()
    # For mail: whom it is for, and the stores that it speaks of. Null where it is for head office alone.
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    store_ids = models.JSONField(null=True)

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    created_at = models.DateTimeField(default=clock.now)
    due_at = models.DateTimeField(default=clock.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["channel", "state", "due_at"], name="deliveries_by_state")]

    def __str__(self) -> str:
        return self.subject


class ToldTrouble(models.Model):
    """A person has been mailed that this began, and not yet that it has ended."""

    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=100)
    title = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "key"], name="told_once")]

    def __str__(self) -> str:
        return self.title


class ToldReadiness(models.Model):
    """What was last said of a store."""

    store = models.OneToOneField(Store, models.CASCADE, primary_key=True, related_name="+")
    readiness = models.CharField(max_length=12, default="unknown")
    digest_on = models.DateField(null=True)

    def __str__(self) -> str:
        return self.readiness
