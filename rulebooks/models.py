from typing import TYPE_CHECKING, Any, Self

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from .definition import PIR_1_ID, Rules

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class Frozen(Exception):
    """Raised by any attempt to change a published version."""


class RulebookVersionQuerySet(models.QuerySet["RulebookVersion"]):
    def published(self) -> Self:
        return self.filter(published_at__isnull=False).order_by("-published_at", "-pk")

    def for_user(self, user: "User") -> Self:
        """Anyone may read the rules that judge their store. Drafts are head office's."""
        return self.all() if user.is_head_office else self.published()

    def current(self) -> "RulebookVersion":
        """The version published last, which judges every batch that names no rulebook."""
        return self.published()[0]

    def update(self, **values: Any) -> int:
        self.require_drafts()
        return super().update(**values)

    def delete(self) -> tuple[int, dict[str, int]]:
        self.require_drafts()
        return super().delete()

    def require_drafts(self) -> None:
        if self.published().exists():
            raise Frozen("A published rulebook version cannot be changed. Draft a new one.")


class RulebookVersion(models.Model):
    rulebook_id = models.CharField(
        "rulebook",
        max_length=40,
        default=PIR_1_ID,
        validators=[
            RegexValidator(r"^[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*\Z", "Use letters and digits, joined by . _ or -")
        ],
        help_text="The id that batch records name.",
    )
    version = models.PositiveIntegerField(null=True, editable=False, help_text="Given when it is published.")
    definition = models.JSONField(editable=False)
    note = models.TextField(blank=True, help_text="Why this version differs from the last.")
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True, editable=False)
    published_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, editable=False, related_name="+"
    )

    objects = RulebookVersionQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["rulebook_id", "version"], name="one_row_per_rulebook_version")]

    def __str__(self) -> str:
        return f"{self.rulebook_id} version {self.version}" if self.version else f"{self.rulebook_id} draft"

    def save(self, *args: Any, **kwargs: Any) -> None:
        RulebookVersion.objects.filter(pk=self.pk).require_drafts()
        try:
            Rules.from_json(self.definition)
        except (KeyError, TypeError, ValueError) as error:
            raise ValidationError(f"The definition is not valid: {error}") from error
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        return RulebookVersion.objects.filter(pk=self.pk).delete()

    @property
    def rules(self) -> Rules:
        return Rules.from_json(self.definition)
