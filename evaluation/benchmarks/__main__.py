import argparse
import os
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from . import pages, suites
from .postgres import scratch_server
from .timing import PEERS_PYTHON, WrongAnswer, timed

SUITES = {
    "store": suites.one_store,
    "night": suites.night,
    "chain": suites.chain,
    "season": suites.season,
    "pages": pages.pages,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Prints a Markdown table for each suite.")
    parser.add_argument("--only", choices=SUITES, action="append")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3, help="the figures are medians of this many runs")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    options = parser.parse_args()
    frozen = timed([PEERS_PYTHON, "-m", "pip", "freeze"]).output.decode().split()
    tools = ", ".join(line.replace("==", " ") for line in frozen if line.startswith(("datacompy", "pandas", "duckdb")))
    tools += f", polars {version('polars')}"
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {tools}, seed {options.seed}")
    with tempfile.TemporaryDirectory(prefix="pricedesk-bench-") as folder, scratch_server() as postgres:
        bench = suites.Bench(Path(folder), postgres, options.seed, options.repeats, options.scale)
        for suite in (SUITES[name] for name in options.only or SUITES):
            print(f"\n{suite.__doc__}\n")
            for number, row in enumerate(suite(bench)):
                print(f"| {' | '.join(row)} |", flush=True)
                if number == 0:
                    print("|---|" + "--:|" * (len(row) - 1))


try:
    main()
except (WrongAnswer, FileNotFoundError) as error:
    sys.exit(str(error))
