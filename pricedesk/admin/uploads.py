from typing import Any

from django.contrib import admin
from django.db.models import QuerySet

from batches.models import Upload

from .base import ReadOnly, ScopedAdmin, Withdrawable, link, managed_stores


@admin.register(Upload)
class UploadAdmin(Withdrawable, ReadOnly, ScopedAdmin):
    list_display = ["__str__", "file_names", "state", "feed", "sent_by", "received_at", "withdrawn_at"]
    fields = ["file_names", "state", "error", "feed", "sent_by", "received_at", "withdrawn_at", "desk_page"]
    list_filter = ["state"]
    list_select_related = ["feed", "sent_by"]
    search_fields = ["files__name"]
    withdrawal_route = "withdraw-upload"

    def get_queryset(self, request: Any) -> QuerySet[Upload]:
        uploads = Upload.objects.prefetch_related("files")
        return uploads if request.user.is_head_office else uploads.only_for(managed_stores(request))

    @admin.display(description="files")
    def file_names(self, upload: Upload) -> str:
        return ", ".join(file.name for file in upload.files.all())

    def desk_page(self, upload: Upload) -> str:
        return link("upload", upload.pk, "Outcome, problems and checks")
