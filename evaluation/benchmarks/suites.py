"""The benchmarks. Each yields the rows of its table, and raises WrongAnswer unless every answer equals the labels."""

import shutil
import socket
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import median, quantiles

import httpx
import tenacity

from rulebooks.terms import SURFACES, Status

from . import data
from .postgres import Server
from .timing import PEERS, PRICEDESK, Timed, installation, middle, peer, require_equal, running, step, timed

Row = tuple[str, ...]
DATABASES = ("SQLite", "PostgreSQL")
TIMES = ("Work", "Seconds", "Peak MB", *(f"× {name}" for name in PEERS.values()))
WARM_NIGHTS = 3
REQUESTS = 40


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

    def install(self, database: str, stores: int, **settings: str) -> tuple[dict[str, str], list[str]]:
        home = self.folder / "home"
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
    listed = {
        item["item_ref"]: item["divergence"] for item in run.json()["items"] if item["divergence"] != Status.ALIGNED
    }
    require_equal("reconcile", listed, labels)
    yield "reconcile, every item as JSON", run._replace(output=b"")
    run = timed([*PRICEDESK, "reconcile", *files])
    require_equal(
        "reconcile",
        {line.split()[0] for line in run.output.decode().splitlines() if line.startswith("SKU-")},
        set(labels),
    )
    yield "reconcile, its lists as a table", run._replace(output=b"")
    for database in DATABASES:
        environment, [store] = bench.install(database, 1)
        yield (
            f"stored on {database}",
            timed([*PRICEDESK, "ingest", *files, "--store", store, "--wait", "--no-history"], environment),
        )
        require_equal("ingest", timed(step("findings"), environment).json(), {store: labels} if labels else {})
        yield f"then its first price history, on {database}", timed(step("history"), environment)


def night(bench: Bench) -> Iterator[Row]:
    """100 stores with three files of 12,000 rows, of which 1% change, and a batch of 2,000 items. Two workers."""
    environment, stores = bench.install("PostgreSQL", bench.sized(100), PRICEDESK_WORKERS="2")
    shop, folder, nights = data.Range.of(12_000, bench.seed), bench.folder / "night", WARM_NIGHTS + bench.repeats
    codes, runs, rows = list(shop.prices), defaultdict(list), {}
    with running(["worker"], environment):
        for number in range(nights):
            day = _today() - timedelta(days=nights - 1 - number)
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
            require_equal(
                "the workers", timed(step("findings"), environment).json(), dict(zip(stores, labels, strict=True))
            )
            if number >= WARM_NIGHTS:
                require_equal("the watchers", figures["verdicts"], ["ok"])
                runs["to every finding"].append(figures["checked"])
                runs["to the end of price history and rises"].append(figures["finished"])
                rows = figures["rows"]
                for tool, name in PEERS.items():
                    runs[name].append(peer(tool, folder, labels, [f"{store}_" for store in stores]).seconds)
    yield "Work", "Seconds", *TIMES[3:], "Minutes for 500 stores, projected"
    for name, seconds in runs.items():
        ratios = (f"{median(seconds) / median(runs[tool]):.2f}" for tool in PEERS.values())
        yield (
            f"{len(stores)} stores: {name}",
            f"{median(seconds):.1f}",
            *ratios,
            f"{median(seconds) * 500 / len(stores) / 60:.1f}",
        )
    read = 3 * len(stores) * len(codes)
    yield (
        f"Rows added for {read:,} read: " + ", ".join(f"{count:,} {name}" for name, count in rows.items()),
        "",
        "",
        "",
        "",
    )


def pages(bench: Bench) -> Iterator[Row]:
    """500 stores with 10,000 findings, and with 1,000,000. A fifth are not settled. One request at a time."""
    sizes = 10_000, max(10_000, bench.sized(1_000_000))
    yield "Page", *(f"{size:,}: {figure} ms" for size in sizes for figure in ("median", "p95")), "× the smaller"
    for database in DATABASES:
        small, large = (_page_times(bench, database, size) for size in sizes)
        for page in small:
            figures = (
                f"{figure:.0f}"
                for times in (small[page], large[page])
                for figure in (median(times), quantiles(times, n=20)[-1])
            )
            yield f"{database}: {page}", *figures, f"{median(large[page]) / median(small[page]):.2f}"


def _page_times(bench: Bench, database: str, findings: int) -> dict[str, list[float]]:
    environment, _ = bench.install(database, 500, PRICEDESK_API_RATE="100000/minute")
    estate = timed(step("fill", findings, bench.seed), environment).json()
    store = estate["store"]
    paths = {
        "office": [
            *("/estate/", "/queue/", "/queue/?region=9", "/queue/?q=item+12", "/batches/"),
            *("/api/v1/findings/?state=unsettled", "/api/v1/stores/", "/api/v1/batches/", "/api/v1/incidents/"),
        ],
        "desk": [f"/stores/{store}/", "/api/v1/findings/?state=unsettled"],
    }
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    times: dict[str, list[float]] = defaultdict(list)
    with (
        running(["serve", "--port", str(port)], environment),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as client,
    ):
        tenacity.Retrying(wait=tenacity.wait_fixed(0.5), stop=tenacity.stop_after_delay(60))(client.get, "/sign-in/")
        time.sleep(5)  # Until the worker has started too.
        for who, path in ((who, path) for who, own in paths.items() for path in own):
            proof = (
                {"Authorization": f"Bearer {estate['tokens'][who]}"}
                if "/api/" in path
                else {"Cookie": f"sessionid={estate['sessions'][who]}"}
            )
            answers = [client.get(path, headers=proof).raise_for_status() for _ in range(REQUESTS + 2)]
            times[f"{who} {path}"] = [1000 * answer.elapsed.total_seconds() for answer in answers[2:]]
            if path == "/queue/":
                require_equal("the queue", f'data-total="{estate["unsettled"]}"' in answers[-1].text, True)
    return times


def _today() -> date:
    return datetime.now(UTC).date()
