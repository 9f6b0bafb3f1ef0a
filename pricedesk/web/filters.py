"""One set of filters for the pages, the exports and the API."""

import builtins
from functools import cached_property
from typing import Any

import django_filters as filters
from django.db.models import Exists, OuterRef, Q, QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field

from batches.captures.names import MOST_MATCHES, StoreNames, has_words, lines_sent_to, products_matching
from batches.captures.products import spellings
from batches.domain.history.rises import Severity
from batches.domain.lifecycle import LIVE, UNSETTLED, State
from batches.domain.watchers.terms import Health
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import (
    Access,
    AffectedStore,
    Batch,
    Check,
    Feed,
    FeedAlert,
    Finding,
    Incident,
    Product,
    Store,
)
from batches.models.findings import FindingQuerySet
from batches.models.rises import RiseQuerySet
from batches.selectors.backlog import waiting_overcharges
from batches.selectors.rows import ItemRow, result_rows, with_item_parts
from rulebooks.terms import Route, Status, Surface


def visible_stores(request: Any) -> QuerySet[Store]:
    return Store.objects.for_user(request.user)


def visible_batches(request: Any) -> QuerySet[Batch]:
    return Batch.objects.for_user(request.user)


def visible_feeds(request: Any) -> QuerySet[Feed]:
    if not request.user.can_anywhere(Access.VIEWER):
        return Feed.objects.none()
    return Feed.objects.all() if request.user.is_head_office else Feed.objects.serving(visible_stores(request))


def visible_incidents(request: Any) -> QuerySet[Incident]:
    return Incident.objects.filter(Exists(Finding.objects.for_user(request.user).filter(incident=OuterRef("pk"))))


def item_search(text: str) -> Q:
    return Q(product__in=products_matching(text)) | has_words(text, "description")


class StrictFilterSet(filters.FilterSet):
    """A filter that is not understood is an error. An empty or a wider list would pass for an answer."""

    filters: dict[str, Any]

    def is_valid(self) -> bool:
        return self._is_understood

    @cached_property
    def _is_understood(self) -> bool:
        if not super().is_valid():
            return False
        for name, chosen in self.filters.items():
            if len(self.data.getlist(name)) > 1 and not isinstance(chosen, filters.MultipleChoiceFilter):
                self.form.add_error(name, "Give it once.")
            elif (
                isinstance(chosen, filters.BooleanFilter)
                and self.data.get(name)
                and self.form.cleaned_data[name] is None
            ):
                self.form.add_error(name, "Use true or false.")
        known = {
            "region": lambda value: visible_stores(self.request).filter(region__iexact=value),
            "zone": lambda value: visible_stores(self.request).filter(price_zone__iexact=value),
            "batch_ref": lambda value: visible_batches(self.request).filter(reference=value),
        }
        for name, find in known.items():
            if (value := self.form.cleaned_data.get(name)) and not find(value).exists():
                self.form.add_error(name, "None of your stores has it.")
        return not self.form.errors


@extend_schema_field(OpenApiTypes.STR)
class _Code(filters.ModelChoiceFilter):
    pass


@extend_schema_field(OpenApiTypes.INT)
class _Id(filters.ModelChoiceFilter):
    pass


def _store_filter(**options: Any) -> filters.ModelChoiceFilter:
    return _Code(queryset=visible_stores, to_field_name="code", help_text="A store's code.", **options)


