"""The benchmark of pages and API lists."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from statistics import median, quantiles

import httpx
import tenacity

from .postgres import free_port
from .suites import DATABASES, Bench, Row
from .timing import require_equal, running, step, timed

REQUESTS = 40
# Each of the server's threads has a connection of its own.
_WARM_UP = 8
_FINDINGS = "/api/v1/findings/?state=unsettled"
_PATHS = {
    "office": (
        *(
            "/estate/",
            "/estate/?page=10",
            "/queue/",
            "/queue/?region=9",
            "/queue/?q=item+12",
            "/batches/",
            "/scorecard/",
        ),
        *(_FINDINGS, "/api/v1/stores/", "/api/v1/batches/", "/api/v1/incidents/"),
    ),
    "desk": ("/stores/S499/", _FINDINGS),
}


def pages(bench: Bench) -> Iterator[Row]:
    """500 stores with 10,000 findings, and with 1,000,000. A fifth are not settled. One request at a time."""
    sizes = 10_000, max(20_000, bench.sized(1_000_000))
    yield "Page", *(f"{size:,}: {figure} ms" for size in sizes for figure in ("median", "p95")), "× the smaller"
    for database in DATABASES:
        with ExitStack() as stack:
            sites = [stack.enter_context(_site(bench, database, size)) for size in sizes]
            time.sleep(5)  # Until the workers have started too.
            for who, path in ((who, path) for who, own in _PATHS.items() for path in own):
                # In turn, so that a change in the machine's speed falls on both.
                rounds = [[ask(who, path) for ask in sites] for _ in range(_WARM_UP + REQUESTS)]
                small, large = zip(*rounds[_WARM_UP:], strict=True)
                figures = (
                    f"{ms:.0f}" for times in (small, large) for ms in (median(times), quantiles(times, n=20)[-1])
                )
                yield f"{database}: {who} {path}", *figures, f"{median(large) / median(small):.2f}"


@contextmanager
def _site(bench: Bench, database: str, findings: int) -> Iterator[Callable[[str, str], float]]:
    """Yields a function that asks for a page as someone, and gives the milliseconds that it took."""
    environment, _ = bench.install(database, 500, f"site{findings}", PRICEDESK_API_RATE="100000/minute")
    estate = timed(step("fill", findings, bench.seed), environment).json()
    port = free_port()

    def ask(who: str, path: str) -> float:
        token, session = f"Bearer {estate['tokens'][who]}", f"sessionid={estate['sessions'][who]}"
        proof = {"Authorization": token} if path.startswith("/api/") else {"Cookie": session}
        answer = client.get(path, headers=proof).raise_for_status()
        if path == "/queue/":
            require_equal("the queue", f'data-total="{estate["unsettled"]}"' in answer.text, True)
        return 1000 * answer.elapsed.total_seconds()

    with (
        running(["serve", "--port", str(port)], environment),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as client,
    ):
        tenacity.Retrying(wait=tenacity.wait_fixed(0.5), stop=tenacity.stop_after_delay(60))(client.get, "/sign-in/")
        yield ask
