from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from batches.audits.drawing import start_audit
from batches.captures.names import MOST_MATCHES, StoreNames
from batches.checks.observations import observe
from batches.domain.comparison.coverage import Gap
from batches.feeds.arrivals import Arrival
from batches.intake.withdrawing import Mistake
from batches.models import Observation, Store
from batches.selectors import trends
from batches.selectors.coverage import store_coverage
from batches.selectors.items import item_history
from batches.selectors.readiness import Readiness, StoreStatus, store_statuses
from batches.selectors.walk import Walk
from pricedesk.web import exports
from pricedesk.web.filters import StoreFilter, visible_stores
from pricedesk.web.packs import pack
from pricedesk.web.periods import EvidenceForm
from pricedesk.web.setup_forms import StoreForm
from rulebooks.terms import Surface

from .audits import AuditDetailSerializer, NewAuditSerializer
from .base import EXPORT_PATH, IsHeadOffice, ScopedViewSet, exports_a_file
from .items import ItemSerializer, terms
from .prices import (
    NamedItemsSerializer,
    NameQuery,
    ObservationSerializer,
    PricesQuery,
    PricesSerializer,
    SentSerializer,
)
from .scorecards import PERIOD, valid
from .through_forms import Strict, valid_form
from .withdrawals import ReasonSerializer, WithdrawalSerializer, withdrawn


class FeedAgeSerializer(serializers.Serializer):
    surface = serializers.ChoiceField(Surface.choices())
    arrival = serializers.ChoiceField(Arrival.choices())
    taken_at = serializers.DateTimeField(allow_null=True)


class CoverageSerializer(serializers.Serializer):
    items = serializers.IntegerField(help_text="That any surface prices.")
    compared = serializers.IntegerField(help_text="Of those, held against another surface or an expected price.")


class UncomparedSerializer(serializers.Serializer):
    item_ref = serializers.CharField()
    description = serializers.CharField()
    why = serializers.ChoiceField(Gap.choices())
    shelf_price = serializers.CharField(allow_null=True)
    pos_price = serializers.CharField(allow_null=True)
    digital_price = serializers.CharField(allow_null=True)


class StoreCoverageSerializer(serializers.Serializer):
    coverage = CoverageSerializer()
    unjoined = serializers.ListField(child=serializers.CharField(), help_text="Files whose codes are not the store's.")
    offers_unchecked = serializers.ListField(child=serializers.CharField(), help_text="The codes of those items.")
    not_compared = UncomparedSerializer(many=True)


class StoreSerializer(serializers.Serializer):
    code = serializers.CharField(source="store.code")
    name = serializers.CharField(source="store.name")
    region = serializers.CharField(source="store.region")
    zone = serializers.CharField(source="store.price_zone")
    currency = serializers.CharField(source="store.currency")
    time_zone = serializers.CharField(source="store.time_zone")
    surfaces = terms(Surface.choices(), source="store.surfaces")
    opens_at = serializers.TimeField(source="store.opens_at")
    closed_on = serializers.CharField(source="store.closed_on", help_text="Weekdays and dates: `Sun 2026-12-25`.")
    active = serializers.BooleanField(source="store.active")
    readiness = serializers.ChoiceField(Readiness.choices())
    reasons = serializers.SerializerMethodField()
    coverage = CoverageSerializer()
    offers_unchecked = serializers.IntegerField(help_text="Items with an offer that no file states readably.")
    overcharges = serializers.IntegerField(source="counts.overcharges")
    open_exceptions = serializers.IntegerField(source="counts.exceptions")
    open_records = serializers.IntegerField(source="counts.records")
    open_advisories = serializers.IntegerField(source="counts.advisories")
    claimed = serializers.IntegerField(source="counts.claimed")
    accepted = serializers.IntegerField(source="counts.accepted")
    overdue = serializers.IntegerField(source="counts.overdue")
    feeds = FeedAgeSerializer(many=True)

    def get_reasons(self, status: StoreStatus) -> list[str]:
        return [reason.text for reason in status.reasons]


class StoreSettingsSerializer(Strict, serializers.ModelSerializer):
    zone = serializers.CharField(required=False, allow_blank=True)
    surfaces = serializers.ListField(child=serializers.ChoiceField(Surface.choices()), required=False)

    class Meta:
        model = Store
        fields = [
            "code",
            "name",
            "region",
            "zone",
            "currency",
            "time_zone",
            "surfaces",
            "opens_at",
            "closed_on",
            "active",
        ]


class StopSerializer(serializers.Serializer):
    aisle = serializers.CharField()
    expected_price = serializers.CharField(source="expected", allow_null=True)
    finding = serializers.IntegerField(source="finding_id", allow_null=True)
    item = ItemSerializer(source="row")


class WalkSerializer(serializers.Serializer):
    stops = StopSerializer(many=True)


class LookSerializer(SentSerializer):
    code = serializers.CharField(max_length=200, help_text="Any of the item's codes.")
    price = serializers.CharField(max_length=60, help_text="What the tag shows.")
    new_tag = serializers.BooleanField(
        default=False, help_text="Without it, this corrects your own entry of the last minute for the item."
    )


class DaySerializer(serializers.Serializer):
    day = serializers.DateField()
    items_checked = serializers.IntegerField()
    exceptions = serializers.DictField(child=serializers.IntegerField())


class BucketSerializer(serializers.Serializer):
    outcome = serializers.CharField(source="label")
    findings = serializers.IntegerField()
    out_of = serializers.IntegerField()


