"""Put one joined row before the rules."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from rulebooks.definition import Rules
from rulebooks.facts import Facts
from rulebooks.judging import NEEDED_COLUMNS, Verdict, judge
from rulebooks.money import Currency, Money
from rulebooks.prices import PriceTerms
from rulebooks.promotions import in_force_and_ended
from rulebooks.terms import EXCEPTIONS, READING_MARKS, SURFACES, Basis, Flag, Surface

from .expected import DueBatch
from .scene import ItemPromotion, Scene
from .shown import Origin

Row = Mapping[str, Any]


class Seen(NamedTuple):
    """An item's price on one surface, and where it was printed. There is no line where a full file lacks the item."""

    origin: Origin
    price: Money | None
    line: int | None
    printed: str
    stamped_on: date | None
    # Where rows disagree: the line and the text of each.
    conflict: tuple[tuple[int, str], ...]


class Outcome(NamedTuple):
    identity: str
    code: str
    description: str
    # The line that gives its expected price, if any does.
    item: int | None
    batch: DueBatch | None
    rules: Rules
    facts: Facts
    verdict: Verdict
    # A key for each surface that bears on it, with None where nothing has come.
    seen: dict[Surface, Seen | None]
    promotions: list[ItemPromotion]
    # Surfaces whose file must come before it is judged, and those whose file should have.
    waiting: tuple[Surface, ...]
    late: tuple[Surface, ...]
    suspect: dict[Surface, Origin]

    @property
    def open_batch(self) -> DueBatch | None:
        return self.batch if self.facts.basis is Basis.BATCH else None

    def judged_on(self, surfaces: Sequence[Surface], currency: Currency, **changes: Any) -> Verdict:
        compared = tuple(surface for surface in self.facts.compared if surface in surfaces)
        marks = tuple(mark for mark in self.facts.marks if mark not in READING_MARKS)
        return judge(self.facts._replace(compared=compared, marks=marks, **changes), self.rules, currency)


class RowJudge:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.batches = {batch.pk: batch for batch in scene.expected.batches}
        self.captures = {(s, origin.capture): origin for s, shown in scene.shown.items() for origin in shown.origins}
        self.looks = {tag.observation: tag.seen_at for tag in scene.seen_tags}

    def outcome(self, row: Row, promotions: Sequence[ItemPromotion]) -> Outcome:
        basis = Basis(row["basis"])
        batch = None if basis is Basis.NONE else self.batches[row["batch"]]
        rules = batch.rules if batch and basis is Basis.BATCH else self.scene.rules
        marks = tuple(map(Flag, row["marks"].split())) if basis is Basis.BATCH else ()
        announced = basis is Basis.BATCH and Flag.NO_BATCH not in marks
        compared = tuple(s for s in SURFACES if row[f"{s}_listed"] or row[f"{s}_sold" if announced else f"{s}_awaited"])
        promotions = [each for each in promotions if self._applies(each, row, batch)]
        in_force, ended = in_force_and_ended((each.terms for each in promotions), self.scene.day)
        seen = {surface: self._seen(row, surface) for surface in SURFACES}
        used = {surface: each for surface in compared if (each := seen[surface])}
        suspect = {surface: each.origin for surface, each in used.items() if each.origin.suspect}
        facts = Facts(
            row["previous_price"],
            row["batch_price"],
            row["shelf_price"],
            row["pos_price"],
            row["digital_price"],
            compared=compared,
            tag_confirmed=row["shelf_stamp"] is not None,
            conflicting=bool(batch and row["conflicting"]) or any(each.conflict for each in used.values()),
            in_force=in_force,
            ended=ended,
            marks=marks or (Flag.MODEL_READ,) * any(each.origin.model_read for each in used.values()),
            suspect=tuple(suspect),
            basis=basis,
            regular=tuple((s, row[f"{s}_regular"]) for s in compared if row[f"{s}_regular"] is not None),
            given=tuple((name, row[name]) for name in NEEDED_COLUMNS if row[name]),
            terms=tuple((s, PriceTerms(**row[f"{s}_terms"])) for s in compared if row[f"{s}_terms"]),
            batch_unit=row["batch_unit"] or "",
            units_in_doubt=row["units_in_doubt"],
        )
        verdict = judge(facts, rules, self.scene.currency)
        outcome = Outcome(
            row["identity"],
            row["code"],
            row["description"],
            item=row["item"] if batch else None,
            batch=batch,
            rules=rules,
            facts=facts,
            verdict=verdict,
            seen={s: seen[s] for s in SURFACES if s in compared or s in verdict.blamed},
            promotions=promotions,
            waiting=tuple(s for s in compared if row[f"{s}_awaited"]),
            late=tuple(s for s in compared if row[f"{s}_silent"] and not row[f"{s}_awaited"]),
            suspect=suspect,
        )
        return self._held_to_hours(outcome, row) if verdict.listed and basis is not Basis.BATCH else outcome

    def _applies(self, promotion: ItemPromotion, row: Row, batch: DueBatch | None) -> bool:
        if not promotion.batch_ref:
            return True
        if not batch or batch.reference != promotion.batch_ref:
            return False
        # Nothing says when it ends. Once its batch has settled, it lasts for as long as a surface carries it.
        named = self.scene.rules.surfaces_named_by(promotion.terms.scope)
        terms = [PriceTerms.of(row[f"{surface}_terms"]) for surface in named]
        carried = [
            *(row[f"{s}_price"] for s in named),
            *(p for t in terms for p in (t.deal_total, t.member_price) if p),
        ]
        return row["basis"] == Basis.BATCH or promotion.terms.price in carried

    def _seen(self, row: Row, surface: Surface) -> Seen | None:
        origin = self.captures.get((surface, row[f"{surface}_capture"]))
        if surface is Surface.SHELF and row["observation"] and not row["shelf_silent"]:
            at = self.looks[row["observation"]]
            origin = Origin(at, at, at, observation=row["observation"])
        if origin is None:
            return None
        price, line, printed, stamp = (row[f"{surface}_{name}"] for name in ("price", "line", "printed", "stamp"))
        conflict = tuple((rival["line"], rival["printed"]) for rival in row[f"{surface}_conflict"] or ())
        return Seen(origin, price, line, printed or "", stamp, conflict)

    def _held_to_hours(self, outcome: Outcome, row: Row) -> Outcome:
        """A difference between today's price and an earlier day's may end when the other surface's file comes."""
        today, awaited, late = [], [], []
        for surface, seen in outcome.seen.items():
            shown = self.scene.shown[surface]
            if not (wait := shown.today) or not seen:
                continue
            # A look that still stands is as new as the export that has left it standing.
            heard_at = max(seen.origin.holds_from, shown.reported_at or seen.origin.holds_from)
            counts_from = shown.counts_from(wait, self.scene.now)
            newest = heard_at if seen.origin.observation and shown.full else seen.origin.holds_from
            if not counts_from or newest >= counts_from or row[f"{surface}_turned"]:
                today.append(surface)
            elif self.scene.now < wait.until or shown.doubted:
                awaited.append(surface)
            else:
                late.append(surface)
        if not today:
            return outcome
        known_without = (
            outcome.judged_on(surfaces, self.scene.currency, basis=Basis.NONE, batch=None).status in EXCEPTIONS
            for surfaces in (today + late, awaited + late)
        )
        return outcome._replace(waiting=() if any(known_without) else tuple(awaited), late=tuple(late))