class FindingFilter(StrictFilterSet):
    store = _store_filter(method="in_stores")
    region = filters.CharFilter(method="in_stores")
    zone = filters.CharFilter(method="in_stores")
    batch = _Id(queryset=visible_batches, help_text="A batch's id.")
    batch_ref = filters.CharFilter(field_name="batch__reference")
    no_batch = filters.BooleanFilter(field_name="batch", lookup_expr="isnull", help_text="No batch prices the item.")
    list = filters.ChoiceFilter(field_name="kind", choices=Finding.Kind.choices)
    status = filters.MultipleChoiceFilter(choices=Status.choices(), distinct=False)
    surface = filters.ChoiceFilter(
        field_name="surfaces",
        lookup_expr="contains",
        choices=Surface.choices(),
        error_messages={"invalid_choice": "Use shelf, pos or digital."},
    )
    state = filters.MultipleChoiceFilter(
        method="in_states",
        choices=[("unsettled", "Unsettled"), *State.choices(), ("all", "Any state")],
        help_text="`unsettled` is open, resolved or retry_requested.",
    )
    owner = filters.CharFilter(method="owned_by", help_text="A username, `me` or `nobody`.")
    overcharging = filters.BooleanFilter()
    overdue = filters.BooleanFilter(method="is_overdue")
    incident = _Id(queryset=visible_incidents, help_text="An incident's id.")
    changed_since = filters.IsoDateTimeFilter(field_name="updated_at", lookup_expr="gte")
    opened_from = filters.DateFilter("opened_on", "gte", input_formats=["%Y-%m-%d"], help_text="The store's own day.")
    opened_to = filters.DateFilter("opened_on", "lte", input_formats=["%Y-%m-%d"])
    scored = filters.BooleanFilter(method="is_scored", help_text="It counts as a wrong price on a scorecard.")
    direction = filters.ChoiceFilter(choices=Finding.Direction.choices)
    repeat = filters.BooleanFilter("is_repeat")
    # Last, so that it looks only in the batches of the findings that the others leave.
    q = filters.CharFilter(method="search", label="Search", max_length=200, help_text="A code, barcode or name.")

    @cached_property
    def stores(self) -> QuerySet[Store]:
        """The viewer's stores, narrowed by these filters."""
        chosen = self.form.cleaned_data if self.is_valid() else {}
        # The form accepts only a store that the viewer may see.
        stores = Store.objects.filter(pk=store.pk) if (store := chosen.get("store")) else visible_stores(self.request)
        stores = stores.filter(price_zone__iexact=zone) if (zone := chosen.get("zone")) else stores
        return stores.filter(region__iexact=region) if (region := chosen.get("region")) else stores

    def waiting_rows(self) -> "builtins.list[ItemRow]":
        """The overcharges in these stores that wait for another file, unless the filters ask for something narrower."""
        chosen = {name: value for name, value in self.form.cleaned_data.items() if value not in (None, "", [])}
        narrower = (
            chosen.keys() - {"store", "region", "zone", "overcharging", "state"} or chosen.get("overcharging") is False
        )
        if narrower or not {"unsettled", "open", "all"} & set(chosen.get("state", ["all"])):
            return []
        waiting = waiting_overcharges().filter(store__in=self.stores).order_by("-overcharge_minor", "pk")
        return result_rows(with_item_parts(waiting))

    def search(self, findings: FindingQuerySet, _: str, text: str) -> FindingQuerySet:
        lines = lines_sent_to(self.stores).filter(has_words(text, "description"))
        products = {*products_matching(text).values_list("pk", flat=True), *lines.values_list("product", flat=True)}
        if len(self.stores) == 1:
            # A finding keeps one of its item's names, and the tag may well have another than the till.
            found = StoreNames(self.stores[0]).find(text, MOST_MATCHES)
            codes = among(spelling for each in found for spelling in spellings(each.item_ref))
            products.update(Product.objects.filter(code__in=codes).values_list("pk", flat=True))
        in_own_files = AffectedStore.objects.filter(has_words(text, "result__description"), store__in=self.stores)
        as_filed = has_words(text, "result__description") | Q(pk__in=in_own_files.values("finding"))
        # A page asks several things of the list, and this is the slow part of each.
        named = findings.filter(as_filed).values_list("pk", flat=True)
        return findings.filter(Q(product__in=among(products)) | Q(pk__in=among(named)))

    def in_stores(self, findings: FindingQuerySet, *_: object) -> FindingQuerySet:
        return findings.of_stores(self.stores)

    def in_states(self, findings: FindingQuerySet, _: str, states: Any) -> FindingQuerySet:
        if not states or "all" in states:
            return findings
        wanted = {*states, *(UNSETTLED if "unsettled" in states else ())} - {"unsettled"}
        return (findings.live() if wanted <= LIVE else findings).filter(state__in=sorted(wanted))

    def owned_by(self, findings: FindingQuerySet, _: str, who: str) -> FindingQuerySet:
        special = {"me": Q(owner=self.request.user), "nobody": Q(owner=None)}
        return findings.filter(special.get(who, Q(owner__username=who)))

    def is_scored(self, findings: FindingQuerySet, _: str, scored: bool) -> FindingQuerySet:
        return findings.scored() if scored else findings.exclude(pk__in=findings.scored().values("pk"))

    def is_overdue(self, findings: FindingQuerySet, _: str, overdue: bool) -> FindingQuerySet:
        late = Q(state__in=sorted(UNSETTLED), due_at__lt=clock.now())
        return findings.filter(late if overdue else ~late)


