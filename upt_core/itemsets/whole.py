"""The maximal sets at a least count of 1, when any pair is allowed.

They are the rows that no longer row holds, so there is nothing to search for. The depth-first
search would come to the same sets by way of every intersection of rows.
"""

from typing import Any

import numpy as np

from upt_core.compiling import inner, kernel
from upt_core.itemsets.branch import Branch, count_with, project
from upt_core.itemsets.database import Database, Integers
from upt_core.itemsets.measures import Goal, Merit, occupancy_of, quality_of
from upt_core.itemsets.reports import (
    N_MEASURES,
    ROOTS,
    STOP,
    WORK,
    Batch,
    Part,
    with_room,
    write_set,
)


@kernel
def whole_rows(
    database: Database, goal: Goal, roots: Integers, _: Merit | None, meter: Integers
) -> Part:
    """In the place of `search`: the maximal rows whose least frequent item is one of `roots`.

    A longer row either goes on from such a row's node in the tree, or is another in its branch.
    """
    tally = np.zeros(len(database.names), np.int64)
    items, measures = np.empty(0, np.uint32), np.empty(0, np.float64)
    n_items = n_measures = 0
    for root in roots:
        if meter[STOP]:
            break
        branch, work = project(database, root, goal.min_count, tally)
        meter[WORK] += work
        width, n_words = branch.columns.shape
        head, scratch = np.empty(width, np.int64), np.empty(width, np.int64)
        held = np.empty(n_words, np.int64)
        for row in range(len(branch.weight)):
            node = branch.nodes[row]
            count: Any = np.int64(branch.weight[row])
            size = database.depth[node] + 1
            if database.newest_child[node] or size < goal.min_size or meter[STOP]:
                continue
            meter[WORK] += size * (4 + n_words // 4)
            if _count_row(branch, row, head, held) == count:
                items = with_room(items, n_items + size)
                measures = with_room(measures, n_measures + N_MEASURES)
                batch = Batch(items[n_items:], measures[n_measures:])
                occupancy = occupancy_of(goal, size, count, branch.mass[row])
                merit = quality_of(goal, count, occupancy), count, size
                write_set(branch, database.names, head, scratch, merit, occupancy, batch, meter)
                n_items, n_measures = n_items + size, n_measures + N_MEASURES
        meter[ROOTS] += 1
    return items[:n_items], measures[:n_measures]


@inner
def _count_row(branch: Branch, row: int, head: Integers, held: Integers) -> int:
    """Put the root and the row's items in `head`. Say how many rows hold them all."""
    root = head[0] = len(branch.items) - 1
    for word in range(len(held)):
        held[word] = -1
    begin = branch.rows.starts[row]
    for at in range(begin, branch.rows.starts[row + 1]):
        head[1 + at - begin], column = branch.rows.items[at], branch.columns[branch.rows.items[at]]
        for word in range(len(held)):
            held[word] &= column[word]
    return count_with(branch, held, root)
