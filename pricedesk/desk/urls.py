from django.urls import path, register_converter
from django.urls.converters import StringConverter

from pricedesk.web.exports import FORMATS

from .views import (
    batches,
    estate,
    evaluations,
    evidence,
    feeds,
    health,
    mapping,
    queue,
    readings,
    rises,
    rulebooks,
    uploads,
    walk,
)


class FormatConverter(StringConverter):
    regex = "|".join(FORMATS)


register_converter(FormatConverter, "format")

urlpatterns = [
    path("", estate.home, name="home"),
    path("estate/", estate.estate, name="estate"),
    path("estate/export.<format:file_format>", estate.estate, name="estate-export"),
    path("estate/add-store/", estate.edit_store, name="add-store"),
    path("stores/<slug:code>/", queue.store_queue, name="store"),
    path("stores/<slug:code>/edit/", estate.edit_store, name="edit-store"),
    path("stores/<slug:code>/item/", evidence.item, name="item"),
    path("stores/<slug:code>/item/export.<format:file_format>", evidence.item, name="item-export"),
    path("stores/<slug:code>/walk/", walk.shelf_walk, name="walk"),
    path("stores/<slug:code>/walk/export.<format:file_format>", walk.shelf_walk, name="walk-export"),
    path("queue/", queue.queue, name="queue"),
    path("queue/export.<format:file_format>", queue.export, name="queue-export"),
    path("queue/act/", queue.act, name="act"),
    path("incidents/<int:pk>/", queue.incident, name="incident"),
    path("findings/<int:pk>/", evidence.finding, name="finding"),
    path("batches/", batches.batches, name="batches"),
    path("batches/export.<format:file_format>", batches.batches, name="batches-export"),
    path("batches/<int:pk>/", batches.batch, name="batch"),
    path("batches/<int:pk>/recheck/", batches.recheck_batch, name="recheck-batch"),
    path("checks/<int:pk>/", batches.check, name="check"),
    path("checks/<int:pk>/export.<format:file_format>", batches.check, name="check-export"),
    path("checks/<int:pk>/problems.<format:file_format>", batches.check_problems, name="check-problems"),
    path("checks/<int:pk>/recheck/", batches.recheck, name="recheck"),
    path("uploads/", uploads.uploads, name="uploads"),
    path("uploads/export.<format:file_format>", uploads.uploads, name="uploads-export"),
    path("uploads/new/", uploads.new_upload, name="new-upload"),
    path("uploads/<int:pk>/", uploads.upload, name="upload"),
    path("uploads/<int:pk>/problems.<format:file_format>", uploads.upload, name="upload-problems"),
    path("uploads/<int:pk>/dismiss/", uploads.dismiss, name="dismiss-upload"),
    path("uploads/<int:pk>/reading/", readings.reading, name="reading"),
    path("readers/", readings.ledger, name="model-ledger"),
    path("readers/calls.<format:file_format>", readings.ledger, name="model-ledger-export"),
    path("readers/preview/", readings.preview, name="model-preview"),
    path("readers/evaluations/", evaluations.evaluations, name="evaluations"),
    path("readers/evaluations/<int:pk>/", evaluations.evaluation, name="evaluation"),
    path("files/<int:pk>/", uploads.original, name="original"),
    path("feeds/", feeds.feeds, name="feeds"),
    path("add-feed/", feeds.edit_feed, name="add-feed"),
    path("feeds/<slug:code>/", feeds.feed, name="feed"),
    path("feeds/<slug:code>/edit/", feeds.edit_feed, name="edit-feed"),
    path("feeds/<slug:code>/health/", health.feed_health, name="feed-health"),
    path("feeds/<slug:code>/thresholds/", health.thresholds, name="feed-thresholds"),
    path("feed-health/", health.alerts, name="feed-alerts"),
    path("captures/<int:pk>/", health.capture, name="capture"),
    path("repairs/<int:pk>/", health.repair, name="repair"),
    path("thresholds/", health.thresholds, name="thresholds"),
    path("rises/", rises.rises, name="rises"),
    path("rises/export.<format:file_format>", rises.rises, name="rises-export"),
    path("rises/acknowledge/", rises.acknowledge, name="acknowledge-rises"),
    path("feeds/<slug:code>/sample/", mapping.take_sample, name="take-sample"),
    path("feeds/<slug:code>/map/<str:sample>/", mapping.map_columns, name="map-columns"),
    path("rulebooks/", rulebooks.rulebooks, name="rulebooks"),
    path("rulebooks/new/", rulebooks.edit_rulebook, name="new-rulebook"),
    path("rulebooks/<int:pk>/", rulebooks.rulebook, name="rulebook"),
    path("rulebooks/<int:pk>/edit/", rulebooks.edit_rulebook, name="edit-rulebook"),
    path("rulebooks/<int:pk>/publish/", rulebooks.publish, name="publish-rulebook"),
    path("rulebooks/<int:pk>/discard/", rulebooks.discard, name="discard-rulebook"),
]
