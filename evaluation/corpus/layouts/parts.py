"""What the layouts have in common."""

from collections.abc import Iterator, Sequence

from evaluation.corpus.built import BuiltItem, BuiltRecord, Shown
from evaluation.corpus.chance import Chance
from rulebooks.money import Currency, Money
from rulebooks.promotions import Offer
from rulebooks.terms import Surface


def change_cells(item: BuiltItem, not_stated: str) -> tuple[str, str]:
    return price_text(item.previous_price), price_text(item.batch_price, not_stated)


def price_text(price: Money | None, missing: str = "") -> str:
    return missing if price is None else Currency().format(price)


def surface_lines(record: BuiltRecord, surface: Surface, chance: Chance) -> list[tuple[str, Shown]]:
    """In the surface's own order, with the context mixed in."""
    everything = (*record.items, *record.context)
    return chance.shuffled((item.item_ref, item.lines[surface]) for item in everything if surface in item.lines)


def promotions(record: BuiltRecord, chance: Chance) -> list[tuple[str, Offer]]:
    everything = (*record.items, *record.context)
    return chance.shuffled((item.item_ref, item.promotion) for item in everything if item.promotion)


def columns(rows: Sequence[Sequence[str]], separator: str = "  ") -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield separator.join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
