from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from batches.models import Membership
from pricedesk.accounts.models import User

from .base import ScopedAdmin, managed_stores

admin.site.unregister(Group)  # Importing UserAdmin registers it, and no right comes from a group.


def _wholly_managed(request: Any, person: User) -> bool:
    """Whoever sets a person's password gets all of that person's rights."""
    elsewhere = person.memberships.exclude(store__in=managed_stores(request))
    return request.user.is_head_office or not (person.is_head_office or elsewhere.exists())


class MembershipInline(admin.TabularInline):
    model = Membership
    verbose_name_plural = "Roles in stores"

    def get_queryset(self, request: Any) -> QuerySet[Membership]:
        return Membership.objects.filter(store__in=managed_stores(request)).select_related("user", "store")

    def formfield_for_foreignkey(self, db_field: Any, request: Any, **kwargs: Any) -> forms.ModelChoiceField | None:
        if db_field.name == "store":
            kwargs["queryset"] = managed_stores(request)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_formset(self, request: Any, obj: Any = None, **kwargs: Any) -> Any:
        # A person whom a manager adds with no store would be out of that manager's sight at once.
        needed = obj is None and not request.user.is_head_office
        return super().get_formset(
            request, obj, **kwargs | {"min_num": int(needed), "validate_min": needed, "extra": int(not needed)}
        )

    def has_add_permission(self, request: Any, obj: Any = None) -> bool:
        return bool(request.user.is_staff)

    has_view_permission = has_change_permission = has_delete_permission = has_add_permission


@admin.register(User)
class PersonAdmin(ScopedAdmin, UserAdmin):
    list_display = ["username", "name", "is_head_office", "is_active", "last_login"]
    list_filter = ["is_active", "is_head_office"]
    search_fields = ["username", "name"]
    filter_horizontal = ()
    inlines = [MembershipInline]

    def get_queryset(self, request: Any) -> QuerySet[User]:
        members = Membership.objects.filter(store__in=managed_stores(request)).values("user")
        return User.objects.all() if request.user.is_head_office else User.objects.filter(pk__in=members)

    def get_fieldsets(self, request: Any, obj: User | None = None) -> Any:
        if obj is None:
            credentials = ["usable_password", "password1", "password2"]
        else:
            credentials = ["password"] * _wholly_managed(request, obj)
        rights = ["is_active", *["is_head_office"] * request.user.is_head_office]
        return [(None, {"fields": ["username", *credentials, "name", "email", *rights]})]

    def get_readonly_fields(self, request: Any, obj: User | None = None) -> Any:
        if obj and not _wholly_managed(request, obj):
            return ["username", "name", "email", "is_active"]
        # Nobody locks themselves out.
        return ["is_active", "is_head_office"] if obj == request.user else []

    def user_change_password(self, request: Any, id: str, form_url: str = "") -> Any:
        if (person := self.get_object(request, id)) and not _wholly_managed(request, person):
            raise PermissionDenied("This person also works in stores that you do not manage.")
        return super().user_change_password(request, id, form_url)

    def has_add_permission(self, request: Any, obj: Any = None) -> bool:
        return bool(request.user.is_staff)

    has_change_permission = has_add_permission
