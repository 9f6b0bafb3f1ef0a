"""Ask every watcher about one capture, and reach a verdict."""

from dataclasses import dataclass

from .baseline import Context, Figures, Past
from .blanks import null_rate
from .markdowns import marked_down_from
from .measure import Measure
from .moves import moves_between
from .plausibility import plausibility
from .size import key_overlap, row_drift
from .snapshot import Snapshot
from .terms import Health, Signal
from .thresholds import DEFAULTS, WatcherThresholds


@dataclass(frozen=True)
class Judgement:
    verdict: Health
    figures: Figures
    # One for every signal, in the signals' order.
    measures: tuple[Measure, ...]
    # The length of the run of repeats that this capture ends, or 0.
    repeats: int

    @property
    def signals(self) -> list[Signal]:
        return [measure.signal for measure in self.measures if measure.fired]

    @property
    def reason(self) -> str:
        return " ".join(measure.sentence for measure in self.measures if measure.fired)


def judge(
    snapshot: Snapshot, past: Past, thresholds: WatcherThresholds = DEFAULTS, context: Context | None = None
) -> Judgement:
    if snapshot.prices.is_empty():
        return _judge_empty(snapshot, past, thresholds)
    moves = moves_between(past.prices, snapshot.prices)
    items = len(snapshot.prices)
    figures = Figures(
        items,
        snapshot.full,
        {"price": (items - moves.priced) / items, **snapshot.blanks},
        snapshot.on_sale,
        marked_down_from(snapshot, past, moves.changed, thresholds),
        snapshot.sale_dates,
        snapshot.unmapped,
        snapshot.at_cut,
    )
    measures = (
        Measure(Signal.UNREADABLE, "read", False, items, None, 1),
        row_drift(snapshot, past, thresholds),
        null_rate(figures, past, thresholds),
        key_overlap(snapshot, past, moves, thresholds),
        plausibility(snapshot, past, moves, thresholds, context or Context()),
    )
    repeats = past.repeats + 1 if past.digest and snapshot.digest == past.digest else 0
    stale = repeats >= thresholds.suspect_repeat or (repeats > 0 and past.verdict == Health.SUSPECT)
    if stale or any(measure.fired for measure in measures):
        verdict = Health.SUSPECT
    elif repeats:
        verdict = Health.REPEAT
    else:
        verdict = Health.COLD_START if past.cold else Health.OK
    return Judgement(verdict, figures, (*measures, _freshness(repeats, past, thresholds)), repeats)


def _freshness(repeats: int, past: Past, thresholds: WatcherThresholds) -> Measure:
    if not past.digest:
        return Measure(Signal.FRESHNESS, "no_previous")
    code = "fresh" if not repeats else "repeat_of_suspect" if past.verdict == Health.SUSPECT else "repeat"
    limit = thresholds.suspect_repeat
    return Measure(Signal.FRESHNESS, code, repeats > 0, repeats, None, limit, figures={"repeats": repeats})


def _judge_empty(snapshot: Snapshot, past: Past, thresholds: WatcherThresholds) -> Judgement:
    measures = {signal: Measure(signal, "nothing_read") for signal in Signal}
    if not (snapshot.full or snapshot.fault):
        # A feed of changes has nothing to send on a day with none.
        return Judgement(Health.REPEAT, Figures(0, False), tuple(measures.values()), 0)
    code, figures = ("quoted", {"text": snapshot.fault}) if snapshot.fault else ("empty", {})
    measures[Signal.UNREADABLE] = Measure(Signal.UNREADABLE, code, True, 0, None, 1, figures=figures)
    if not snapshot.fault:
        measures[Signal.ROW_DRIFT] = row_drift(snapshot, past, thresholds)
    return Judgement(Health.SUSPECT, Figures(0, snapshot.full), tuple(measures.values()), 0)
