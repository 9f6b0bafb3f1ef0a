"""The benchmarks. Each yields the rows of its table, and raises WrongAnswer unless every answer equals the labels."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import median

from rulebooks.terms import SURFACES, Status

from . import data
from .postgres import Server
from .timing import PEERS, PRICEDESK, Timed, installation, middle, peer, require_equal, running, step, timed

Row = tuple[str, ...]
DATABASES = ("SQLite", "PostgreSQL")
TIMES = ("Work", "Seconds", "Peak MB", *(f"× {name}" for name in PEERS.values()))
WARM_NIGHTS = 3
_TO_THE_END = "To the end of price history and rises"


@dataclass
class Bench:
    folder: Path
    postgres: Server
    seed: int
    repeats: int
    # Every size is multiplied by this.
    scale: float

    def sized(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def install(
        self, database: str, stores: int, name: str = "home", **settings: str
    ) -> tuple[dict[str, str], list[str]]:
        home = self.folder / name
        shutil.rmtree(home, ignore_errors=True)
        environment = installation(home, self.postgres.new_database() if database == "PostgreSQL" else "", **settings)
        codes = data.write_stores(home / "stores.csv", stores)
        timed([*PRICEDESK, "ingest", "--stores", home / "stores.csv", "--wait"], environment)
        return environment, codes


def one_store(bench: Bench) -> Iterator[Row]:
    """A batch of 100,000 items, and then of ten times as many, against three files with a fifth more rows."""
    yield (*TIMES, "× the smaller")
    smaller: dict[str, Timed] = {}
    for items, repeats in ((bench.sized(100_000), bench.repeats), (bench.sized(1_000_000), 1)):
        folder = bench.folder / f"{items} items"
        labels = data.one_store(folder, items, bench.seed, _today())
        runs: dict[str, list[Timed]] = defaultdict(list)
        for _ in range(repeats):
            for name, run in _one_round(bench, folder, labels):
                runs[name].append(run)
        medians = {name: middle(each) for name, each in runs.items()}
        for name, run in medians.items():
            ratios = (f"{run.seconds / medians[tool].seconds:.2f}" for tool in PEERS.values())
            growth = f"{run.seconds / smaller[name].seconds:.1f}" if smaller else ""
            yield f"{items:,} items: {name}", f"{run.seconds:.2f}", f"{run.megabytes:,.0f}", *ratios, growth
        smaller = medians
        shutil.rmtree(folder)


def _one_round(bench: Bench, folder: Path, labels: data.Labels) -> Iterator[tuple[str, Timed]]:
    files = [part for role in ("batch", *SURFACES) for part in (f"--{role}", folder / f"{role}.csv")]
    for tool, name in PEERS.items():
        yield name, peer(tool, folder, [labels])
    run = timed([*PRICEDESK, "reconcile", *files, "--format", "json"])
    answer = run.json()
    of_batch = {item["item_ref"]: labels.get(item["item_ref"], Status.ALIGNED) for item in answer["items"]}
    require_equal("reconcile", {item["item_ref"]: item["divergence"] for item in answer["items"]}, of_batch)
    require_equal("reconcile", answer["other_items_that_disagree"], len(labels.keys() - of_batch.keys()))
    yield "reconcile, every item as JSON", run._replace(output=b"")
    run = timed([*PRICEDESK, "reconcile", *files])
    require_equal("reconcile", set(re.findall(r"(?m)^SKU-\d+", run.output.decode())), labels.keys() & of_batch.keys())
    yield "reconcile, its lists as a table", run._replace(output=b"")
    for database in DATABASES:
        environment, [store] = bench.install(database, 1)
        run = timed([*PRICEDESK, "ingest", *files, "--store", store, "--wait", "--no-history"], environment)
        yield f"stored on {database}", run
        require_equal("ingest", timed(step("findings"), environment).json(), {store: labels} if labels else {})
        yield f"then its first price history, on {database}", timed(step("history"), environment)


def night(bench: Bench) -> Iterator[Row]:
    """100 stores with three files of 12,000 rows, of which 1% change, and a batch of 2,000 items. Two workers."""
    nights = _nights(bench, bench.sized(100), WARM_NIGHTS + bench.repeats, peers_from=WARM_NIGHTS)
    yield from _night_table(nights[WARM_NIGHTS:])
    yield from ((f"Night {number}, to the end", f"{nights[number - 1][_TO_THE_END]:.1f}") for number in (1, 2))


def chain(bench: Bench) -> Iterator[Row]:
    """The second night of 500 such stores."""
    first, second = _nights(bench, bench.sized(500), 2, peers_from=1)
    yield from _night_table([second])
    yield "Night 1, to the end", f"{first[_TO_THE_END]:.1f}"


def season(bench: Bench) -> Iterator[Row]:
    """Sixty nights of two such stores. Each figure is the median of the three nights up to that one."""
    nights = _nights(bench, 2, max(10, bench.sized(60)))
    yield "Night", "Seconds to the end of price history and rises"
    for number in sorted({5, 10, len(nights) // 2, len(nights)}):
        yield str(number), f"{median(each[_TO_THE_END] for each in nights[number - 3 : number]):.2f}"


def _night_table(nights: list[dict[str, float]]) -> Iterator[Row]:
    yield "Work", "Seconds", *TIMES[3:]
    medians = {name: median(each[name] for each in nights) for name in nights[0]}
    for name, seconds in medians.items():
        yield name, f"{seconds:.1f}", *(f"{seconds / medians[tool]:.2f}" for tool in PEERS.values())


def _nights(bench: Bench, store_count: int, count: int, peers_from: int | None = None) -> list[dict[str, float]]:
    """Each night's seconds, by what was timed."""
    environment, stores = bench.install("PostgreSQL", store_count, PRICEDESK_WORKERS="2")
    shop, folder, nights = data.Range.of(12_000, bench.seed), bench.folder / "night", []
    codes = list(shop.prices)
    with running(["worker"], environment):
        for number in range(count):
            day = _today() - timedelta(days=count - 1 - number)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            # Each night's batch has other items. Most of its lines restate a price, as only 1% of a file changes.
            batch = codes[2000 * (number % 6) :][:2000]
            previous = {code: shop.prices[code] for code in batch} | shop.change(batch[:120])
            data.write_batch(folder / "batch.csv", shop, previous, f"N{number}", day)
            labels = [
                data.write_surfaces(folder, shop, previous, Random(f"{bench.seed} {s} {number}"), day, f"{s}_")
                for s in stores
            ]
            taken_at = datetime.combine(day, datetime.min.time(), UTC).isoformat()
            figures = timed(step("night", folder, taken_at), environment).json()
            require_equal("the workers", figures["findings"], dict(zip(stores, labels, strict=True)))
            if number >= WARM_NIGHTS:
                require_equal("the watchers", figures["verdicts"], ["ok"])
            nights.append({"To every finding": figures["checked"], _TO_THE_END: figures["finished"]})
            for tool, name in PEERS.items() if peers_from is not None and number >= peers_from else ():
                nights[-1][name] = peer(tool, folder, labels, [f"{store}_" for store in stores]).seconds
    return nights


def _today() -> date:
    return datetime.now(UTC).date()
