"""The same question put to other tools. Run as: peers.py TOOL FOLDER [PREFIX...]

Each prints, for each prefix, the items on which any two of the batch and the surfaces differ, and the batch's items
that a surface lacks. It imports nothing of pricedesk's, so that none of our start-up time is theirs.
"""

import json
import sys
from collections.abc import Iterator
from importlib import import_module

SURFACES = ("shelf", "pos", "digital")


def datacompy(folder: str, prefixes: list[str]) -> Iterator[list[str]]:
    pandas, compare = import_module("pandas"), import_module("datacompy").PandasCompare

    def read(name: str, price: str = "price") -> object:
        frame = pandas.read_csv(f"{folder}/{name}.csv", usecols=["item_ref", price], dtype={"item_ref": str})
        return frame.rename(columns={price: "price"})

    batch = read("batch", "batch_price")
    for prefix in prefixes:
        shelf, till, web = (read(prefix + surface) for surface in SURFACES)
        wrong: set[str] = set()
        for first, second in ((batch, till), (till, shelf), (till, web)):
            comparison = compare(first, second, join_columns="item_ref")
            wrong.update(comparison.all_mismatch()["item_ref"], comparison.df1_unq_rows["item_ref"])
        yield sorted(wrong)


def duckdb(folder: str, prefixes: list[str]) -> Iterator[list[str]]:
    def table(name: str, **columns: str) -> str:
        return f"read_csv(${name}, header = true, auto_detect = false, columns = {columns}) {name}"

    texts, money = dict.fromkeys(("batch_ref", "effective_from", "item_ref", "description"), "VARCHAR"), "DECIMAL(12,2)"
    batch = table("batch", **texts, previous_price=money, batch_price=money)
    joins = (
        f"FULL JOIN {table(s, item_ref='VARCHAR', price=money, stamped_on='DATE')} USING (item_ref)" for s in SURFACES
    )
    differs = " OR ".join(f"{surface}.price IS DISTINCT FROM coalesce(batch_price, pos.price)" for surface in SURFACES)
    query = f"SELECT item_ref FROM {batch} {' '.join(joins)} WHERE {differs} ORDER BY 1"
    for prefix in prefixes:
        files = {"batch": f"{folder}/batch.csv"} | {surface: f"{folder}/{prefix}{surface}.csv" for surface in SURFACES}
        yield [code for (code,) in import_module("duckdb").execute(query, files).fetchall()]


def polars(folder: str, prefixes: list[str]) -> Iterator[list[str]]:
    pl = import_module("polars")
    batch = pl.read_csv(f"{folder}/batch.csv", columns=["item_ref", "batch_price"]).lazy()
    differs = pl.any_horizontal(pl.col(surface).ne_missing(pl.coalesce("batch_price", "pos")) for surface in SURFACES)
    for prefix in prefixes:
        rows = batch
        for surface in SURFACES:
            shown = pl.scan_csv(f"{folder}/{prefix}{surface}.csv").select("item_ref", pl.col("price").alias(surface))
            rows = rows.join(shown, "item_ref", "full", coalesce=True)
        yield rows.filter(differs).select("item_ref").sort("item_ref").collect().to_series().to_list()


if __name__ == "__main__":
    tool, folder, *prefixes = sys.argv[1:]
    tools = {"datacompy": datacompy, "duckdb": duckdb, "polars": polars}
    json.dump(list(tools[tool](folder, prefixes or [""])), sys.stdout)
