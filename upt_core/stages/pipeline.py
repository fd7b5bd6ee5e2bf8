"""The whole job, from logs to a report, as `upt run` and `upt_core.run` do it with a store."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from upt_core.settings import Settings
from upt_core.stages.ingest import Ingested, Source, ingesting
from upt_core.stages.publishing import Intent
from upt_core.stages.tags import import_tags
from upt_core.store import Store, labels, ledger
from upt_core.store.runs import Run
from upt_core.threads import aside


@dataclass(frozen=True)
class Outcome:
    run: Run
    tasks: pa.Table
    report: Path


def load(
    store: Store, settings: Settings, logs: Sequence[Source], tag_files: Sequence[Any]
) -> list[Ingested]:
    """Store logs and tag files: all of them, or none if one is bad."""
    with ExitStack() as threads, ingesting(store, settings, logs) as ingested:
        with store.read() as connection:
            ledger.check_feeds(connection, settings.feeds)
        import_tags(store, tag_files)
        if any(each.new for each in ingested):
            threads.enter_context(aside(_warm_up))  # while the database commits
        return ingested


def _warm_up() -> None:
    """Load what mining and its report need, which takes most of a second."""
    from upt_core import compiling, display

    for module in ("stages.mining", "subtasks.finding", "tasks", "recommend.learning"):
        import_module(f"upt_core.{module}")
    compiling.start_numba()
    display.environment().get_template("report.html")


def mine(store: Store, settings: Settings, intent: Intent) -> Outcome:
    from upt_core.stages.mining import rebuild

    return reported(store, rebuild(store, settings, intent))


def reported(store: Store, run: Run) -> Outcome:
    from upt_core.stages.report import write_report

    with store.read() as connection:
        tasks = labels.read_tasks(connection, run).filter(~pc.field("hidden"))
    return Outcome(run, tasks, write_report(store, run.id))
