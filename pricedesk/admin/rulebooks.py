from typing import Any

from django.contrib import admin
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html_join

from pricedesk.desk.settings_forms import DraftForm
from rulebooks.models import RulebookVersion

from .base import HeadOfficeAdmin


@admin.register(RulebookVersion)
class RulebookVersionAdmin(HeadOfficeAdmin):
    """Publishing goes through the review page, so that nobody publishes without seeing the dry run."""

    form = DraftForm
    list_display = ["__str__", "note", "published_at", "published_by"]
    actions = ["review_and_publish"]
    change_form_template = "admin/rulebook_form.html"

    def has_change_permission(self, request: Any, obj: RulebookVersion | None = None) -> bool:
        return request.user.is_head_office and not (obj and obj.published_at)

    def has_delete_permission(self, request: Any, obj: RulebookVersion | None = None) -> bool:
        return obj is not None and self.has_change_permission(request, obj)

    def get_fields(self, request: Any, obj: RulebookVersion | None = None) -> Any:
        if obj and obj.published_at:
            return ["rulebook_id", "version", "note", "settings", "published_at", "published_by"]
        return super().get_fields(request, obj)

    def settings(self, version: RulebookVersion) -> str:
        return format_html_join("", "<p>{}: <b>{}</b></p>", version.rules.described().items())

    @admin.action(description="Review and publish")
    def review_and_publish(self, request: Any, versions: Any) -> HttpResponse:
        return redirect("rulebook", versions[0].pk)
