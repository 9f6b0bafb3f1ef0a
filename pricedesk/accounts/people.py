"""Give people their roles. A file, the API and the OpenID provider all come through here."""

from collections import Counter
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction

from batches.findings import actions
from batches.models import Access, Membership, RegionRole, Store
from batches.readers.source import Refusal, Source, quoted
from batches.readers.tables.people import HEAD_OFFICE, Grant, PersonRow, read_people

from .models import User


class InvalidPerson(Exception):
    pass


class Places:
    """The chain's stores and regions, by their names in any case."""

    def __init__(self) -> None:
        stores = list(Store.objects.values_list("pk", "code", "region"))
        self.stores = {code.lower(): pk for pk, code, _ in stores}
        self.regions = {region.lower(): region for _, _, region in stores if region}

    def fault_of(self, grant: Grant) -> str:
        if grant.role == HEAD_OFFICE:
            return "Head office has every store, so name none." if grant.store or grant.region else ""
        if bool(grant.store) == bool(grant.region):
            return f"The role {grant.role} needs a store or a region."
        if grant.store:
            return "" if grant.store.lower() in self.stores else f"There is no store {quoted(grant.store)}."
        return "" if grant.region.lower() in self.regions else f"No store is in the region {quoted(grant.region)}."


def grants_of(person: User) -> list[Grant]:
    """Other than head office's."""
    return [
        *(Grant(Access(each.role).name.lower(), store=each.store.code) for each in person.memberships.all()),
        *(Grant(Access(each.role).name.lower(), region=each.region) for each in person.region_roles.all()),
    ]


@transaction.atomic
def save_person(person: User, grants: Iterable[Grant] | None, by: User | None, places: Places | None = None) -> None:
    """`grants` replace all of their roles, and None leaves them."""
    is_new, given = person.pk is None, None if grants is None else list(grants)
    if given is not None:
        person.is_head_office = Grant(HEAD_OFFICE) in given
    if person == by and not (person.is_active and person.is_head_office):
        raise InvalidPerson("You would lock yourself out. Let someone else at head office make that change.")
    person.save()
    if given is not None:
        _replace_roles(person, given, places or Places())
    if not is_new:
        actions.release(person, by=by or person)


@transaction.atomic
def load_people(source: Source, by: User | None) -> Counter[str]:
    """Whole or not at all. Whoever is not in the file stays as they are. Counts those `added` and `updated`."""
    known, places, counts = {each.username.lower(): each for each in User.objects.all()}, Places(), Counter[str]()
    lines: dict[str, int] = {}
    for username, row in read_people(source).items():
        if (first := lines.setdefault(username.lower(), row.line)) != row.line:
            raise Refusal(source.name, f"{quoted(username)} is written differently on line {first}.", row.line)
        for grant, line in (row.grants or {}).items():
            if fault := places.fault_of(grant):
                raise Refusal(source.name, f"{fault} Correct the row.", line)
        # With no password yet, they sign in through the OpenID provider or ask for a link.
        person = known.get(username.lower()) or User(username=User.normalize_username(username))
        counts["updated" if person.pk else "added"] += 1
        _load(person, row, source.name, by, places)
    return counts


def _load(person: User, row: PersonRow, file: str, by: User | None, places: Places) -> None:
    for name, value in row.settings.items():
        setattr(person, name, value)
    try:
        person.full_clean(exclude=["password"])
        save_person(person, row.grants, by, places)
    except ValidationError as error:
        faults = " ".join(f"{name}: {texts[0]}" for name, texts in error.message_dict.items())
        raise Refusal(file, faults, row.line) from None
    except InvalidPerson as error:
        raise Refusal(file, str(error), row.line) from None


def _replace_roles(person: User, grants: list[Grant], places: Places) -> None:
    if fault := next(filter(None, map(places.fault_of, grants)), None):
        raise InvalidPerson(fault)
    # Sorted, so that the higher of two roles in one place holds.
    ranked = sorted((Access[each.role.upper()], each.store, each.region) for each in grants if each.role != HEAD_OFFICE)
    stores = {places.stores[store.lower()]: role for role, store, _ in ranked if store}
    regions = {places.regions[region.lower()]: role for role, _, region in ranked if region}
    person.memberships.all().delete()
    person.region_roles.all().delete()
    Membership.objects.bulk_create(Membership(user=person, store_id=pk, role=role) for pk, role in stores.items())
    RegionRole.objects.bulk_create(RegionRole(user=person, region=name, role=role) for name, role in regions.items())
