"""What lasts is mailed once when it begins, however many stores it reaches, and once when it is over."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Count
from django.utils.text import capfirst

from batches.lib import clock
from batches.lib.bulk import among
from batches.models import AffectedStore, Channel, Delivery, FeedAlert, Finding, Incident, Store, ToldTrouble
from batches.readers.tables.places import some_of

from .audience import Mail, Recipient
from .links import link

# A failed pull is tried again within this, and one stumble is not worth a mail.
_PULL_RECOVERS_IN = timedelta(minutes=3)
# These only echo a feed alert.
_ECHOES = (Incident.Kind.LATE, Incident.Kind.SUSPECT)
# Seen from one store, an item that fails across stores is just one finding.
_LEAST_FINDINGS = 2


@dataclass
class Trouble:
    # A kind of mail, a colon, and what tells it from others.
    key: str
    title: str
    url: str
    # By store, or under None for head office alone: how many findings, or what the alert says.
    findings: dict[int | None, int] = field(default_factory=dict)
    messages: dict[int | None, str] = field(default_factory=dict)

    @property
    def kind(self) -> Mail:
        return _kind_of(self.key)

    def stores_of(self, recipient: Recipient) -> list[int | None]:
        stores = self.findings or self.messages
        near = stores if recipient.person.is_head_office else recipient.roles.keys() & stores.keys()
        return [store for store in near if recipient.wants(self.kind, store)]


def standing_troubles() -> list[Trouble]:
    return [*_of_alerts(), *_of_incidents(), *_of_channels()]


def tell(troubles: list[Trouble], people: list[Recipient]) -> Iterator[Delivery]:
    """Gives the letters, and notes what they tell. They must be saved in the same transaction."""
    told: dict[int, dict[str, ToldTrouble]] = defaultdict(dict)
    for row in ToldTrouble.objects.all():
        told[row.person_id][row.key] = row
    codes, new, over = dict(Store.objects.values_list("pk", "code")), [], list[ToldTrouble]()
    for each in people:
        known = told.pop(each.person.pk, {})
        for trouble in troubles:
            if not (stores := trouble.stores_of(each)):
                continue
            if trouble.key in known:
                del known[trouble.key]
            elif trouble.messages or sum(trouble.findings[store] for store in stores) >= _LEAST_FINDINGS:
                new.append(ToldTrouble(person=each.person, key=trouble.key, title=trouble.title))
                yield _begun(trouble, each, stores, codes)
        over += known.values()
        standing = {t.key for t in troubles if any(map(each.sees, t.findings or t.messages))} if known else set()
        for row in known.values():
            if row.key not in standing and each.wants_any(kind := _kind_of(row.key)):
                yield each.letter(kind, f"Ended: {row.title}", "It no longer stands in any of your stores.", [])
    over += [row for rows in told.values() for row in rows.values()]
    ToldTrouble.objects.filter(pk__in=among(row.pk for row in over)).delete()
    ToldTrouble.objects.bulk_create(new, 200)


def _kind_of(key: str) -> Mail:
    return Mail(key.partition(":")[0])


def _begun(trouble: Trouble, recipient: Recipient, stores: list[int | None], codes: dict[int, str]) -> Delivery:
    ids = [store for store in stores if store]
    names = sorted(codes[store] for store in ids)
    where = f", in {len(names):,} stores" if len(names) > 1 else "".join(f", in store {name}" for name in names)
    if trouble.findings:
        lines = [f"{sum(trouble.findings[store] for store in stores):,} findings have this cause so far."]
    else:
        lines = list(dict.fromkeys(trouble.messages[store] for store in stores))[:3]
    lines += [f"Stores: {some_of(names)}"] * (len(names) > 1)
    return recipient.letter(trouble.kind, trouble.title + where, "\n".join([*lines, trouble.url]), ids)


def _of_alerts() -> list[Trouble]:
    troubles: dict[str, Trouble] = {}
    alerts = FeedAlert.objects.standing().select_related("feed")
    for alert in alerts.exclude(kind=FeedAlert.Kind.PULL, opened_at__gt=clock.now() - _PULL_RECOVERS_IN):
        feed, key = alert.feed, f"{Mail.FEED_ALERTS}:{alert.kind}:{alert.feed_id or alert.surface}"
        title = ": ".join(
            filter(None, [(feed and feed.name) or capfirst(alert.get_surface_display()), alert.get_kind_display()])
        )
        trouble = troubles.setdefault(key, Trouble(key, title, link("feed-alerts")))
        served = feed.served_stores().values_list("pk", flat=True) if feed and feed.chain_wide else [alert.store_id]
        trouble.messages |= dict.fromkeys(served, alert.message)
    return list(troubles.values())


def _of_incidents() -> Iterator[Trouble]:
    findings = Finding.objects.unsettled().filter(incident__isnull=False).exclude(incident__kind__in=_ECHOES).order_by()
    own = findings.filter(store__isnull=False).values_list("incident", "store").annotate(Count("pk"))
    shared = AffectedStore.objects.filter(finding__in=findings.filter(store=None), ended_at=None)
    sizes: dict[int, dict[int | None, int]] = defaultdict(dict)
    for incident, store, count in (*own, *shared.values_list("finding__incident", "store").annotate(Count("pk"))):
        sizes[incident][store] = sizes[incident].get(store, 0) + count
    for each in Incident.objects.filter(pk__in=among(sizes)):
        yield Trouble(f"{Mail.INCIDENTS}:{each.pk}", str(each), link("incident", each.pk), sizes[each.pk])


def _of_channels() -> Iterator[Trouble]:
    for channel in Channel.objects.filter(failing=True).exclude(kind=Channel.Kind.MAIL):
        key, url = f"{Mail.FEED_ALERTS}:channel:{channel.pk}", link("channel", channel.pk)
        yield Trouble(key, f"Messages to {channel} keep failing", url, messages={None: "Its log has the cause."})
