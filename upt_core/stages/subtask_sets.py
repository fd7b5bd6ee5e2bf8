"""Making a set of subtasks, and handing it to the tasks stage while it is still being stored."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from upt_core import progress, results
from upt_core.model import Ints, Subtasks
from upt_core.settings.mining import SubtaskSettings
from upt_core.settings.selection import SelectionSettings
from upt_core.stages import curated, lineage
from upt_core.stages.snapshot import Snapshot
from upt_core.stages.tags import load_tagging, tags_version
from upt_core.store import Store, counters, runs
from upt_core.store import results as stored
from upt_core.store.runs import SubtaskSet
from upt_core.threads import aside, both

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OpenSet:
    record: SubtaskSet
    load: Callable[[], tuple[Subtasks, pa.Table]]
    """As `load_subtasks`."""
    wait: Callable[[], None] = lambda: None
    """Until it is stored."""


def newest_set(snapshot: Snapshot) -> OpenSet | None:
    connection = snapshot.connection
    if (record := runs.newest(runs.every_set(connection))) is None:
        return None
    return OpenSet(
        record, lambda: stored.load_subtasks(connection, record.id, snapshot.log.site_of_page)
    )


def make_set(snapshot: Snapshot, trial: bool) -> OpenSet:
    """A new set, or the newest one if nothing has changed since it was made."""
    store, settings = snapshot.store, snapshot.settings
    chosen = settings.part(SubtaskSettings, SelectionSettings)
    chosen["sources"] = list(settings.sources)
    edits = curated.Structure.read(snapshot.connection, settings.method)
    fingerprint = snapshot.fingerprint(chosen, tags_version(store, settings), edits.ids)
    newest = newest_set(snapshot)
    if newest and newest.record.fingerprint == fingerprint:
        logger.info("No events, tags or settings have changed: the subtasks stand.")
        return newest

    from upt_core.subtasks import find_subtasks
    from upt_core.subtasks.usage import coverage

    tagging, log = both(lambda: load_tagging(store, settings), lambda: snapshot.log)
    tagging = edits.retag(snapshot.connection, settings, log, tagging)
    with progress.step("Finding subtasks"):
        found = edits.regroup(log, tagging, find_subtasks(log, tagging, settings))
    (number, ids), (by_source, untagged_users) = both(
        lambda: _take_ids(store, chosen, found.table["tags"]), lambda: coverage(log, tagging)
    )
    counts = {**found.counts, "subtasks": found.table.num_rows, "sources": by_source}
    counts |= {"edits": edits.ids} if edits.ids else {}
    now = datetime.now(UTC)
    record = SubtaskSet(number, now, trial, fingerprint, chosen, snapshot.dumps, counts)
    rows = results.subtask_rows(found, ids)
    subjects = results.subject_rows(tagging, found, ids).drop_columns("name")

    def write() -> None:
        with store.write() as connection:
            runs.add(connection, record)
            stored.add_subtasks(connection, number, rows)
            stored.add_subjects(connection, number, _with_untagged(subjects, untagged_users))

    def load() -> tuple[Subtasks, pa.Table]:
        return stored.as_subtasks(snapshot.connection, rows, subjects, log.site_of_page), subjects

    return OpenSet(record, load, snapshot.stack.enter_context(_storing(write)))


@contextmanager
def _storing(write: Callable[[], None]) -> Iterator[Callable[[], None]]:
    """If the tasks fail, the set is still wanted for the next try. Only an interrupt drops it."""
    with aside(write) as wait:
        try:
            yield wait
        except Exception:
            wait()
            raise


def _take_ids(store: Store, chosen: lineage.Chosen, tags: pa.ChunkedArray) -> tuple[int, Ints]:
    """Of the set and its subtasks. If it is never stored, they go unused, and labels pass on."""
    with store.write() as connection:
        ids = lineage.subtask_ids(connection, chosen, tags)
        curated.carry_labels(connection, "subtask", chosen["method"], ids, tags)
        return counters.take(connection, "subtask_sets")[0], ids


def _with_untagged(subjects: pa.Table, site_users: Ints) -> pa.Table:
    sites = np.flatnonzero(site_users)
    columns: dict[str, Any] = {
        "site_id": sites,
        "users": site_users[sites],
        "sensitive": np.zeros(len(sites), bool),
    }
    columns |= dict.fromkeys(["tags", "subtask_ids"], [[]] * len(sites))
    nulls = pa.nulls(len(sites))
    untagged = pa.table(
        [columns.get(n, nulls) for n in subjects.column_names], subjects.column_names
    )
    return pa.concat_tables([subjects, untagged.cast(subjects.schema)])
