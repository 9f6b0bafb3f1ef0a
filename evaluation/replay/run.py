"""Stage each condition several times, and note which detectors flag each capture."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from batches.domain.watchers.baseline import BASELINE_CAPTURES, Context, Past
from batches.domain.watchers.judge import Judgement, judge
from batches.domain.watchers.series import admitted, after
from batches.domain.watchers.snapshot import Snapshot, prices_of
from batches.domain.watchers.terms import Health, Signal
from batches.domain.watchers.thresholds import DEFAULTS, WatcherThresholds

from .conditions import BREAKS, ORDINARY, Condition, Staging
from .days import generated_days, own_days
from .scores import WATCHERS, ReplayScore, Scores

TRIALS = 8
_LONGEST = max(condition.days for condition in (*BREAKS, *ORDINARY))
DAYS = BASELINE_CAPTURES + TRIALS + _LONGEST


def replay(own: Sequence[Snapshot] = (), thresholds: WatcherThresholds = DEFAULTS, seed: int = 1) -> Scores:
    chance = Random(seed)
    days, source = own_days(own, DAYS, thresholds, chance) if own else generated_days(DAYS, chance)
    pasts = [Past()]
    for day in days:
        pasts.append(after(pasts[-1], day, judge(day, pasts[-1], thresholds)))

    tallies = []
    for condition in (*BREAKS, *ORDINARY):
        if condition.column and condition.column not in days[0].blanks:
            continue
        tally = ReplayScore(condition.name, broken=condition in BREAKS)
        for start in chance.sample(range(BASELINE_CAPTURES, len(days) - condition.days + 1), TRIALS):
            past = Past() if condition.no_history else pasts[start]
            for detectors in _trial(condition, days[start - 1 : start + condition.days], past, thresholds, chance):
                tally.captures += 1
                tally.flagged.update(detectors)
        tallies.append(tally)
    return Scores(f"{source} Seed {seed}, {TRIALS} trials of each condition.", tallies)


def _trial(
    condition: Condition, days: Sequence[Snapshot], past: Past, thresholds: WatcherThresholds, chance: Random
) -> Iterator[list[str]]:
    """The detectors that flag each scored capture. The first of `days` is the one before the condition."""
    lots: dict[str, float] = defaultdict(chance.random)
    rolling = past
    for step, day in enumerate(days[1:]):
        staging = Staging(day, days[0], step, lots.__getitem__)
        staged = condition.stage(staging)
        peers = {"the peer": condition.peer(staging).prices} if condition.peer else {}
        context = Context(staged.prices if condition.due else prices_of(), peers.copy)
        judgement, rolled = judge(staged, past, thresholds, context), judge(staged, rolling, thresholds, context)
        past, rolling = after(past, staged, judgement), after(rolling, staged, rolled)
        if rolled.verdict is Health.SUSPECT and not staged.fault:
            rolling = admitted(rolling, staged, rolled.figures)
        if step >= condition.lead_in:
            rivals = {
                "status_polling": condition.reports_failure,
                "rolling_baseline": rolled.verdict is Health.SUSPECT,
            }
            yield [*(name for name, flags in rivals.items() if flags), *_from_first_to_fire(judgement)]


def _from_first_to_fire(judgement: Judgement) -> Sequence[str]:
    if judgement.verdict is not Health.SUSPECT:
        return ()
    return WATCHERS[list(Signal).index(judgement.signals[0]) :]
