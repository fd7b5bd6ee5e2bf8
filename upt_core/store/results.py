"""The subtasks of a set, and the tasks and changes of a run, as Arrow tables."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Column, ColumnElement, Connection, Table, select

from upt_core.model import Ints, Subtasks
from upt_core.store import bulk, counters, lists
from upt_core.store.dialect import dialect_of
from upt_core.store.tables.runs import (
    changes,
    subjects,
    subtask_tags,
    subtasks,
    task_subtasks,
    tasks,
)


def add_subtasks(connection: Connection, set_id: int, rows: pa.Table) -> None:
    tags = lists.to_rows("subtask_id", rows["subtask_id"], "tag", rows["tags"])
    _add(connection, subtasks, rows.drop_columns("tags"), set_id=set_id)
    _add(connection, subtask_tags, tags, set_id=set_id)


def read_subtasks(connection: Connection, set_id: int) -> pa.Table:
    """`subtask_id`, `rank`, `label`, `users`, `sensitive` and `tags`, by rank."""
    rows = _read(connection, subtasks.c.set_id, set_id).sort_by("rank")
    tags = _read(connection, subtask_tags.c.set_id, set_id)
    return rows.append_column("tags", lists.from_rows(rows["subtask_id"], tags))


def add_subjects(connection: Connection, set_id: int, rows: pa.Table) -> None:
    for name in ("tags", "subtask_ids"):
        rows = _with(rows, name, lists.to_lines(rows[name]))
    rows = rows.append_column("position", pa.array(np.arange(rows.num_rows)))
    _add(connection, subjects, rows, set_id=set_id)


def read_subjects(connection: Connection, set_id: int, *only: ColumnElement[bool]) -> pa.Table:
    """The columns of the `subjects` table, with `tags` and `subtask_ids` as lists."""
    rows = _read(connection, subjects.c.set_id, set_id, *only).sort_by("position")
    rows = _with(rows, "tags", lists.from_lines(rows["tags"], pa.string()))
    return _with(rows, "subtask_ids", lists.from_lines(rows["subtask_ids"], pa.int64()))


def subject_of_page(connection: Connection, rows: pa.Table, site_of_page: Ints) -> Ints:
    """For each page number, its row among `rows` of subjects: its own, or its site's, or -1."""

    def places(column: str) -> tuple[Ints, Ints]:
        ids = rows[column].fill_null(-1).to_numpy()
        return ids[ids >= 0], np.flatnonzero(ids >= 0)

    of_site = np.full(counters.current(connection, "sites") + 2, -1, np.int32)  # [-1]: no site
    site_ids, site_rows = places("site_id")
    of_site[site_ids] = site_rows
    of_page = of_site[site_of_page]
    page_ids, page_rows = places("page_id")
    of_page[page_ids] = page_rows
    return of_page


def load_subtasks(
    connection: Connection, set_id: int, site_of_page: Ints
) -> tuple[Subtasks, pa.Table]:
    """A set as the algorithms take it, and the stored rows of its subjects.

    The table of subtasks has the further columns `subtask_id` and `rank`.
    """
    rows = read_subjects(connection, set_id, subjects.c.tags != "")
    return as_subtasks(connection, read_subtasks(connection, set_id), rows, site_of_page), rows


def as_subtasks(
    connection: Connection, table: pa.Table, rows: pa.Table, site_of_page: Ints
) -> Subtasks:
    """From the rows of a set's subtasks, and those of its subjects that have tags."""
    ids = rows["subtask_ids"].combine_chunks()
    members = pa.ListArray.from_arrays(ids.offsets, pc.index_in(ids.values, table["subtask_id"]))
    of_page = subject_of_page(connection, rows, site_of_page)
    return Subtasks(table, of_page, members, rows["users"].to_numpy())


def add_tasks(connection: Connection, run_id: int, rows: pa.Table) -> None:
    steps = lists.to_rows("task_id", rows["task_id"], "subtask_id", rows["subtask_ids"])
    _add(connection, tasks, rows.drop_columns("subtask_ids"), run_id=run_id)
    _add(connection, task_subtasks, steps, run_id=run_id)


def read_tasks(connection: Connection, run_id: int) -> pa.Table:
    """The columns of the `tasks` table, and `subtask_ids`, by rank."""
    rows = _read(connection, tasks.c.run_id, run_id).sort_by("rank")
    steps = _read(connection, task_subtasks.c.run_id, run_id)
    return rows.add_column(3, "subtask_ids", lists.from_rows(rows["task_id"], steps))


def add_changes(connection: Connection, run_id: int, rows: pa.Table) -> None:
    rows = _with(rows, "parts", lists.to_lines(rows["parts"]))
    rows = rows.append_column("position", pa.array(np.arange(rows.num_rows)))
    bulk.append(connection, changes, rows, run_id=run_id)


def read_changes(connection: Connection, run_id: int) -> pa.Table:
    rows = _read(connection, changes.c.run_id, run_id).sort_by("position").drop_columns("position")
    return _with(rows, "parts", lists.from_lines(rows["parts"], pa.int64()))


def _add(connection: Connection, table: Table, rows: pa.Table, **owner: int) -> None:
    bulk.append(connection, table, rows, **owner)
    # Or the planner takes a new set or run for empty, and readers scan all of it for one row.
    dialect_of(connection).analyze(connection, table)


def _read(connection: Connection, owner: Column[Any], id_: int, *only: Any) -> pa.Table:
    table: Table = owner.table
    columns = (column for column in table.c if column is not owner)
    return bulk.read(connection, select(*columns).where(owner == id_, *only))


def _with(rows: pa.Table, name: str, column: pa.Array) -> pa.Table:
    return rows.set_column(rows.column_names.index(name), name, column)
