"""Decide which column holds which field."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from batches.readers.formats.text import fold
from batches.readers.presets import PRESETS, recognised
from batches.readers.profiles import Profile
from batches.readers.roles import BARE_UNITS, FIELDS, SURFACE_ROLES, Field, FieldKind, Role
from batches.readers.source import quoted
from rulebooks.money import currency

_UNIT = re.compile(r"\s*(?:[(\[][^()\[\]]{1,3}[)\]]|[ _](?:in )?([A-Za-z]{3}))\s*$")
_NET = re.compile(r"\bnett?o?\b|\b(?:ex|exc|excl|excluding|without|before|ohne|bez|hors) (?:tax|vat|gst|mwst|pdv|tva)")
_UNIT_PRICE = re.compile("unit.*price|priceper")
_NESTED = {
    "storeid": re.compile(r"\.\./stores?/(?:store_?)?(?:id|code)", re.IGNORECASE),
    "currencycode": re.compile(r"(?:price|\.\.(?:/\w+)?)/currency(?:_?code)?", re.IGNORECASE),
}
_LISTED_HEADERS = 20


@dataclass
class ColumnMatch:
    """Fields by column index, and the faults that keep a row from being the header."""

    positions: dict[str, int] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    named: int = 0
    # The profile's, or the one that the headers show. With it come the columns that its rules read, by header.
    preset: str | None = None
    extras: dict[str, int] = field(default_factory=dict)
    # The fields that the profile gives a value in place of a column.
    constants: set[str] = field(default_factory=set)


def match_columns(headers: Sequence[str], role: Role, profile: Profile, declared: str | None = None) -> ColumnMatch:
    """`declared` is the preset that the file itself names."""
    match, keys = ColumnMatch(preset=profile.preset), [_key(header) for header in headers]
    if not profile.preset and role in SURFACE_ROLES and profile.columns.keys().isdisjoint(("item_ref", "price")):
        match.preset = declared or recognised(set(keys))
    fields = FIELDS[role]
    for wanted in fields:
        if column := profile.columns.get(wanted.name):
            _take_stated(match, wanted, column, headers)
        elif wanted.name in profile.values:
            match.constants.add(wanted.name)
        elif column == "" and wanted.required and not wanted.stand_ins:
            match.faults.append(f"The profile leaves {wanted.name} unread, but it is needed.")

    # Whether a field is needed is known only once its stand-ins have been looked for.
    for wanted in sorted(fields, key=lambda wanted: bool(wanted.stand_ins)):
        if wanted.name in match.constants:
            continue
        if wanted.name not in profile.columns:
            _take_usual(match, wanted, _tiers(wanted, role, match.preset, bool(profile.preset)), headers, keys)
        elif profile.columns[wanted.name] == "" and wanted.stand_ins:
            _note_missing(match, wanted)
    if role in SURFACE_ROLES:
        _settle_shared_names(match, keys, profile)
    if match.preset and role in SURFACE_ROLES and (extras := PRESETS[match.preset].extras):
        free = (at for at in range(len(headers)) if at not in match.positions.values())
        match.extras = {headers[at].strip(): at for at in free if re.fullmatch(extras, fold(headers[at]))}
    return match


def _settle_shared_names(match: ColumnMatch, keys: list[str], profile: Profile) -> None:
    """Plain dates are the sale's, and a plain unit the unit price's, in a file that has one."""
    found, stated = match.positions, {*profile.columns, *profile.values}
    for own, of_sale in (("valid_from", "sale_from"), ("valid_to", "sale_to")):
        if own in found and found[own] == found.get(of_sale):
            is_the_sales = own not in stated and (of_sale in stated or "sale_price" in found)
            del found[own if is_the_sales else of_sale]
    is_bare = "price_unit" in found and keys[found["price_unit"]] in map(fold, BARE_UNITS.split(","))
    others = (key for at, key in enumerate(keys) if at not in (found.get("price"), found.get("price_unit")))
    has_unit_price = "unit_price" in found or any(map(_UNIT_PRICE.search, others))
    if is_bare and has_unit_price and "unit_price_unit" not in {*found, *stated} and "price_unit" not in stated:
        unit = found.pop("price_unit")
        found |= {"unit_price_unit": unit} if "unit_price" in found else {}


def usual_names(wanted: Field) -> set[str]:
    return {fold(name) for tier in wanted.names for name in tier.split(",")}


def listed(headers: Sequence[str]) -> str:
    names = [quoted(header) for header in headers if header.strip()]
    return ", ".join(names[:_LISTED_HEADERS]) + (" and more" if len(names) > _LISTED_HEADERS else "")


def _take_stated(match: ColumnMatch, wanted: Field, column: str | int, headers: Sequence[str]) -> None:
    if isinstance(column, int):
        found = [column - 1] if column <= len(headers) else []
    else:
        found = [at for at, header in enumerate(headers) if header.strip() == column.strip()]
        found = found or [at for at, header in enumerate(headers) if fold(column) and fold(header) == fold(column)]
        match.named += bool(found)
    if len(found) == 1:
        match.positions[wanted.name] = found[0]
    elif found:
        match.faults.append(_tie(wanted, found, headers))
    else:
        match.faults.append(
            f"The profile takes {wanted.name} from the column {quoted(str(column))}, which is not there."
        )


def _take_usual(
    match: ColumnMatch, wanted: Field, tiers: tuple[frozenset[str], ...], headers: Sequence[str], keys: list[str]
) -> None:
    # One column may hold both ends of a date range; no other is read twice.
    taken = set() if wanted.kind is FieldKind.DATE else set(match.positions.values())
    for tier in tiers:
        found = [at for at, key in enumerate(keys) if key in tier and at not in taken]
        if not found:
            continue
        match.named += not wanted.further
        if len(found) == 1 or wanted.name == "description" or (wanted.name == "barcode" and wanted.further):
            match.positions[wanted.name] = found[0]
        elif wanted.further:
            return
        # Rival prices need no settling where what was paid wins over both.
        elif not (wanted.kind is FieldKind.PRICE and _is_stood_in_for(match, wanted)):
            match.faults.append(_tie(wanted, found, headers))
        return
    _note_missing(match, wanted)


def _is_stood_in_for(match: ColumnMatch, wanted: Field) -> bool:
    return bool(wanted.stand_ins) and all(name in match.positions for name in wanted.stand_ins)


def _note_missing(match: ColumnMatch, wanted: Field) -> None:
    if wanted.required and not _is_stood_in_for(match, wanted):
        instead = f", or {' with '.join(wanted.stand_ins)} in its place" if wanted.stand_ins else ""
        match.faults.append(f"No column holds the {wanted.label.lower()} ({wanted.name}){instead}.")


def _tie(wanted: Field, found: list[int], headers: Sequence[str]) -> str:
    columns = " and ".join(f"{quoted(headers[at])} (column {at + 1})" for at in found[:5])
    return f"The {wanted.label.lower()} ({wanted.name}) could be {columns}."


@cache
def _tiers(wanted: Field, role: Role, preset: str | None, chosen: bool) -> tuple[frozenset[str], ...]:
    """A preset that was not chosen, but recognised, hides none of the usual names."""
    usual = tuple(frozenset(map(fold, tier.split(","))) for tier in wanted.names)
    if not preset:
        return usual
    vendor = PRESETS[preset]
    names = vendor.columns.get(wanted.name, ()) if role is Role.DIGITAL or wanted.name not in vendor.online_only else ()
    return tuple(frozenset({fold(name)}) for name in names) + (() if chosen else usual)


def currency_in(header: str) -> str:
    """The code that ends a header such as "Price (EUR)", or ""."""
    try:
        return currency(fold(unit[1] or unit[0])).code if (unit := _UNIT.search(header[:200])) else ""
    except ValueError:
        return ""


def says_net(header: str) -> bool:
    spaced = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", header[:200])
    return bool(_NET.search(spaced.casefold()))


def _key(header: str) -> str:
    """Fold a header, less a namespace before it or a currency after it: "g:price", "Price (EUR)"."""
    if "/" in header:
        # A nested value, or a price per unit or market, is read only if a profile chooses it.
        return next((name for name, path in _NESTED.items() if path.fullmatch(header)), "")
    header = header[:200].strip().removeprefix("g:")
    if (unit := _UNIT.search(header)) and (currency_in(header) or not fold(unit[0])):
        header = header[: unit.start()]
    return fold(header)
