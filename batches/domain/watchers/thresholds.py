"""The limits that the watchers hold a capture to."""

from batches.domain.tunables import Tunables, tunable


class WatcherThresholds(Tunables):
    min_items: int = tunable(
        10, 1, 100_000, "Fewest items affected", "A change to fewer items is never suspect, so small feeds stay quiet."
    )
    row_drop_pct: int = tunable(
        20, 1, 100, "Fall in items (%)", "How far the number of items may fall below the usual."
    )
    row_growth_pct: int = tunable(
        75, 1, 10_000, "Growth in items (%)", "How far the number of items may pass the largest in the baseline."
    )
    blank_rise_pct: int = tunable(
        10, 1, 100, "Rise in blanks (points)", "How far a column's percentage of blank cells may pass its usual one."
    )
    key_overlap_pct: int = tunable(
        75, 0, 100, "Known codes (%)", "The least share of codes in common with the last healthy capture."
    )
    steep_rise_pct: int = tunable(15, 1, 1_000, "Steep rise (%)", "A price that rises by more than this rose steeply.")
    widespread_pct: int = tunable(
        20, 1, 100, "Widespread (% of items)", "The share of items that may rise steeply, or move to one price."
    )
    wild_factor: int = tunable(
        5, 2, 1_000, "Wild move (times)", "A price that is multiplied or divided by more than this moved wildly."
    )
    wild_pct: int = tunable(5, 1, 100, "Wild moves (% of items)", "The share of items that may move wildly.")
    suspect_repeat: int = tunable(
        3, 1, 1_000, "Repeats until suspect", "The repeat in a run that is first suspect. Raise it for a quiet feed."
    )
    tags_on_till_pct: int = tunable(
        80, 0, 100, "Tags on the till (%)", "With fewer of a store's tags in its till file, the codes do not match."
    )
    till_with_tags_pct: int = tunable(
        10, 0, 100, "Till items with a tag (%)", "With fewer of a till's items in the tag file, the store is not ready."
    )
    web_in_store_pct: int = tunable(
        20,
        0,
        100,
        "Web items in the store (%)",
        "With fewer of the web shop's items in a store, the codes do not match.",
    )


DEFAULTS = WatcherThresholds()
