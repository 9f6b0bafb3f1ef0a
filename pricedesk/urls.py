from django.contrib import admin
from django.urls import include, path

from .ops import probes

urlpatterns = [
    path("", include("pricedesk.desk.urls")),
    path("", include("pricedesk.accounts.urls")),
    path("api/", include("pricedesk.api.urls")),
    path("health/", probes.probe, {"needs_worker": False}, name="health"),
    path("ready/", probes.probe, {"needs_worker": True}, name="ready"),
    path("admin/", admin.site.urls),
]
handler500 = "pricedesk.desk.failures.server_error"
