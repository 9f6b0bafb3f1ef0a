"""The form behind both the upload page and the API."""

from datetime import date, datetime, time
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from batches.captures.routing import zone_of
from batches.intake.submit import Incoming, Submission, plain_name, profile_named
from batches.models import Access, Feed, SavedProfile, Store
from batches.readers import limits
from batches.readers.presets import PRESETS
from batches.readers.records.record import Reader
from batches.readers.roles import CHECK_ROLES, Role
from batches.readers.source import Source
from pricedesk.accounts.models import User


def moment_in_stores(text: str, stores: list[Store], feed: Feed | None) -> datetime:
    """A time with no offset is local to the stores that were chosen, or else to the feed's."""
    try:
        moment = parse_datetime(text)
    except ValueError:
        moment = None
    if moment is None or not 2000 <= moment.year < 3000:
        raise ValueError(f'"{text}" is not a time like 2026-03-07T05:30.')
    stores = stores or list(feed.served_stores() if feed else [])
    return moment if timezone.is_aware(moment) else moment.replace(tzinfo=zone_of(stores))


def day_or_moment(text: str) -> date | datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f'"{text}" is not a day like 2026-03-07, or a time like 2026-03-07 18:00.') from None
    return moment.date() if moment.timetz() == time.min else moment


def source_of(file: File) -> Source:
    """For a file that is read on the spot."""
    name = plain_name(file.name or "")
    limits.check_size(name, file.size)
    return Source(name, file.read())


def _file(label: str, help_text: str = "") -> forms.FileField:
    # An empty file is let through, so that its rejection is kept and reads like any other.
    return forms.FileField(label=label, required=False, allow_empty_file=True, help_text=help_text)


class SubmissionForm(forms.Form):
    store = forms.ModelMultipleChoiceField(
        Store.objects.none(), to_field_name="code", required=False, label="Stores", widget=forms.CheckboxSelectMultiple
    )
    region = forms.ChoiceField(required=False, label="Or a region")
    all_stores = forms.BooleanField(required=False, label="Or all of my stores")

    record = _file("Batch record", "One text file that holds a batch and its three surfaces.")
    reader = forms.ChoiceField(
        choices=Reader.choices,
        required=False,
        label="Read by",
        help_text=(
            "A model is sent the record's items and prices. Contact details, costs and margins are removed by pattern, "
            "so unusual wording can get through. Head office can check a file under Readers → What would be sent."
        ),
    )
    feed = forms.ModelChoiceField(Feed.objects.none(), to_field_name="code", required=False)
    file = _file("File", "It is read with the feed's profile, for the feed's stores.")
    stores = _file(
        "List of stores",
        "Columns: store, name, region, zone, currency, time_zone, surfaces, opens_at, closed_on, active.",
    )

    history = _file("Price history", "Columns: item_ref, date, and price, or paid with quantity.")
    taken_at = forms.CharField(
        required=False,
        label="Taken at",
        widget=forms.TextInput({"type": "datetime-local"}),
        help_text="When the files were exported, in store time. Otherwise the file name's date is used, or else now.",
    )
    partial_files = forms.BooleanField(
        required=False, label="The files are partial", help_text="An item that is absent from them is not missing."
    )
    batch_ref = forms.CharField(required=False, max_length=limits.CODE_CHARACTERS, label="Batch reference")
    effective_from = forms.CharField(required=False, help_text="Such as 2026-03-07, or 2026-03-07 18:00.")

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.allowed = Store.objects.for_user(user, Access.DESK)
        if not user.works_a_desk:
            raise PermissionDenied("Sending files takes the desk role in a store.")
        fields: dict[str, Any] = self.fields
        # An inactive store is not offered. If it is named all the same, the refusal says why.
        fields["store"].queryset, active = self.allowed, self.allowed.active()
        fields["store"].widget.choices = [(store.code, str(store)) for store in active]
        feeds = Feed.objects.filter(active=True)
        fields["feed"].queryset = feeds if user.is_head_office else feeds.serving(self.allowed).filter(chain_wide=False)
        regions = active.exclude(region="").order_by("region").values_list("region", flat=True).distinct()
        fields["region"].choices = [("", "---------"), *((region, region) for region in regions)]
        names = dict.fromkeys([*SavedProfile.objects.values_list("name", flat=True), *PRESETS])
        for role in (*CHECK_ROLES, Role.HISTORY):
            fields.setdefault(role.value, _file(role.label))
            fields[f"{role}_profile"] = forms.ChoiceField(
                label=f"{role.label} profile",
                required=False,
                choices=[("", "Detect"), *((name, name) for name in names)],
            )

    @property
    def table_fields(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[role], self[f"{role}_profile"]) for role in CHECK_ROLES if role is not Role.CATALOGUE]

    def clean_effective_from(self) -> date | datetime | None:
        try:
            return day_or_moment(text) if (text := self.cleaned_data["effective_from"]) else None
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if self.errors:
            return data
        if bool(data["feed"]) != bool(data["file"]):
            raise forms.ValidationError("A feed and its file go together. Give both.")
        data["targets"] = self._targets()
        try:
            text = data["taken_at"]
            data["taken_at"] = moment_in_stores(text, data["targets"], data["feed"]) if text else None
        except ValueError as error:
            self.add_error("taken_at", str(error))
        return data

    def submission(self) -> Submission:
        data = self.cleaned_data
        files = [
            Incoming(role, data[role], profile_named(name) if (name := data.get(f"{role}_profile")) else None)
            for role in Role
            if data[role]
        ]
        if data["feed"]:
            files.append(Incoming(Role(data["feed"].role), data["file"]))
        options = data["taken_at"], data["partial_files"], data["batch_ref"], data["effective_from"]
        return Submission(
            files, data["targets"], data["feed"], *options, Reader(data["reader"]) if data["reader"] else None
        )

    def _targets(self) -> list[Store]:
        data = self.cleaned_data
        stores = list(self.allowed)
        if len(stores) == 1 and not data["feed"]:
            return stores
        return [
            store
            for store in stores
            if store in data["store"]
            or (store.active and (data["all_stores"] or store.region == (data["region"] or None)))
        ]
