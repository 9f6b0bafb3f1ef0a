from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("pricedesk.desk.urls")),
    path("", include("pricedesk.accounts.urls")),
    path("api/", include("pricedesk.api.urls")),
    path("admin/", admin.site.urls),
]
handler500 = "pricedesk.desk.failures.server_error"
