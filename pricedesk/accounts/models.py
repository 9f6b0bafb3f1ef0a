from functools import cached_property
from typing import Any, ClassVar

from axes.models import AccessAttempt
from django.contrib.auth import SESSION_KEY, hashers
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.contrib.sessions.models import Session
from django.db import models, transaction
from django.utils import timezone
from knox.models import AbstractAuthToken

from batches.models import Access, Feed, Store
from batches.models.stores import roles_by_person


class UserManager(BaseUserManager["User"]):
    def create_user(self, username: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(username=self.model.normalize_username(username), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, username: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(username, password, is_head_office=True, **fields)


class User(AbstractBaseUser):  # type: ignore[django-manager-missing]  # knox's token manager has no types
    """Rights come from head office or from roles in stores and regions, never from Django's permissions."""

    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    name = models.CharField(max_length=150, blank=True)
    email = models.EmailField(blank=True)
    is_active = models.BooleanField("active", default=True, help_text="Switch this off instead of deleting a person.")
    is_head_office = models.BooleanField(
        "head office", default=False, help_text="Sees and manages every store, whole files, feeds and rulebooks."
    )
    is_service = models.BooleanField(
        "service", default=False, help_text="A program. It has tokens, and cannot sign in."
    )
    # Where they differ from what the person's role usually gets: see batches.notices.audience.
    mail_choices = models.JSONField(default=dict, editable=False)
    # A digest of their OpenID provider and of who they are there.
    sso_identity = models.CharField(max_length=64, null=True, unique=True, editable=False)  # noqa: DJ001

    USERNAME_FIELD = "username"
    EMAIL_FIELD = "email"

    objects: ClassVar[UserManager] = UserManager()

    class Meta:
        ordering = ["username"]
        verbose_name, verbose_name_plural = "person", "people"

    def __str__(self) -> str:
        return self.name or self.username

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        """However a password is set or a person switched off, what let them in before ends for good."""
        stored = User.objects.filter(pk=self.pk).values_list("password", "is_active")
        old_password, was_active = stored.first() or ("", self.is_active)
        super().save(*args, **kwargs)
        password, is_active = User.objects.values_list("password", "is_active").get(pk=self.pk)
        if password != old_password:
            # Django ends the sessions of an old password itself.
            AccessAttempt.objects.filter(username=self.username).delete()
        if is_active != was_active:
            self.end_sessions()
        if (password, is_active) != (old_password, was_active):
            ApiToken.objects.filter(user=self).delete()

    def check_password(self, raw_password: str | None) -> bool:
        """Django would save a stronger hash of the same password, which must not pass for a new one."""

        def rehash(raw_password: str) -> None:
            self.password = hashers.make_password(raw_password)
            User.objects.filter(pk=self.pk).update(password=self.password)

        return not self.is_service and hashers.check_password(raw_password, self.password, rehash)

    def end_sessions(self, but: str | None = None) -> None:
        for session in Session.objects.filter(expire_date__gt=timezone.now()).exclude(pk=but):
            if session.get_decoded().get(SESSION_KEY) == str(self.pk):
                session.delete()

    @cached_property
    def roles(self) -> dict[int, int]:
        return roles_by_person(user=self)[self.pk]

    @cached_property
    def first_stores(self) -> list[Store]:
        """Two at most, which is enough to tell whether there is just one."""
        return list(Store.objects.for_user(self)[:2])

    @property
    def usual_time_zone(self) -> str | None:
        zones = Store.objects.for_user(self).values("time_zone").annotate(stores=models.Count("pk"))
        return zones.order_by("-stores", "time_zone").values_list("time_zone", flat=True).first()

    def can(self, access: Access, store_id: int | None) -> bool:
        """For showing or hiding a control. Services decide for themselves."""
        return self.is_head_office or (store_id is not None and self.roles.get(store_id, 0) >= access)

    def can_anywhere(self, access: Access) -> bool:
        return self.is_head_office or any(role >= access for role in self.roles.values())

    @property
    def works_a_desk(self) -> bool:
        return self.can_anywhere(Access.DESK)

    @property
    def is_staff(self) -> bool:
        return self.can_anywhere(Access.MANAGER)

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_active and self.is_head_office

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_active and self.is_staff


class ApiToken(AbstractAuthToken):
    """knox keeps only a hash. This adds a name to tell tokens apart by, and a scope that narrows its owner's rights."""

    class Scope(models.TextChoices):
        READ = "read", "Read"
        UPLOAD = "upload", "Upload to one feed"
        ACT = "act", "Read, and act on findings"
        ALL = "all", "All that its owner may do"

    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=6, choices=Scope, default=Scope.ALL)
    feed = models.ForeignKey(Feed, models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return f"{self.user}: {self.name}"


class SecondFactor(models.Model):
    """An authenticator app, whose code is asked for after the password."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="second_factor")
    sealed_secret = models.TextField()
    # No code works twice.
    last_step = models.BigIntegerField(default=0)
    # Digests of those that are left.
    recovery_codes = models.JSONField(default=list)
    failures = models.PositiveSmallIntegerField(default=0)
    failed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"The second factor of {self.user}"
