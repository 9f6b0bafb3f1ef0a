from importlib import import_module

from django.contrib.admin import apps


class ScopedAdminConfig(apps.SimpleAdminConfig):
    """Without autodiscovery, so that no library's pages appear: a django-q2 Schedule can call any function."""

    default_site = "pricedesk.admin.site.ScopedAdminSite"

    def ready(self) -> None:
        super().ready()
        for pages in ("estate", "people", "queue", "rulebooks", "uploads"):
            import_module(f"pricedesk.admin.{pages}")
