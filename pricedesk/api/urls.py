from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required, login_required
from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from . import (
    audits,
    channels,
    checks,
    errors,
    feeds,
    findings,
    health,
    metrics,
    people,
    readings,
    rises,
    rulebooks,
    scorecards,
    stores,
    unread,
    uploads,
)
from .base import EXPORT_PATH

app_name = "api"

router = SimpleRouter()
router.register("stores", stores.StoreViewSet, "store")
router.register("uploads", uploads.UploadViewSet, "upload")
router.register("unread", unread.UnreadViewSet, "unread")
router.register("unknown-codes", unread.UnknownCodeViewSet, "unknown-code")
router.register("feeds", feeds.FeedViewSet, "feed")
router.register("profiles", feeds.ProfileViewSet, "profile")
router.register("people", people.PersonViewSet, "person")
router.register("tokens", people.TokenViewSet, "token")
router.register("webhooks", channels.WebhookViewSet, "webhook")
router.register("chat-channels", channels.ChannelViewSet, "channel")
router.register("batches", checks.BatchViewSet, "batch")
router.register("checks", checks.CheckViewSet, "check")
router.register("findings", findings.FindingViewSet, "finding")
router.register("audits", audits.AuditViewSet, "audit")
router.register("incidents", findings.IncidentViewSet, "incident")
router.register("rulebooks", rulebooks.RulebookViewSet, "rulebook")
router.register("captures", health.CaptureViewSet, "capture")
router.register("feed-alerts", health.AlertViewSet, "feed-alert")
router.register("repairs", health.RepairViewSet, "repair")
router.register("rises", rises.RiseViewSet, "rise")
router.register("model-calls", readings.LlmCallViewSet, "model-call")
router.register("evaluations", readings.EvaluationViewSet, "evaluation")

# Swagger's page styles itself inline. Its script is split off, so that no inline script need be allowed.
reference = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})(
    SpectacularSwaggerSplitView.as_view(url_name="api:schema")
)

urlpatterns = [
    path("v1/", include(router.urls)),
    path("v1/trends/", stores.TrendsView.as_view(), name="trends"),
    path("v1/thresholds/", health.ThresholdsView.as_view(), name="thresholds"),
    path("v1/scorecards/", scorecards.ScorecardView.as_view(), name="scorecards"),
    re_path(rf"^v1/scorecards/{EXPORT_PATH}/$", scorecards.ScorecardExportView.as_view(), name="scorecards-export"),
    path("v1/metrics/", metrics.MetricsView.as_view(), name="metrics"),
    path("v1/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("v1/docs/", login_required(reference), name="docs"),
    re_path("", login_not_required(csrf_exempt(errors.not_found)), name="not-found"),
]
