from argparse import ArgumentParser
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from batches.domain.history.rises import RiseThresholds, find_rises
from batches.domain.history.series import Point, SeriesKey, series_of
from batches.readers.roles import Role
from batches.readers.tables.history import read_history
from pricedesk.cli.printing import aligned, csv_text, printable
from pricedesk.management import base
from rulebooks.money import Currency

HEADERS = {
    "date": "Date",
    "store": "Store",
    "item_ref": "Item",
    "unit": "Unit",
    "baseline": "Regular",
    "price": "Price",
    "rise_pct": "Rise %",
    "severity": "Severity",
    "cycling": "Cycling",
    "description": "Description",
}


class Command(base.StandaloneCommand):
    help = "Find rises of regular prices in a history table. Needs no database and stores nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        parser.add_argument("--profile", help="a TOML file that says how to read it")
        parser.add_argument("--thresholds", metavar="FILE", help="a TOML file, such as: rise_pct = 3")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        currency = base.currency_option(options["currency"])
        thresholds = RiseThresholds.from_toml(base.load(path)) if (path := options["thresholds"]) else RiseThresholds()
        table = base.load_table(options, Role.HISTORY)
        history = read_history(table, currency.code)
        rows = [row for row in history.rows if not options["as_of"] or row.day <= options["as_of"]]
        series = series_of(rows)
        names = {(row.store, row.item_ref): row.description for row in rows if row.description}
        alerts = sorted(_alerts(series, names, thresholds, currency), key=itemgetter("date"))
        about = {"file": table.name, "detected": table.detected, "thresholds": thresholds.to_json()}
        document = about | {"rows": len(rows), "series": len(series), "alerts": alerts}
        found = f"{len(alerts):,} {'rise' if len(alerts) == 1 else 'rises'}"
        head = printable(f"{table.name}: {found} in {len(series):,} series, from {len(rows):,} usable lines")
        csv, lines = csv_text(list(HEADERS), alerts), [head, *_for_people(alerts)]
        self.answer(options["format"], history.problems, document=document, csv=csv, table=lines)


def _alerts(
    series: dict[SeriesKey, list[Point]],
    names: dict[tuple[str, str], str],
    thresholds: RiseThresholds,
    currency: Currency,
) -> Iterator[dict[str, Any]]:
    for key in sorted(series):
        rises = find_rises(series[key], thresholds)
        for alert in rises.alerts:
            yield {
                "date": alert.day.isoformat(),
                "store": key.store or None,
                "item_ref": key.item_ref,
                "unit": key.unit,
                "baseline": currency.format(alert.baseline),
                "price": currency.format(alert.price),
                "rise_pct": float(alert.rise_pct),
                "severity": alert.severity.value,
                "cycling": rises.cycling_on(alert.day),
                "description": names.get((key.store, key.item_ref)),
            }


def _for_people(alerts: list[dict[str, Any]]) -> list[str]:
    if not alerts:
        return []
    worded = [a | {"rise_pct": f"{a['rise_pct']:.2f}", "cycling": "yes" if a["cycling"] else "no"} for a in alerts]
    shown = [name for name in HEADERS if any(alert[name] for alert in worded)]
    rows = ([alert[name] for name in shown] for alert in worded)
    return ["", *aligned([HEADERS[name] for name in shown], rows, figures=("Regular", "Price", "Rise %"))]
