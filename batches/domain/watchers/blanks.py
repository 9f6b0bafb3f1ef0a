"""The watcher of columns that go blank."""

from collections.abc import Iterator, Sequence
from statistics import median_low

from .baseline import Figures, Past
from .measure import Measure, worst
from .terms import Signal
from .thresholds import WatcherThresholds

# With no baseline, only a fault in more than this share of items is beyond doubt.
NEARLY_ALL = 0.9


def null_rate(figures: Figures, past: Past, thresholds: WatcherThresholds) -> Measure:
    baseline = past.full_figures if figures.full else past.figures
    if figures.full and figures.blanks["price"] == 1:
        return Measure(Signal.NULL_RATE, "all_prices_blank", True, 1, _usual("price", baseline), None, "share")
    if baseline and (lost := _lost_sale_column(figures, baseline[-1], thresholds)):
        return Measure(Signal.NULL_RATE, "sale_column_gone", True, 1, None, None, "share", {"column": lost})
    if baseline:
        return worst(_columns(figures, baseline, thresholds))
    share = figures.blanks["price"]
    fired = share > NEARLY_ALL and round(share * figures.items) >= thresholds.min_items
    return Measure(Signal.NULL_RATE, "first_blank_prices", fired, share, None, NEARLY_ALL, "share", {"share": share})


def _lost_sale_column(figures: Figures, last: Figures, thresholds: WatcherThresholds) -> str | None:
    """These are mostly blank, so no share of blanks shows their loss. XML and JSON drop them while there is no sale."""
    renamed, missed = figures.unmapped > last.unmapped, (last.on_sale or 0) >= thresholds.min_items
    lost = (name for name in last.sale_columns if name not in figures.sale_columns)
    return next(lost, None) if figures.full == last.full and (renamed or (missed and figures.full)) else None


def _columns(figures: Figures, baseline: Sequence[Figures], thresholds: WatcherThresholds) -> Iterator[Measure]:
    # A partial capture may come from another system, such as a batch record, that has fewer columns.
    lost = [name for earlier in baseline for name in earlier.blanks if figures.full]
    for name in dict.fromkeys([*figures.blanks, *lost]):
        share, usual = figures.blanks.get(name, 1.0), _usual(name, baseline)
        limit = min(usual + thresholds.blank_rise_pct / 100, 1.0)
        passed = share > limit
        if name == "stamped_on":
            # Any share of tags may be unconfirmed. Only the loss of a column that was mostly filled is news.
            limit, passed = 1.0, share == 1 and usual < 0.5
        fired = passed and round((share - usual) * figures.items) >= thresholds.min_items
        if name == "stamped_on" and not fired:
            continue
        code = "blank_prices" if name == "price" else "blank_cells" if name in figures.blanks else "column_gone"
        told = {"column": name, "share": share, "usual_share": usual}
        yield Measure(Signal.NULL_RATE, code, fired, share, usual, limit, "share", told)


def _usual(name: str, baseline: Sequence[Figures]) -> float:
    return median_low([figures.blanks.get(name, 1.0) for figures in baseline] or [0.0])
