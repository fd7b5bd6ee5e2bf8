"""The whole job, from logs to a report, as `upt run` and `upt_core.run` do it with a store."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from upt_core.settings import Settings
from upt_core.stages.ingest import Ingested, Source, ingesting
from upt_core.stages.mining import rebuild, warm_up
from upt_core.stages.publishing import Intent
from upt_core.stages.report import write_report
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
            threads.enter_context(aside(warm_up))  # while the database commits
        return ingested


def mine(store: Store, settings: Settings, intent: Intent) -> Outcome:
    return reported(store, rebuild(store, settings, intent))


def reported(store: Store, run: Run) -> Outcome:
    with store.read() as connection:
        tasks = labels.read_tasks(connection, run).filter(~pc.field("hidden"))
    return Outcome(run, tasks, write_report(store, run.id))
