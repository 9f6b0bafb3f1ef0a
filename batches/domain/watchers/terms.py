"""The watchers' vocabulary. The values are public: they appear in JSON and in the database."""

from rulebooks.terms import Term


class Health(Term):
    COLD_START = "cold_start", "Too little history"
    OK = "ok", "Healthy"
    REPEAT = "repeat", "Repeat"
    SUSPECT = "suspect", "Suspect"


class Signal(Term):
    """In the order in which the watchers are reported."""

    UNREADABLE = "unreadable", "Empty or unreadable"
    ROW_DRIFT = "row_drift", "Number of items"
    NULL_RATE = "null_rate", "Blank cells"
    KEY_OVERLAP = "key_overlap", "Known codes"
    PLAUSIBILITY = "plausibility", "Plausible prices"
    FRESHNESS = "freshness", "Repeats"


# The verdicts of the captures that make up a baseline.
HEALTHY = frozenset({Health.COLD_START, Health.OK})
