from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from django import forms
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from batches.selectors.scorecards import COUNTS, GROUPINGS, Scorecard
from pricedesk.web.exports import export_scorecard
from pricedesk.web.filters import StoreFilter, visible_stores
from pricedesk.web.periods import ScorecardForm

from .base import AlwaysJson, refuse_unknown

Form = TypeVar("Form", bound=forms.Form)
PERIOD = [OpenApiParameter(name, OpenApiTypes.DATE) for name in ("from", "to")]
_PARAMETERS = [*PERIOD, OpenApiParameter("by", enum=list(GROUPINGS)), *map(OpenApiParameter, StoreFilter.base_filters)]


def valid(form: Form, *others: str) -> Form:
    refuse_unknown(form.data, [*form.fields, *others], "There is no such parameter.")
    if not form.is_valid():
        raise serializers.ValidationError(
            {name.replace("__all__", "non_field_errors"): e for name, e in form.errors.items()}
        )
    return form


class ScoreSerializer(serializers.Serializer):
    name = serializers.CharField()
    stores = serializers.SerializerMethodField()
    wrong_per_thousand = serializers.FloatField(allow_null=True)
    wrong_per_thousand_before = serializers.FloatField(source="before.wrong_per_thousand", allow_null=True)
    hours_to_fix = serializers.FloatField(allow_null=True, help_text="The mean, of those `verified`.")
    overcharged = serializers.DictField(child=serializers.CharField(), help_text="By currency.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {name: serializers.IntegerField(source=f"counts.{name}") for name in COUNTS}

    def get_stores(self, score: Any) -> int:
        return len(score.stores)


class TrendSerializer(serializers.Serializer):
    first_day = serializers.DateField(source="period.first")
    last_day = serializers.DateField(source="period.last")
    compared = serializers.IntegerField(source="score.counts.compared")
    wrong_prices = serializers.IntegerField(source="score.counts.wrong_prices")
    wrong_per_thousand = serializers.FloatField(source="score.wrong_per_thousand", allow_null=True)


class ScorecardSerializer(serializers.Serializer):
    first_day = serializers.DateField(source="period.first")
    last_day = serializers.DateField(source="period.last")
    by = serializers.CharField()
    total = ScoreSerializer()
    rows = ScoreSerializer(many=True)
    trend = TrendSerializer(many=True)
    chain_wide = serializers.IntegerField(help_text="Findings on chain-wide feeds, which are in no other figure.")


class ScorecardView(APIView):
    content_negotiation_class = AlwaysJson

    @extend_schema(parameters=_PARAMETERS, responses=ScorecardSerializer)
    def get(self, request: Any) -> HttpResponseBase:
        """Your stores over a period, by default the last four weeks."""
        return Response(ScorecardSerializer(self.scorecard(request)).data)

    def scorecard(self, request: Any) -> Scorecard:
        query, zone = request.query_params, ZoneInfo(request.user.usual_time_zone or "UTC")
        form, chosen = (
            valid(ScorecardForm(query, zone), *StoreFilter.base_filters),
            StoreFilter(query, visible_stores(request), request=request),
        )
        if not chosen.is_valid():
            raise serializers.ValidationError(chosen.errors)
        return Scorecard(chosen.qs, form.period, form.cleaned_data["by"])


class ScorecardExportView(ScorecardView):
    @extend_schema(parameters=_PARAMETERS, responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Any, file_format: str = "csv") -> HttpResponseBase:
        return export_scorecard(self.scorecard(request), file_format)
