"""The same question put to other tools. Run as: peers.py TOOL FOLDER [PREFIX...]

Each prints, for each prefix, the items on which some surface differs from the batch or lacks the item.
It imports nothing of pricedesk's, so that none of our start-up time is theirs.
"""

import json
import sys
from collections.abc import Iterator
from importlib import import_module

SURFACES = ("shelf", "pos", "digital")


def datacompy(folder: str, prefixes: list[str]) -> Iterator[list[str]]:
    pandas, compare = import_module("pandas"), import_module("datacompy").PandasCompare
    batch = pandas.read_csv(f"{folder}/batch.csv", usecols=["item_ref", "batch_price"], dtype={"item_ref": str})
    batch = batch.rename(columns={"batch_price": "price"})
    for prefix in prefixes:
        wrong: set[str] = set()
        for surface in SURFACES:
            shown = pandas.read_csv(
                f"{folder}/{prefix}{surface}.csv", usecols=["item_ref", "price"], dtype={"item_ref": str}
            )
            comparison = compare(batch, shown, join_columns="item_ref")
            wrong.update(comparison.all_mismatch()["item_ref"], comparison.df1_unq_rows["item_ref"])
        yield sorted(wrong)


def duckdb(folder: str, prefixes: list[str]) -> Iterator[list[str]]:
    joins = " ".join(f"LEFT JOIN read_csv(${surface}) {surface} USING (item_ref)" for surface in SURFACES)
    differs = " OR ".join(f"{surface}.price IS DISTINCT FROM batch_price" for surface in SURFACES)
    query = f"SELECT item_ref FROM read_csv($batch) {joins} WHERE {differs} ORDER BY 1"
    for prefix in prefixes:
        files = {"batch": f"{folder}/batch.csv"} | {surface: f"{folder}/{prefix}{surface}.csv" for surface in SURFACES}
        yield [code for (code,) in import_module("duckdb").execute(query, files).fetchall()]


if __name__ == "__main__":
    tool, folder, *prefixes = sys.argv[1:]
    json.dump(list({"datacompy": datacompy, "duckdb": duckdb}[tool](folder, prefixes or [""])), sys.stdout)
