"""Ids that last from one rebuild to the next, and the record of what changed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from upt_core import identity
from upt_core.model import Ints
from upt_core.store import Connection, counters, results, runs
from upt_core.store.runs import Run

Chosen = Mapping[str, Any]
"""Settings, as a run records them."""


def subtask_ids(connection: Connection, chosen: Chosen, tags: pa.ChunkedArray) -> Ints:
    return _ids(connection, "subtask", _forerunner(connection, chosen), tags)


def task_ids(connection: Connection, chosen: Chosen, subtask_ids: pa.ListArray) -> Ints:
    return _ids(connection, "task", _forerunner(connection, chosen), subtask_ids)


def subtask_changes(connection: Connection, chosen: Chosen, rows: pa.Table) -> pa.Table:
    """From the forerunner's subtasks to these rows of a set, which need not be stored yet."""
    return _changes(connection, "subtask", chosen, rows)


def record_changes(connection: Connection, run: Run, of_subtasks: pa.Table) -> None:
    of_tasks = _changes(connection, "task", run.settings, results.read_tasks(connection, run.id))
    results.add_changes(connection, run.id, pa.concat_tables([of_subtasks, of_tasks]))


def _changes(connection: Connection, kind: str, chosen: Chosen, rows: pa.Table) -> pa.Table:
    """`kind` (subtask or task), and the columns of `identity.CHANGE_SCHEMA`."""
    found = identity.CHANGE_SCHEMA.empty_table()
    if before := _forerunner(connection, chosen):
        found = identity.changes(_groups(connection, kind, before), _as_groups(kind, rows))
    return found.add_column(0, "kind", pa.repeat(kind, found.num_rows))


def _forerunner(connection: Connection, chosen: Chosen) -> Run | None:
    """The last published run of this kind: a look at another method, feed or month costs no ids."""

    def unlikeness(run: Run) -> tuple[bool, ...]:
        selection = any(run.settings[name] != chosen[name] for name in ("feeds", "since", "until"))
        return run.settings["method"] != chosen["method"], not run.counts["events"], selection

    published = [runs.get(connection, run_id) for run_id in runs.history(connection)]
    return min(published, key=unlikeness, default=None)


def _ids(connection: Connection, kind: str, before: Run | None, members: pa.Array) -> Ints:
    ids: Ints = np.zeros(len(members), np.int64)
    if before:
        ids = identity.inherited_ids(_groups(connection, kind, before), members)
    # One counter for both kinds, so that an id alone says what is meant.
    fresh = counters.take(connection, "subtasks and tasks", int((ids == 0).sum()))
    ids[ids == 0] = np.arange(fresh.start, fresh.stop)
    return ids


def _groups(connection: Connection, kind: str, run: Run) -> pa.Table:
    if kind == "subtask":
        return _as_groups(kind, results.read_subtasks(connection, run.set_id))
    return _as_groups(kind, results.read_tasks(connection, run.id))


def _as_groups(kind: str, rows: pa.Table) -> pa.Table:
    members = "tags" if kind == "subtask" else "subtask_ids"
    return rows.rename_columns({f"{kind}_id": "id", members: "members"})
