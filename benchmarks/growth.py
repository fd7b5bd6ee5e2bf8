"""`upt run` on 1 and 10 million events, and then a night that brings 1% more.

The night's tasks are checked against those of a run from nothing, in memory.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import upt_core
from benchmarks.measuring import Row, upt
from benchmarks.stores import DATABASES, new_stores, scratch, write_log

SMALL, LARGE = 1_000_000, 10_000_000


def tasks_of(store: dict[str, Any]) -> list[tuple[Any, ...]]:
    tasks = json.loads(upt("export", "tasks", "--format", "json", env=store).output)
    return [(task["label"], task["users"], task["lift"]) for task in tasks]


def measure(data: Path | None) -> Iterator[Row]:
    with scratch() as folder:
        upt("demo", env={"UPT_HOME": folder})  # compiles the kernels, if need be
        logs = [write_log(folder, events) for events in (SMALL, LARGE)]
        results = []
        for database in DATABASES:
            with new_stores(database) as new_store:
                stores = [new_store() for _ in logs]
                small, large = (
                    upt("run", log / "log.csv", "--tags", log / "tags.csv", env=store)
                    for log, store in zip(logs, stores, strict=True)
                )
                # A set for the night to prune, as each does once a store holds `keep_runs` runs.
                upt("subtasks", "--exclude-users", "nobody", env=stores[1])
                night = upt("run", logs[1] / "night.csv", env=stores[1])
                results.append(tasks_of(stores[1]))
            yield Row(
                f"`upt run`, {LARGE:,} events, {database}",
                large.seconds,
                "ten runs of a tenth",
                10 * small.seconds,
                large.peak_mb,
                f"{large.seconds / small.seconds:.1f} times the time of one",
            )
            yield Row(
                f"A night with 1% more, {database}",
                night.seconds,
                "the full run",
                large.seconds,
                night.peak_mb,
                f"{night.seconds / large.seconds:.0%} of its time",
            )
        files = [logs[1] / "log.csv", logs[1] / "night.csv"]
        afresh = upt_core.run(files, logs[1] / "tags.csv", sources=["files"]).tasks
        if results != [list(afresh[["label", "users", "lift"]].itertuples(index=False))] * 2:
            raise SystemExit("A night gave other tasks than a run from nothing.")
