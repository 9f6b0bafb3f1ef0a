"""Counts of flagged captures, and the bar that the watchers must clear."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from batches.domain.watchers.terms import Signal

MOST_FALSE_ALARMS = 0.1
WATCHERS = tuple(signal.value for signal in Signal)
# A watcher's count includes the watchers before it.
DETECTORS = ("status_polling", "rolling_baseline", *WATCHERS)


@dataclass
class ReplayScore:
    condition: str
    broken: bool
    captures: int = 0
    flagged: Counter[str] = field(default_factory=Counter)

    @property
    def suspect(self) -> int:
        return self.flagged[WATCHERS[-1]]

    def to_json(self) -> dict[str, Any]:
        flagged = {name: self.flagged[name] for name in DETECTORS}
        return {"condition": self.condition, "broken": self.broken, "captures": self.captures, "flagged": flagged}


@dataclass(frozen=True)
class Scores:
    # A sentence on which captures were used.
    source: str
    tallies: list[ReplayScore]

    def total(self, broken: bool) -> ReplayScore:
        tallies = [tally for tally in self.tallies if tally.broken == broken]
        flagged = sum((tally.flagged for tally in tallies), Counter[str]())
        return ReplayScore("all", broken, sum(tally.captures for tally in tallies), flagged)

    @property
    def not_caught(self) -> list[ReplayScore]:
        return [tally for tally in self.tallies if tally.broken and tally.suspect < tally.captures]

    @property
    def false_alarm_rate(self) -> float:
        ordinary = self.total(broken=False)
        return ordinary.suspect / ordinary.captures

    @property
    def failures(self) -> list[str]:
        caught = self.total(broken=True).flagged
        failures = [
            f"Failed: {name} catches nothing that those before it miss."
            for before, name in zip(("status_polling", *WATCHERS), WATCHERS, strict=False)
            if caught[name] <= caught[before]
        ]
        if self.false_alarm_rate > MOST_FALSE_ALARMS:
            failures.append(f"Failed: false alarms are {self.false_alarm_rate:.1%}, over {MOST_FALSE_ALARMS:.0%}.")
        return failures

    def to_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "conditions": [tally.to_json() for tally in self.tallies],
            "breaks": self.total(broken=True).to_json(),
            "ordinary": self.total(broken=False).to_json(),
            "false_alarm_rate": round(self.false_alarm_rate, 4),
            "not_caught": [tally.condition for tally in self.not_caught],
            "failures": self.failures,
        }
