from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.options import BaseModelAdmin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminUserCreationForm, UserChangeForm
from django.contrib.auth.models import Group
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse

from batches.findings import actions
from batches.models import Membership, RegionRole
from pricedesk.accounts.models import ApiToken, SecondFactor, User
from pricedesk.web.seen import SeenForm

from .base import HeadOfficeAdmin, ReadOnly, ScopedAdmin, managed_stores

admin.site.unregister(Group)  # Importing UserAdmin registers it, and no right comes from a group.


def _wholly_managed(request: Any, person: User) -> bool:
    """Whoever sets a person's password gets all of that person's rights."""
    elsewhere = person.memberships.exclude(store__in=managed_stores(request))
    return request.user.is_head_office or not (
        person.is_head_office
        or person.is_service
        or person.sso_identity
        or person.region_roles.exists()
        or elsewhere.exists()
    )


def _release(request: Any, person: int) -> None:
    actions.release(User.objects.get(pk=person), by=request.user)


def _onward(request: Any, response: HttpResponse) -> HttpResponse:
    """A manager who has given up their last store has no admin to go back to."""
    return response if User.objects.get(pk=request.user.pk).is_staff else redirect("home")


class RolesOfManagedStores(BaseModelAdmin):
    def get_queryset(self, request: Any) -> QuerySet[Membership]:
        return Membership.objects.filter(store__in=managed_stores(request)).select_related("user", "store")

    def formfield_for_foreignkey(self, db_field: Any, request: Any, **kwargs: Any) -> forms.ModelChoiceField | None:
        if db_field.name == "store":
            kwargs["queryset"] = managed_stores(request)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def has_add_permission(self, request: Any, obj: Any = None) -> bool:
        return bool(request.user.is_staff)

    has_view_permission = has_change_permission = has_delete_permission = has_add_permission


class RoleForm(SeenForm, forms.ModelForm):
    class Meta:
        labels = {"user": "Username"}
        help_texts = {"user": "Of someone who has an account already."}
        error_messages = {
            "user": {"invalid_choice": "Nobody who could take a role has this username. Add new people under People."},
            NON_FIELD_ERRORS: {"unique_together": "This person has a role in this store already."},
        }


@admin.register(Membership)
class RoleAdmin(RolesOfManagedStores, ScopedAdmin):
    """A person is named by their whole username, so that a manager is shown no list of other stores' people."""

    form = RoleForm
    fields = list_display = ("user", "store", "role")
    list_filter = ["role"]
    search_fields = ["user__username", "user__name", "store__code"]
    ordering = ["store__code", "user__username"]
    actions = None

    def formfield_for_foreignkey(self, db_field: Any, request: Any, **kwargs: Any) -> forms.ModelChoiceField | None:
        if db_field.name == "user":
            people = User.objects.filter(is_active=True, is_head_office=False)
            kwargs |= {"queryset": people, "to_field_name": "username", "widget": forms.TextInput}
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_readonly_fields(self, request: Any, obj: Membership | None = None) -> Any:
        return ["user", "store"] if obj else []

    def save_model(self, request: Any, obj: Membership, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        _release(request, obj.user_id)

    def delete_model(self, request: Any, obj: Membership) -> None:
        super().delete_model(request, obj)
        _release(request, obj.user_id)

    def response_change(self, request: Any, obj: Membership) -> HttpResponse:
        return _onward(request, super().response_change(request, obj))

    def response_delete(self, request: Any, obj_display: str, obj_id: int) -> HttpResponse:
        return _onward(request, super().response_delete(request, obj_display, obj_id))


class MembershipInline(RolesOfManagedStores, admin.TabularInline):
    model = Membership
    verbose_name_plural = "Roles in stores"

    def formfield_for_choice_field(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        # A role that was left as it was shown is then not saved over someone's newer change.
        return super().formfield_for_choice_field(db_field, request, **kwargs, show_hidden_initial=True)

    def get_formset(self, request: Any, obj: Any = None, **kwargs: Any) -> Any:
        # A person whom a manager adds with no store would be out of that manager's sight at once.
        needed = obj is None and not request.user.is_head_office
        return super().get_formset(
            request, obj, **kwargs | {"min_num": int(needed), "validate_min": needed, "extra": int(not needed)}
        )


class RegionRoleInline(admin.TabularInline):
    """For head office alone."""

    model = RegionRole
    verbose_name_plural = "Roles in regions"
    extra = 0


class NewPersonForm(AdminUserCreationForm):
    class Meta:
        error_messages = {
            "username": {"unique": 'This username is taken. To give that person a role, add one under "Memberships".'}
        }


class PersonForm(SeenForm, UserChangeForm):
    pass


@admin.register(User)
class PersonAdmin(ScopedAdmin, UserAdmin):
    form, add_form = PersonForm, NewPersonForm
    list_display = ["username", "name", "is_head_office", "is_service", "is_active", "last_login"]
    list_filter = ["is_active", "is_head_office"]
    search_fields = ["username", "name"]
    filter_horizontal = ()
    inlines = [MembershipInline, RegionRoleInline]
    actions = ["remove_second_factor"]

    @admin.action(description="Remove the second factor", permissions=["head_office"])
    def remove_second_factor(self, request: Any, people: QuerySet[User]) -> None:
        for person in people.filter(second_factor__isnull=False):
            self.log_change(request, person, "Removed the second factor.")
        count, _ = SecondFactor.objects.filter(user__in=people).delete()
        self.message_user(request, f"Removed {count:,} second factor{pluralize(count)}.")

    def has_head_office_permission(self, request: Any) -> bool:
        return bool(request.user.is_head_office)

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

    def save_related(self, request: Any, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        _release(request, form.instance.pk)

    def response_change(self, request: Any, obj: User) -> HttpResponse:
        if self.get_queryset(request).filter(pk=obj.pk).exists():
            return _onward(request, super().response_change(request, obj))
        self.message_user(request, f"{obj} no longer has a role in a store that you manage.")
        return _onward(request, redirect("admin:accounts_user_changelist"))

    def history_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        response: Any = super().history_view(request, object_id, extra_context)
        if isinstance(response, TemplateResponse) and response.context_data and not request.user.is_head_office:
            # What others changed can name the person's other stores.
            entries = response.context_data["action_list"].paginator.object_list.filter(user=request.user)
            page = Paginator(entries, entries.count() or 1).page(1)
            response.context_data |= {"action_list": page, "pagination_required": False}
        return response

    def user_change_password(self, request: Any, id: str, form_url: str = "") -> Any:
        if (person := self.get_object(request, id)) and not _wholly_managed(request, person):
            raise PermissionDenied("Only head office can change this password.")
        return super().user_change_password(request, id, form_url)

    def has_add_permission(self, request: Any, obj: Any = None) -> bool:
        return bool(request.user.is_staff)

    has_change_permission = has_add_permission


@admin.register(ApiToken)
class TokenAdmin(ReadOnly, HeadOfficeAdmin):
    fields = list_display = ("user", "name", "scope", "starts_with", "created", "expiry")
    list_display_links = None
    search_fields = ["user__username", "user__name", "name", "^token_key"]
    ordering = ["user__username", "-created"]
    actions = ["revoke"]

    def starts_with(self, token: ApiToken) -> str:
        return str(token.token_key[:8])

    @admin.action(description="Revoke", permissions=["view"])
    def revoke(self, request: Any, tokens: QuerySet[ApiToken]) -> None:
        self.log_deletions(request, tokens)
        count, _ = tokens.delete()
        self.message_user(request, f"Revoked {count:,} token{pluralize(count)}.")
