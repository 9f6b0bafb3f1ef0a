"""Deal the kinds of item out into records."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from itertools import cycle, islice

from rulebooks.definition import PIR_1_ID
from rulebooks.terms import CLEARED, SURFACES, Status, Surface

from .built import BuiltItem, BuiltRecord, Contact
from .chance import Chance
from .items import build_item
from .kinds import ARRIVED, KINDS, CaseKind
from .words import NOTES, OFFICE_ROLES, STORE_ROLES, SURNAMES

DEFAULT_SEED = 1

_CLEAR_RECORDS, _RETRY_RECORDS, _DECIDE_RECORDS = 10, 14, 26
_FEWEST_ITEMS, _MOST_ITEMS = 4, 12
_UNCONFIRMED_TAGS = 43
_FIRST_DAY = date(2026, 1, 5)
_EVERY_ITEM = [kind for kind in KINDS for _ in range(kind.in_corpus)]
_WEB_PROMOTION = next(kind for kind in KINDS if kind.status is Status.AUTHORISED_CHANNEL_PRICE)


def generate(seed: int = DEFAULT_SEED) -> list[BuiltRecord]:
    """The seed changes prices, codes and company, never how many there are of each kind or route."""
    chance = Chance(f"corpus {seed}")
    records = [_record(f"record-{number:02}", kinds, chance) for number, kinds in enumerate(_deal(chance), 1)]
    _leave_tags_unconfirmed([item for record in records for item in record.items], _UNCONFIRMED_TAGS, chance)
    return records


def long_record(items: int, seed: int = DEFAULT_SEED) -> BuiltRecord:
    """One batch of any size, with the corpus's mix of kinds."""
    chance = Chance(f"long {seed}")
    record = _record(f"long-{items}", list(islice(cycle(chance.shuffled(_EVERY_ITEM)), items)), chance)
    _leave_tags_unconfirmed(record.items, items * _UNCONFIRMED_TAGS // len(_EVERY_ITEM), chance)
    return record


def _deal(chance: Chance) -> list[list[CaseKind]]:
    sizes = [_FEWEST_ITEMS] * (_CLEAR_RECORDS + _RETRY_RECORDS + _DECIDE_RECORDS)
    while sum(sizes) < len(_EVERY_ITEM):
        sizes[chance.pick([at for at, size in enumerate(sizes) if size < _MOST_ITEMS])] += 1
    batches: list[list[CaseKind]] = [[] for _ in sizes]

    def deal(statuses: Collection[Status], *, one_each_to: range, rest_to: range) -> None:
        pile = chance.shuffled(kind for kind in _EVERY_ITEM if kind.status in statuses)
        for at in one_each_to:
            batches[at].append(pile.pop())
        for kind in pile:
            batches[chance.pick([at for at in rest_to if len(batches[at]) < sizes[at]])].append(kind)

    decide = range(_DECIDE_RECORDS)
    retry = range(decide.stop, decide.stop + _RETRY_RECORDS)
    deal({Status.DIVERGED, Status.NOT_DETERMINABLE}, one_each_to=decide, rest_to=decide)
    deal({Status.NOT_PROPAGATED}, one_each_to=retry, rest_to=range(retry.stop))
    deal(CLEARED, one_each_to=range(0), rest_to=range(len(batches)))
    return chance.shuffled(chance.shuffled(batch) for batch in batches)


def _record(name: str, kinds: Sequence[CaseKind], chance: Chance) -> BuiltRecord:
    day = _FIRST_DAY + timedelta(days=chance.between(0, 180))
    codes = _Codes(len(kinds), chance)
    items: list[BuiltItem] = []
    for kind in kinds:
        ref = codes.like(items[-1].item_ref) if items and chance.one_in(12) else codes.fresh()
        items.append(build_item(kind, ref, day, chance))

    # Where a line is missing, a near-identical code always has one, for a careless reader to take instead.
    shadowed = [item for item in items if len(item.lines) < len(SURFACES) or chance.one_in(6)]
    outside = [*(codes.like(item.item_ref) for item in shadowed), codes.fresh()]
    long_ago = day - timedelta(days=chance.between(20, 120))
    context = [build_item(_WEB_PROMOTION if chance.one_in(8) else ARRIVED, ref, long_ago, chance) for ref in outside]

    in_store, in_office = chance.shuffled(SURNAMES)[:2]
    return BuiltRecord(
        name=name,
        batch_ref=f"PC-{day:%m%d}-{chance.between(10, 99)}",
        effective_from=day,
        rulebook_id=PIR_1_ID,
        note=chance.pick(NOTES),
        items=items,
        context=context,
        # Ofcom keeps both ranges of numbers for drama.
        store_contact=_contact(chance.pick(STORE_ROLES), in_store, "01632 960", chance),
        prepared_by=_contact(chance.pick(OFFICE_ROLES), in_office, "07700 900", chance),
        print_seed=str(chance.between(0, 10**9)),
    )


def _contact(role: str, surname: str, phone_prefix: str, chance: Chance) -> Contact:
    return Contact(f"{role} {surname}", f"{phone_prefix}{chance.between(0, 999):03}", f"{surname.lower()}@example.com")


def _leave_tags_unconfirmed(items: list[BuiltItem], count: int, chance: Chance) -> None:
    tags = [tag for item in items if (tag := item.lines.get(Surface.SHELF)) and tag.price is not None]
    for tag in chance.shuffled(tags)[:count]:
        tag.stamped_on = None


class _Codes:
    """Hands out one record's item codes, none twice."""

    def __init__(self, items: int, chance: Chance) -> None:
        self.chance = chance
        self.lowest = 10 ** max(3, len(str(items)))
        self.taken: set[str] = set()

    def fresh(self) -> str:
        while (code := f"SKU-{self.chance.between(self.lowest, 10 * self.lowest - 1)}") in self.taken:
            pass
        self.taken.add(code)
        return code

    def like(self, other: str) -> str:
        """The other code with one more digit."""
        while (code := f"{other}{self.chance.between(0, 9)}") in self.taken:
            pass
        self.taken.add(code)
        return code
