from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from batches.intake.withdrawing import Mistake, withdraw
from batches.models import Store, Withdrawal

from .base import refuse_unknown


class ReasonSerializer(serializers.Serializer):
    note = serializers.CharField(help_text="Why.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        refuse_unknown(self.initial_data, self.fields, "A withdrawal has no such field.")
        return attrs


class BatchReasonSerializer(ReasonSerializer):
    stores = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        allow_empty=False,
        help_text="Their codes. Without it, all of yours that the batch stands in.",
    )

    def validate_stores(self, codes: list[str]) -> list[Store]:
        stores = list(self.context["view"].stores.filter(code__in=codes))
        if unknown := set(codes) - {store.code for store in stores}:
            raise serializers.ValidationError(f"There is no store {min(unknown)}.")
        return stores


class WithdrawalSerializer(serializers.ModelSerializer):
    """Its stores are checked again, and are not known to be ready until that has finished."""

    stores: Any = serializers.SlugRelatedField("code", many=True, read_only=True)
    by = serializers.CharField(source="by.username")

    class Meta:
        model = Withdrawal
        fields = ["id", "upload", "batch", "observation", "stores", "by", "note", "at"]


def withdrawn(mistake: Mistake, note: str) -> Response:
    return Response(WithdrawalSerializer(withdraw(mistake, note)).data)