class CheckFilter(StrictFilterSet):
    store = _store_filter()
    batch = _Id(queryset=visible_batches, help_text="A batch's id.")
    batch_ref = filters.CharFilter(field_name="batch__reference")
    state = filters.ChoiceFilter(field_name="state_now", choices=Check.State.choices)
    route = filters.ChoiceFilter(method="on_route", choices=Route.choices())

    def on_route(self, checks: QuerySet[Check], _: str, route: str) -> QuerySet[Check]:
        done = Q(state_now=Check.State.DONE)
        return checks.filter(~done if route == Route.UNKNOWN else done & Q(last_route=route))


class BatchFilter(StrictFilterSet):
    store = _store_filter(method="sent_to")
    batch_ref = filters.CharFilter(field_name="reference")
    q = filters.CharFilter(field_name="reference", lookup_expr="icontains", help_text="Part of the reference.")

    def sent_to(self, batches: QuerySet[Batch], _: str, store: Store) -> QuerySet[Batch]:
        return batches.filter(pk__in=store.checks.values("batch"))


class StoreFilter(StrictFilterSet):
    q = filters.CharFilter(method="search", max_length=200, help_text="Part of a code or name.")
    region = filters.CharFilter(lookup_expr="iexact")
    zone = filters.CharFilter(field_name="price_zone", lookup_expr="iexact")

    def search(self, stores: QuerySet[Store], _: str, text: str) -> QuerySet[Store]:
        return stores.filter(Q(code__icontains=text) | has_words(text, "name"))


class RiseFilter(StrictFilterSet):
    q = filters.CharFilter(method="search", label="Search", max_length=200, help_text="Part of a code or name.")
    store = _store_filter()
    region = filters.CharFilter(field_name="store__region", lookup_expr="iexact")
    severity = filters.ChoiceFilter(choices=Severity.choices())
    state = filters.ChoiceFilter(
        method="in_state",
        choices=[
            ("new", "New"),
            ("acknowledged", "Acknowledged"),
            ("withdrawn", "Withdrawn"),
            ("all", "Any state"),
        ],
    )
    cause = filters.ChoiceFilter(
        method="caused", choices=[("batch", "A batch explains it"), ("unexplained", "No batch explains it")]
    )
    since = filters.DateFilter(field_name="day", lookup_expr="gte", input_formats=["%Y-%m-%d"])

    def search(self, rises: RiseQuerySet, _: str, text: str) -> RiseQuerySet:
        return rises.filter(has_words(text, "item_ref") | has_words(text, "description"))

    def in_state(self, rises: RiseQuerySet, _: str, state: str) -> RiseQuerySet:
        acknowledged = rises.standing().filter(acknowledged_at__isnull=False)
        states = {
            "new": rises.unacknowledged(),
            "acknowledged": acknowledged,
            "withdrawn": rises.filter(withdrawn_at__isnull=False),
        }
        return states.get(state, rises)

    def caused(self, rises: RiseQuerySet, _: str, cause: str) -> RiseQuerySet:
        return rises.filter(batch__isnull=cause != "batch")


class ByStoreFilter(StrictFilterSet):
    store = _store_filter()


class HealthFilter(StrictFilterSet):
    store = _store_filter()
    feed = _Code(queryset=visible_feeds, to_field_name="code", help_text="A feed's code.")
    surface = filters.ChoiceFilter(choices=Surface.choices())


class CaptureFilter(HealthFilter):
    health = filters.ChoiceFilter(choices=Health.choices())


class AlertFilter(HealthFilter):
    kind = filters.ChoiceFilter(choices=FeedAlert.Kind.choices)
    standing = filters.BooleanFilter(field_name="closed_at", lookup_expr="isnull")