class TrendsSerializer(serializers.Serializer):
    exceptions_by_day = DaySerializer(many=True)
    time_to_fix = BucketSerializer(many=True)


class StoreViewSet(ScopedViewSet):
    """Your stores, and whether each is ready to open."""

    queryset = Store.objects.all()
    serializer_class = StoreSerializer
    filterset_class = StoreFilter
    lookup_field, lookup_value_regex = "code", r"[-\w]+"

    def shaped(self, objects: list[Store]) -> list[StoreStatus]:
        return store_statuses(objects)

    def get_permissions(self) -> Any:
        return [IsHeadOffice()] if self.action in ("create", "partial_update") else super().get_permissions()

    @extend_schema(request=StoreSettingsSerializer, responses={201: StoreSerializer})
    def create(self, request: Request) -> Response:
        return self._stored(Store(), self.validated(StoreSettingsSerializer), 201)

    @extend_schema(request=StoreSettingsSerializer)
    def partial_update(self, request: Request, code: str) -> Response:
        store = self.get_object()
        return self._stored(store, self.validated(StoreSettingsSerializer, instance=store, partial=True), 200)

    def _stored(self, store: Store, given: dict[str, Any], status: int) -> Response:
        valid_form(StoreForm, store, given, {"zone": "price_zone"}).store()
        return self.shown(Store.objects.get(pk=store.pk), status)

    @exports_a_file
    @action(detail=False, url_path=EXPORT_PATH)
    def export(self, request: Request, file_format: str) -> HttpResponseBase:
        return exports.export("estate", exports.ESTATE, store_statuses(self.filter_queryset(self.stores)), file_format)

    @exports_a_file
    @action(detail=True, url_path=f"walk/{EXPORT_PATH}")
    def export_walk(self, request: Request, code: str, file_format: str) -> HttpResponseBase:
        return exports.export(f"shelf walk {code}", exports.WALK, Walk(self.get_object()).stops, file_format)

    @extend_schema(responses=StoreCoverageSerializer)
    @action(detail=True)
    def coverage(self, request: Request, code: str) -> Response:
        """The items that were not compared, and why."""
        return Response(StoreCoverageSerializer(store_coverage(self.get_object())).data)

    @extend_schema(responses=WalkSerializer)
    @action(detail=True)
    def walk(self, request: Request, code: str) -> Response:
        """Faulty tags, and unconfirmed ones whose price changed, in aisle order."""
        return Response(WalkSerializer(Walk(self.get_object())).data)

    @extend_schema(request=LookSerializer, responses={201: ObservationSerializer})
    @action(detail=True, methods=["post"])
    def observations(self, request: Request, code: str) -> Response:
        """Record what a tag shows. The store is then checked again."""
        store, look = self.get_object(), self.validated(LookSerializer)
        observation = observe(self.user, store, look.pop("code"), look.pop("price"), **look)
        return Response(ObservationSerializer(observation, context={"store": store}).data, 201)

    @extend_schema(request=ReasonSerializer, responses=WithdrawalSerializer)
    @action(detail=True, methods=["post"], url_path=r"observations/(?P<observation>[0-9]{1,18})/withdraw")
    def withdraw_observation(self, request: Request, code: str, observation: int) -> Response:
        """Take a look at a tag back."""
        look = get_object_or_404(Observation.with_withdrawn, store=self.get_object(), pk=observation)
        return withdrawn(Mistake.of_observation(look, self.user), self.validated(ReasonSerializer)["note"])

    @extend_schema(request=NewAuditSerializer, responses={201: AuditDetailSerializer})
    @action(detail=True, methods=["post"])
    def audits(self, request: Request, code: str) -> Response:
        """Draw a random sample. Its size is the rulebook's unless given, and at most the whole range."""
        audit = start_audit(self.user, self.get_object(), **self.validated(NewAuditSerializer))
        return Response(AuditDetailSerializer(audit).data, 201)

    @extend_schema(
        parameters=[*PERIOD, OpenApiParameter("code")], responses={(200, "application/zip"): OpenApiTypes.BINARY}
    )
    @action(detail=True)
    def evidence(self, request: Request, code: str) -> HttpResponseBase:
        """A ZIP with a report and its tables, for a period. `code` narrows it to one item."""
        return pack(valid(EvidenceForm(request.query_params, self.get_object())).evidence())

    @extend_schema(parameters=[PricesQuery], responses=PricesSerializer)
    @action(detail=True)
    def prices(self, request: Request, code: str) -> Response:
        """What an item has cost on each surface, and when that became known."""
        store, query = self.get_object(), self.validated(PricesQuery, request.query_params)
        history = item_history(store, query["code"])
        history.states = history.held_on(query.get("day"))
        return Response(PricesSerializer(history, context={"store": store, "day": query.get("day")}).data)

    @extend_schema(parameters=[NameQuery], responses=NamedItemsSerializer)
    @action(detail=True)
    def items(self, request: Request, code: str) -> Response:
        """The first hundred items that match, by the names that this store knows."""
        text = self.validated(NameQuery, request.query_params)["q"]
        return Response(NamedItemsSerializer({"items": StoreNames(self.get_object()).find(text, MOST_MATCHES)}).data)


class TrendsView(APIView):
    @extend_schema(responses=TrendsSerializer)
    def get(self, request: Any) -> Response:
        """The figures behind the estate page's charts, over your stores."""
        stores = list(visible_stores(request))
        figures = {"exceptions_by_day": trends.exceptions_by_day(stores), "time_to_fix": trends.time_to_fix(stores)}
        return Response(TrendsSerializer(figures).data)
