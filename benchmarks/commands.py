"""Each command of the pipeline as a process of its own, on both databases and at two sizes.

A cold run starts with an empty cache, so it compiles the kernels, as the first run after an install
does. The explorer and how-to steps have benchmarks of their own.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pyarrow import parquet

from benchmarks.itemsets import baskets
from benchmarks.measuring import Cost, Row, python, upt
from benchmarks.stores import DATABASES, new_stores, scratch, write_log

SIZES = (100_000, 1_000_000)
_PYTHON_RUN = "import sys, upt_core; upt_core.run(*sys.argv[1:])"
_PYTHON_MINE = (
    "import sys, upt_core; upt_core.mine_itemsets(map(str.split, open(sys.argv[1])), min_count=20)"
)


def warm_and_cold(work: str, run: Callable[[dict[str, Any]], Cost]) -> Row:
    """`run` is given the variables that say where kernels are cached."""
    with scratch() as empty:
        cold = run({"NUMBA_CACHE_DIR": empty})
        warm = run({"NUMBA_CACHE_DIR": empty})
    note = f"cold: {cold.seconds:.1f} s, {cold.peak_mb:,.0f} MB"
    return Row(work, warm.seconds, peak_mb=warm.peak_mb, note=note)


def start_up(store: dict[str, Any], work: str, *arguments: str) -> Row:
    """The best of five, in turns with the baseline."""
    pairs = [(upt(*arguments, env=store), python("-c", "import pandas")) for _ in range(5)]
    ours, pandas = (min(costs, key=lambda cost: cost.seconds) for costs in zip(*pairs, strict=True))
    return Row(work, ours.seconds, "`import pandas`", pandas.seconds, ours.peak_mb)


def in_stages(log: Path, store: dict[str, Any], where: str) -> Iterator[Row]:
    def row(name: str, *arguments: Any) -> Row:
        cost = upt(*name.split(), *arguments, env=store)
        return Row(f"`upt {name}`, {where}", cost.seconds, peak_mb=cost.peak_mb)

    yield row("ingest", log / "log.csv")
    yield row("tags import", log / "tags.csv")
    for name in ("tags fetch", "subtasks", "tasks", "report", "evaluate"):
        yield row(name)
    yield row("export events", "-o", log / "events.parquet")
    yield start_up(store, f"`upt status`, {where}", "status")
    task = tasks_of(store)[0]["task_id"]
    [event] = parquet.read_table(log / "events.parquet")[:1].to_pylist()
    yield row("recommend", event["url"])
    yield row("audience", task, "--include-sensitive")
    yield row("label", task, "The first task")
    yield row("edits retag", event["site"], "gardening")
    yield row("runs")
    yield row("forget", event["user"])
    yield row("dumps remove", 1)


def tasks_of(store: dict[str, Any]) -> list[dict[str, Any]]:
    return json.loads(upt("export", "tasks", "--format", "json", env=store).output)


def in_memory(log: Path, size: int) -> Iterator[Row]:
    files, mined = (log / "log.csv", log / "tags.csv"), log / "baskets.txt"
    rows = baskets(size // 10, 2_000, 300, 1.0)
    mined.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    yield warm_and_cold(
        f"`upt_core.run`, {size:,}, in memory",
        lambda cache: python("-c", _PYTHON_RUN, *files, env=cache | {"UPT_SOURCES": "files"}),
    )
    yield warm_and_cold(
        f"`upt_core.mine_itemsets`, {len(rows):,} baskets",
        lambda cache: python("-c", _PYTHON_MINE, mined, env=cache),
    )
    yield warm_and_cold(
        f"`upt itemsets`, {len(rows):,} baskets",
        lambda cache: upt("itemsets", mined, "--min-count", 20, "--format", "json", env=cache),
    )


def on_database(log: Path, database: str, where: str, results: list[Any]) -> Iterator[Row]:
    with new_stores(database) as new_store:

        def whole(cache: dict[str, Any]) -> Cost:
            store = new_store()
            cost = upt("run", log / "log.csv", "--tags", log / "tags.csv", env=store | cache)
            results.append(tasks_of(store))
            return cost

        yield warm_and_cold(f"`upt run`, {where}", whole)
        yield from in_stages(log, new_store(), where)


def measure(data: Path | None) -> Iterator[Row]:
    with scratch() as folder:
        home = {"UPT_HOME": folder / "home"}
        upt("demo", env=home)  # fills the usual cache
        upt("evaluate", env={"UPT_HOME": folder / "home" / "demo"})
        yield warm_and_cold("`upt demo`", lambda cache: upt("demo", env=home | cache))
        yield start_up({}, "`upt --help`", "--help")
        for size in SIZES:
            log, results = write_log(folder, size), []
            yield from in_memory(log, size)
            for database in DATABASES:
                yield from on_database(log, database, f"{size:,}, {database}", results)
            if any(each != results[0] for each in results):
                raise SystemExit(f"The two databases gave different tasks at {size:,} events.")
