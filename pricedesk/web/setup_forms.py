"""The forms behind the pages, the admin and the API that set up stores, feeds and channels."""

from typing import Any

from django import forms
from django.db import transaction

from batches.domain.schedules import USUAL, parse_schedule
from batches.intake import feeds
from batches.intake.llm.config import NotConfigured, configured
from batches.intake.stores import save_stores
from batches.lib.addresses import InvalidAddress
from batches.models import Channel, Event, Feed, FeedSource, Store
from batches.notices import channels
from batches.readers.records.record import Reader
from batches.readers.roles import SURFACE_ROLES
from batches.readers.tables.stores import time_zones

from .seen import SeenForm

_SOURCE_FIELDS = ("host_key", "pattern", "schedule")
_TIME_INPUT = forms.TimeInput({"type": "time"}, format="%H:%M")


class _SecretArea(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


class StoreForm(SeenForm, forms.ModelForm):
    time_zone = forms.ChoiceField(
        choices=lambda: [("", "---------"), *((name, name) for name in time_zones().values())]
    )

    class Meta:
        model = Store
        fields = [
            "code",
            "name",
            "region",
            "price_zone",
            "currency",
            "time_zone",
            "surfaces",
            "opens_at",
            "closed_on",
            "active",
        ]
        widgets = {"opens_at": _TIME_INPUT}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.pk:
            self.fields["active"].disabled = True

    def store(self) -> None:
        save_stores([self.instance])


class FeedForm(SeenForm, forms.ModelForm):
    source_url = forms.CharField(
        label="Fetch its files from",
        required=False,
        max_length=2000,
        help_text="Such as https://host/till.csv, sftp://user@host/folder or s3://KEY_ID@bucket/folder/.",
    )
    source_secret = forms.CharField(
        label="Password, token or private key",
        required=False,
        max_length=20_000,
        widget=_SecretArea({"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
        help_text="It is never shown again. Leave it blank to keep the stored one.",
    )
    source_host_key = forms.CharField(
        label="Host key", required=False, max_length=300, help_text="For SFTP: its fingerprint, as SHA256:…"
    )
    source_pattern = forms.CharField(
        label="Names to fetch", required=False, max_length=200, help_text="In a folder or bucket, such as till_*.csv."
    )
    source_schedule = forms.CharField(
        label="When to fetch",
        required=False,
        max_length=200,
        initial=USUAL,
        help_text="Every so often, such as 10m, or at times of day, such as 04:30 05:30. Blank is only when asked.",
    )

    class Meta:
        model = Feed
        fields = [
            "name", "code", "role", "stores", "file_pattern", "chain_wide", "expected_by", "profile", "preset",
            "reader", "partial", "exports_tomorrow", "confirms_tags", "active",
        ]  # fmt: skip
        widgets = {"expected_by": _TIME_INPUT, "stores": forms.CheckboxSelectMultiple}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["reader"].required = False
        self.source = FeedSource.objects.filter(feed=self.instance.pk).first() or FeedSource(schedule=USUAL)
        self.initial.update({f"source_{name}": getattr(self.source, name) for name in _SOURCE_FIELDS})
        self.initial["source_url"] = self.source.shown_url
        # These say what the files already stored mean.
        if self.instance.pk and self.instance.uploads.filter(state="done").exists():
            self.fields["role"].disabled = self.fields["chain_wide"].disabled = True

    def clean_reader(self) -> str:
        if self.cleaned_data["reader"] == Reader.LLM and "reader" in self.changed_data:
            try:
                configured()
            except NotConfigured as error:
                raise forms.ValidationError(str(error)) from None
        return str(self.cleaned_data["reader"] or Reader.PLAIN)

    def clean_source_host_key(self) -> str:
        return feeds.checked_host_key(self.cleaned_data["source_host_key"])

    def clean_source_schedule(self) -> str:
        try:
            parse_schedule(self.cleaned_data["source_schedule"])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return str(self.cleaned_data["source_schedule"])

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        if data.get("source_url"):
            try:
                feeds.set_address(self.source, data["source_url"], data.get("source_secret", ""))
            except forms.ValidationError as error:
                self.add_error("source_url", error)
        for name in _SOURCE_FIELDS:
            setattr(self.source, name, data.get(f"source_{name}", ""))
        self._refuse_a_rival(data)
        return data

    def follow_up(self) -> None:
        """Once the feed and its stores are saved."""
        feeds.feed_saved(self.instance, self.source if self.cleaned_data["source_url"] else None)

    def store(self) -> None:
        with transaction.atomic():
            self.save()
            self.follow_up()

    def _refuse_a_rival(self, data: dict[str, Any]) -> None:
        """A surface has one price, so a second full feed would overwrite the first and could hide its faults."""
        if data.get("role") in SURFACE_ROLES and data.get("active") and not data.get("partial"):
            rivals = Feed.objects.filter(role=data["role"], active=True, partial=False).exclude(pk=self.instance.pk)
            if rival := (rivals.serving(data["stores"]) if data.get("stores") else rivals).first():
                message = (
                    f"{rival} already sends full files for some of these stores. Choose others, or make one partial."
                )
                self.add_error("stores", message)


class ChannelForm(SeenForm, forms.ModelForm):
    url = forms.CharField(label="Address", max_length=2000, widget=forms.TextInput({"autocomplete": "off"}))
    events = forms.MultipleChoiceField(choices=Event.Type.choices, widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = Channel
        fields = ["name", "url", "events", "stores", "active"]
        widgets = {"stores": forms.CheckboxSelectMultiple}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["url"] = self.instance.shown_url
        if self.instance.kind == Channel.Kind.CHAT:
            self.fields["url"].help_text = "A Slack or Teams webhook's address, or any that apprise knows."
        elif self.instance.kind == Channel.Kind.MAIL:
            self.fields = {"active": self.fields["active"]}

    def clean_url(self) -> str:
        try:
            channels.set_address(self.instance, self.cleaned_data["url"])
        except InvalidAddress as error:
            raise forms.ValidationError(str(error)) from None
        return str(self.instance.shown_url)

    def store(self) -> str | None:
        """Returns the secret of a webhook that is new."""
        is_new_webhook = self.instance.kind == Channel.Kind.WEBHOOK and not self.instance.pk
        secret = channels.renew_secret(self.instance) if is_new_webhook else None
        with transaction.atomic():
            channels.resume(self.save())
        return secret
