from functools import cached_property
from typing import Any, ClassVar

from axes.models import AccessAttempt
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from knox.models import AbstractAuthToken

from batches.models import Access, Store


class UserManager(BaseUserManager["User"]):
    def create_user(self, username: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(username=self.model.normalize_username(username), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, username: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(username, password, is_head_office=True, **fields)


class User(AbstractBaseUser):  # type: ignore[django-manager-missing]  # knox's token manager has no types
    """Rights come from head office or from memberships of stores, never from Django's permissions."""

    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    name = models.CharField(max_length=150, blank=True)
    email = models.EmailField(blank=True)
    is_active = models.BooleanField("active", default=True, help_text="Switch this off instead of deleting a person.")
    is_head_office = models.BooleanField(
        "head office", default=False, help_text="Sees and manages every store, whole files, feeds and rulebooks."
    )

    USERNAME_FIELD = "username"
    EMAIL_FIELD = "email"

    objects: ClassVar[UserManager] = UserManager()

    class Meta:
        ordering = ["username"]
        verbose_name, verbose_name_plural = "person", "people"

    def __str__(self) -> str:
        return self.name or self.username

    def save(self, *args: Any, **kwargs: Any) -> None:
        # However a new password is set, the guesses at the old one no longer count.
        if not User.objects.filter(pk=self.pk, password=self.password).exists():
            AccessAttempt.objects.filter(username=self.username).delete()
        super().save(*args, **kwargs)

    @cached_property
    def roles(self) -> dict[int, int]:
        return dict(self.memberships.values_list("store", "role"))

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
    """knox keeps only a hash. This adds a name to tell tokens apart by."""

    name = models.CharField(max_length=100)
