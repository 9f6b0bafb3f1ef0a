"""An item with its verdict. The names are those of `reconcile`."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from batches.selectors.rows import ItemRow, TagSource
from rulebooks.measures import in_words
from rulebooks.price_wording import terms_as_fields
from rulebooks.terms import Propagation, Scope, Status, Surface
from rulebooks.wording import FLAG_LABELS


class PriceField(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(source="*", read_only=True, allow_null=True)

    def get_attribute(self, instance: ItemRow) -> Any:
        return instance.price(str(self.field_name))


class AmountField(serializers.CharField):
    """An amount in the currency of the context's store, or else of the row's own."""

    def get_attribute(self, instance: Any) -> Any:
        return (self.context.get("store") or instance.store).money.format(super().get_attribute(instance))


class PriceTermsSerializer(serializers.Serializer):
    unit = serializers.CharField(allow_null=True, help_text="What the price is for, such as `kg`, `100 g` or `each`.")
    deal_quantity = serializers.IntegerField(allow_null=True)
    deal_price = serializers.CharField(allow_null=True, help_text="The total for that quantity.")
    deal_items_paid_for = serializers.IntegerField(allow_null=True, help_text="In place of a total, as in 3 for 2.")
    member_price = serializers.CharField(allow_null=True)
    unread_offer = serializers.CharField(allow_null=True)
    tax_added = serializers.CharField(allow_null=True, help_text="The percentage, where the file's price is net.")
    deposit = serializers.CharField(allow_null=True, help_text="It is no part of the price.")
    net_content = serializers.CharField(allow_null=True)
    unit_price = serializers.CharField(allow_null=True)
    unit_price_unit = serializers.CharField(allow_null=True)
    prior_price = serializers.CharField(allow_null=True)


@extend_schema_field(PriceTermsSerializer(allow_null=True))
class PriceTermsField(serializers.Field):
    """Of an item's row on a surface, or else of a state in price history. Null for a price that is only a figure."""

    def __init__(self, surface: Surface | None = None) -> None:
        super().__init__(source="*", read_only=True, allow_null=True)
        self.surface = surface

    def to_representation(self, instance: Any) -> Any:
        terms = instance.terms_on(self.surface) if self.surface else instance.price_terms
        return terms_as_fields(terms, (self.context.get("store") or instance.store).money)


class TermField(serializers.ChoiceField):
    """Null, not "", where there is no value."""

    def to_representation(self, value: Any) -> Any:
        return super().to_representation(value) or None


def terms(choices: list[tuple[str, str]], **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.ChoiceField(choices), **options)


class ItemSerializer(serializers.Serializer):
    store = serializers.CharField(source="store.code")
    check = serializers.IntegerField(
        source="check.pk", allow_null=True, help_text="Null unless an open batch holds the item."
    )
    batch = serializers.IntegerField(
        source="batch.pk", allow_null=True, help_text="The batch that gives its expected price."
    )
    batch_ref = serializers.CharField(source="batch.reference", allow_null=True)
    item_ref = serializers.CharField()
    description = serializers.CharField()
    currency = serializers.CharField(source="store.currency")
    stage = serializers.CharField(
        help_text="`judged`, `waiting`, `superseded`, `withdrawn`, `pruned`, or else its check's state."
    )
    previous_price = PriceField()
    batch_price = PriceField()
    shelf_price = PriceField()
    pos_price = PriceField()
    digital_price = PriceField()
    batch_unit = serializers.SerializerMethodField()
    shelf_terms = PriceTermsField(Surface.SHELF)
    pos_terms = PriceTermsField(Surface.POS)
    digital_terms = PriceTermsField(Surface.DIGITAL)
    shelf_confirmed_on = serializers.DateField(source="result.shelf_confirmed_on", allow_null=True)
    pos_activated_on = serializers.DateField(source="result.pos_activated_on", allow_null=True)
    digital_published_on = serializers.DateField(source="result.digital_published_on", allow_null=True)
    tag_source = serializers.ChoiceField(
        TagSource.choices(),
        allow_null=True,
        help_text="Seen on the shelf by a person, confirmed by the label system, or only sent to the printer.",
    )
    promotion_scope = TermField(Scope.choices(), source="result.promotion_scope", allow_null=True)
    promotion_price = PriceField()
    divergence = TermField(Status.choices(), source="result.status", allow_null=True)
    worst_gap_minor = serializers.IntegerField(source="result.worst_gap_minor", allow_null=True)
    surfaces_at_issue = terms(Surface.choices(), source="result.surfaces_at_issue", allow_null=True)
    propagation = TermField(Propagation.choices(), source="result.propagation", allow_null=True)
    overcharge_minor = serializers.IntegerField(source="result.overcharge_minor", allow_null=True)
    advisory = serializers.BooleanField(source="result.advisory", allow_null=True)
    flags = terms(list(FLAG_LABELS.items()), source="result.flags", allow_null=True)
    reason = serializers.CharField(source="result.reason", allow_null=True)

    def get_batch_unit(self, row: ItemRow) -> str | None:
        return in_words(row.batch_unit) or None
