"""What the algorithms found, in the columns that users get: with ids and ranks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.model import Ints, Subtasks, Tagging


def subtask_rows(found: Subtasks, ids: Ints) -> pa.Table:
    return _ranked(found.table.select(["label", "users", "sensitive", "tags"]), "subtask_id", ids)


def task_rows(found: pa.Table, ids: Ints, subtask_ids: Ints) -> pa.Table:
    steps = with_ids(found["subtasks"], subtask_ids)
    return _ranked(
        found.drop_columns("subtasks").add_column(1, "subtask_ids", steps), "task_id", ids
    )


def with_ids(places: pa.ChunkedArray | pa.ListArray, ids: Ints) -> pa.ListArray:
    """Lists of places in a table, as lists of the ids that stand there."""
    offsets = np.append(0, np.cumsum(pc.list_value_length(places)))
    return pa.ListArray.from_arrays(offsets, ids[np.asarray(pc.list_flatten(places))])


def subject_rows(tagging: Tagging, found: Subtasks, ids: Ints) -> pa.Table:
    subtask_ids = with_ids(found.subtasks_of_subject, ids)
    starts = subtask_ids.offsets.to_numpy()
    main = subtask_ids.values.take(pa.array(starts[:-1], mask=np.diff(starts) == 0))
    rows = tagging.subjects.rename_columns({"site": "site_id", "page": "page_id"})
    rows = rows.append_column("users", pa.array(found.subject_users, pa.int64()))
    return rows.append_column("subtask_id", main).append_column("subtask_ids", subtask_ids)


def notes_on(counts: Mapping[str, Any], notes: Sequence[str]) -> list[str]:
    """A run's notes. With no event, advice on tags or thresholds would mislead."""
    if counts["events"]:
        return list(notes)
    return [
        "There was no event to mine. Check since, until, feeds, retention and the exclusions. "
        "An event without a time is in no window of days."
    ]


def _ranked(table: pa.Table, name: str, ids: Ints) -> pa.Table:
    ranks = np.arange(1, table.num_rows + 1)
    return table.add_column(0, name, pa.array(ids)).add_column(1, "rank", pa.array(ranks))
