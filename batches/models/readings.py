from decimal import Decimal

from django.conf import settings
from django.core.validators import MaxValueValidator
from django.db import models

from batches.lib import clock
from rulebooks.money import Currency, Money

from .fields import MoneyField
from .stores import validate_currency
from .uploads import SourceFile, Upload


class LlmReading(models.Model):
    """What a language model was sent of one record, and what came of it."""

    file = models.OneToOneField(SourceFile, models.CASCADE, related_name="reading")
    provider = models.CharField(max_length=20)
    model = models.CharField(max_length=200)
    prompt_id = models.CharField(max_length=12)
    # A message for each piece, and the replies so far. A worker that dies does not pay for them twice.
    sent = models.JSONField(default=list)
    replies = models.JSONField(default=list)

    # Once every piece is in: LlmRecord.items_json, and what was read of the batch as a whole.
    items = models.JSONField(default=list)
    batch_ref = models.TextField(blank=True)
    effective_on = models.DateField(null=True)
    problems = models.JSONField(default=list)

    confirmed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    confirmed_at = models.DateTimeField(null=True)
    # The items that the person found wrong.
    misread = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"{self.file} as read by {self.model}"

    @property
    def complete(self) -> bool:
        """The row is made before the first call, which may fail."""
        return len(self.replies) == len(self.sent)


class LlmTerms(models.Model):
    """The one row of limits and rates. Locking it is how workers take turns at the daily cap."""

    daily_calls = models.PositiveIntegerField(
        "calls a day",
        default=500,
        validators=[MaxValueValidator(1_000_000)],
        help_text="From midnight UTC, over all workers, with retries. Zero stops all calls.",
    )
    currency = models.CharField(max_length=3, default="USD", validators=[validate_currency])
    # For a million tokens. Null until an admin says, since an unknown cost is not a free one.
    input_rate = MoneyField(null=True)
    output_rate = MoneyField(null=True)

    def __str__(self) -> str:
        return "The model's limits and rates"

    @classmethod
    def current(cls) -> "LlmTerms":
        return cls.objects.get_or_create(pk=1)[0]

    def cost_of(self, input_tokens: int | None, output_tokens: int | None) -> Money | None:
        if input_tokens is None or output_tokens is None or self.input_rate is None or self.output_rate is None:
            return None
        return round(Decimal(input_tokens * self.input_rate + output_tokens * self.output_rate) / 1_000_000)


class LlmCall(models.Model):
    """One request, written before it is sent. It holds neither the server's address nor any text."""

    class Outcome(models.TextChoices):
        UNFINISHED = "unfinished"
        ANSWERED = "answered"
        FAILED = "failed"

    # Null for an evaluation's.
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="llm_calls")
    provider = models.CharField(max_length=20)
    model = models.CharField(max_length=200)
    started_at = models.DateTimeField(default=clock.now, db_index=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.UNFINISHED)
    error = models.TextField(blank=True)
    milliseconds = models.PositiveIntegerField(null=True)
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    # At the rates of its day.
    cost = MoneyField(null=True)
    currency = models.CharField(max_length=3)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Call {self.pk}"

    @property
    def cost_text(self) -> str:
        return Currency().format(self.cost) or ""
