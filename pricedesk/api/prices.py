"""What one item has cost in a store."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from batches.checks.observations import OLDEST_ENTRY_SECONDS, Sending
from batches.models import Observation, PastPrice, SurfaceState
from batches.selectors.asides import Source
from batches.selectors.items import ItemHistory
from rulebooks.terms import Surface

from .checks import CaptureSerializer
from .items import AmountField, ItemSerializer, PriceTermsField


class ObservationSerializer(serializers.ModelSerializer):
    item_ref = serializers.CharField(source="product.code")
    price = AmountField(read_only=True)
    seen_by = serializers.CharField(source="seen_by.username")

    class Meta:
        model = Observation
        fields = ["id", "item_ref", "price", "printed", "seen_by", "seen_at"]


class StateSerializer(serializers.ModelSerializer):
    price = AmountField(read_only=True, allow_null=True)
    valid_to = serializers.DateTimeField(allow_null=True, required=False)
    terms = PriceTermsField()
    known_since = serializers.DateTimeField(help_text="When the first file to state this price arrived.")
    line = serializers.IntegerField()
    capture = CaptureSerializer()

    class Meta:
        model = SurfaceState
        fields = ["surface", "price", "terms", "on_sale", "valid_from", "valid_to", "known_since", "line", "capture"]


class AsideSerializer(serializers.Serializer):
    source = serializers.ChoiceField(Source.choices())  # type: ignore[assignment]  # DRF keeps declared fields apart.
    surface = serializers.ChoiceField(Surface.choices())
    price = AmountField(allow_null=True)
    valid_from = serializers.DateTimeField()
    valid_to = serializers.DateTimeField(allow_null=True)
    known_since = serializers.DateTimeField()
    capture = CaptureSerializer(allow_null=True)
    line = serializers.IntegerField(allow_null=True)
    seen_by = serializers.CharField()


class PastPriceSerializer(serializers.ModelSerializer):
    date = serializers.DateField(source="day")
    price = AmountField(read_only=True)

    class Meta:
        model = PastPrice
        fields = ["date", "price", "unit", "on_promotion"]


class PricesQuery(serializers.Serializer):
    code = serializers.CharField(max_length=300, help_text="Any of the item's codes.")
    day = serializers.DateField(required=False, help_text="Only the prices that stood on this local day.")


class PricesSerializer(serializers.Serializer):
    item_ref = serializers.CharField(source="code")
    states = StateSerializer(many=True)
    asides = serializers.SerializerMethodField(help_text="Suspect and refused files, and tags that people saw.")
    past_prices = PastPriceSerializer(many=True)
    cycling_since = serializers.DateField(allow_null=True)
    observations = ObservationSerializer(many=True)
    verdicts = ItemSerializer(many=True)
    findings = serializers.SerializerMethodField()

    @extend_schema_field(AsideSerializer(many=True))
    def get_asides(self, history: ItemHistory) -> Any:
        return AsideSerializer(history.asides(self.context["day"]), many=True, context=self.context).data

    def get_findings(self, history: ItemHistory) -> list[int]:
        return [finding.pk for finding in history.findings()]


class NameQuery(serializers.Serializer):
    q = serializers.CharField(max_length=300, help_text="Part of a name or code, an alias or a barcode.")


class NamedItemSerializer(serializers.Serializer):
    item_ref = serializers.CharField()
    description = serializers.CharField()


class NamedItemsSerializer(serializers.Serializer):
    items = NamedItemSerializer(many=True)


class SentSerializer(serializers.Serializer):
    """What every entry of a tag may say of itself."""

    confirmed = serializers.BooleanField(
        default=False, help_text="Needed for a tenth of the item's price, or ten times it."
    )
    key = serializers.UUIDField(default=None, help_text="A second entry with the same key changes nothing.")
    age_seconds = serializers.IntegerField(
        min_value=0, max_value=OLDEST_ENTRY_SECONDS, default=0, help_text="For an entry that is sent late."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {"sending": Sending(attrs.pop("key"), attrs.pop("age_seconds"))} | attrs
