from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse


class ScopedAdminSite(admin.AdminSite):
    """Open to head office and to store managers, who see their own stores."""

    site_header = site_title = "pricedesk admin"
    enable_nav_sidebar = False  # The queue needs the width.
    index_title = "Administration"

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied("The admin is for managers and head office.")
        return redirect_to_login(request.GET.get("next", "/admin/"))
