from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from batches.models import LlmCall, LlmReading
from batches.readers.freetext.slots import Slot
from evaluation.models import Run

from .base import HeadOfficeViewSet, refuse_unknown


class ValueSerializer(serializers.Serializer):
    field = serializers.ChoiceField(Slot.choices())
    printed = serializers.CharField()
    line = serializers.IntegerField()
    column = serializers.IntegerField()


class PassageSerializer(serializers.Serializer):
    line = serializers.IntegerField()
    text = serializers.CharField()


class ReadItemSerializer(serializers.Serializer):
    item_ref = serializers.CharField()
    description = serializers.CharField()
    unconfirmed = serializers.BooleanField(help_text="The layout did not let code tell whose its values are.")
    values = ValueSerializer(many=True)
    promotion_scopes = serializers.ListField(child=serializers.CharField())
    passages = PassageSerializer(many=True)
    problems = serializers.ListField(child=serializers.CharField())


class ReadingProblemSerializer(serializers.Serializer):
    line = serializers.IntegerField(allow_null=True)
    message = serializers.CharField()


class ReadingSerializer(serializers.ModelSerializer):
    effective_from = serializers.DateField(source="effective_on", allow_null=True)
    items = ReadItemSerializer(many=True)
    problems = ReadingProblemSerializer(many=True)
    confirmed_by = serializers.CharField(source="confirmed_by.username", allow_null=True)
    misread = serializers.ListField(child=serializers.CharField())
    complete = serializers.BooleanField(help_text="False until the model has answered for every piece.")

    class Meta:
        model = LlmReading
        fields = [
            "provider", "model", "prompt_id", "batch_ref", "effective_from", "items", "problems",
            "confirmed_by", "confirmed_at", "misread", "complete",
        ]  # fmt: skip


class ConfirmationSerializer(serializers.Serializer):
    misread = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="Items that you found wrong. They become records to open.",
    )

    def validate(self, attrs: dict[str, list[str]]) -> dict[str, list[str]]:
        # A misspelt list would confirm the very items that it names.
        refuse_unknown(self.initial_data, self.fields, "A confirmation has no such field.")
        return attrs


@extend_schema_serializer(component_name="ModelCall")
class LlmCallSerializer(serializers.ModelSerializer):
    cost = serializers.SerializerMethodField(help_text="Null where the rates or the tokens were unknown.")

    class Meta:
        model = LlmCall
        fields = [
            "id", "upload", "provider", "model", "started_at", "outcome", "error", "milliseconds",
            "input_tokens", "output_tokens", "cost", "currency",
        ]  # fmt: skip

    def get_cost(self, call: LlmCall) -> str | None:
        return call.cost_text or None


class EvaluationSerializer(serializers.ModelSerializer):
    breaches = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Run
        fields = [
            "id", "ran_at", "reader", "corpus", "corpus_digest", "rulebook", "provider", "model", "prompt_id",
            "grades", "bands", "breaches", "seconds",
        ]  # fmt: skip


class LlmCallViewSet(HeadOfficeViewSet):
    """The ledger of calls to the language model. Head office only."""

    queryset = LlmCall.objects.all()
    serializer_class = LlmCallSerializer


class EvaluationViewSet(HeadOfficeViewSet):
    """Saved runs of `pricedesk evaluate`. Head office only."""

    queryset = Run.objects.all()
    serializer_class = EvaluationSerializer
