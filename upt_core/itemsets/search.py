"""The depth-first search that MAFIA, DOFIA and DOMAFIA share.

MAFIA and DOMAFIA want its leaves that nothing extends. DOFIA wants any node that is among the
best so far, and skips those below which none can be.
"""

from heapq import heappop, heappush
from typing import Any

import numpy as np

from upt_core.compiling import inner, kernel
from upt_core.itemsets.bounds import BANDS, bounded
from upt_core.itemsets.branch import SPARE, WORD, Branch, count_with, mass_of, project
from upt_core.itemsets.database import Database, Indices, Integers
from upt_core.itemsets.measures import Goal, Merit, occupancy_of, quality_of
from upt_core.itemsets.narrow import narrow_child, narrow_mass, narrowed, narrows, note_places
from upt_core.itemsets.nodes import (
    Node,
    Walk,
    absorb,
    child_of,
    count_rivals,
    exclude,
    is_redundant,
    node_at,
    put,
)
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

_BATCH = 64  # sets found before the search pauses, for more room and a higher floor


@kernel
def search(
    database: Database, goal: Goal, roots: Integers, floor: Merit | None, meter: Integers
) -> Part:
    """Search the branches of `roots`: the itemsets whose least frequent item is one of them.

    Return the items and the measures of the sets that are maximal within their branch or, given
    a `floor`, of all the sets from there up that may be among the best `goal.top_k`. Numba compiles
    none of DOFIA's steps for a `floor` of None.
    """
    tally, stack = np.zeros(len(database.names), np.int64), np.empty(0, np.int64)
    items, measures = np.empty(0, np.uint32), np.empty(0, np.float64)
    n_items, n_measures, bar = 0, 0, floor
    if floor is not None:
        best = [floor]
    for root in roots:
        if meter[STOP]:
            break
        branch, work = project(database, root, goal.min_count, tally)
        meter[WORK] += work
        width, n_words = branch.columns.shape
        stack = with_room(stack, width)
        walk = Walk(
            branch=branch,
            allowed=database.allowed,
            row_cost=_stack_items(branch, stack),
            path=np.empty((width + 1, 6), np.int64),
            bitsets=np.empty((width + 1, n_words), np.int64),
            head=np.empty(width, np.int64),
            counts=np.empty(width, np.int64),
            rows=np.empty(len(branch.weight) + SPARE, np.uint32),
            bands=np.empty((BANDS + 1, 2), np.float64),
            words=np.empty(width, np.int64),
            masses=np.empty(WORD, np.int64),
            places=np.zeros(width, np.int64),
            blank=tally,
        )
        _start(walk, goal)
        depth: Any = np.int64(0)  # with a plain 0, Numba would compile all that follows twice
        while depth >= 0 and not meter[STOP]:
            stack = with_room(stack, node_at(walk, depth).end + 2 * width)
            items = with_room(items, n_items + _BATCH * width)
            measures = with_room(measures, n_measures + _BATCH * N_MEASURES)
            batch = Batch(items[n_items:], measures[n_measures:])
            depth, n_sets = _explore(walk, stack, depth, goal, bar, database.names, batch, meter)
            for _ in range(n_sets):
                found = measures[n_measures:]
                merit = found[0], int(found[1]), int(found[2])
                n_items, n_measures = n_items + merit[2], n_measures + N_MEASURES
                if floor is not None:
                    heappush(best, merit)
                    if len(best) > goal.top_k:
                        heappop(best)
                        bar = best[0]
        meter[ROOTS] += 1
    return items[:n_items], measures[:n_measures]


@inner
def _stack_items(branch: Branch, stack: Integers) -> float:
    """Put the branch's items on the stack. Say what reading one of its rows costs, on average."""
    root = len(branch.items) - 1
    count = count_with(branch, branch.columns[root], root)
    for item in range(root + 1):
        stack[item] = count << 32 | item
    return float((8 * len(branch.weight) + branch.rows.starts[-1]) / count)


@inner
def _start(walk: Walk, goal: Goal) -> None:
    """Open the empty head, which is in every row."""
    width, n_words = walk.branch.columns.shape
    for word in range(n_words):
        walk.bitsets[0, word] = -1
    put(walk, 0, Node(0, goal.min_count, 0, width, width, 0))


@inner
def _explore(
    walk: Walk,
    stack: Integers,
    depth: int,
    goal: Goal,
    floor: Merit | None,
    names: Indices,
    batch: Batch,
    meter: Integers,
) -> tuple[int, int]:
    """Walk on from `depth` until the branch is done, or the batch or the stack is full.

    Return the depth to go on from, which is -1 at the end, and the number of sets found.
    """
    maximal, n_sets, n_items = floor is None, 0, 0
    short_cuts = maximal and len(walk.allowed.starts) == 0
    while depth >= 0 and n_sets < _BATCH and not meter[STOP]:
        size, least, begin, cursor, end, word = node_at(walk, depth)
        if cursor == begin:
            depth -= 1
            continue
        if end + 2 * len(walk.head) > len(stack):
            break
        # Moving the cursor down leaves the last child's item among the excluded.
        parent = Node(size, least, begin, cursor - 1, end if maximal else cursor, word)
        # The empty head has only one child here: the root.
        put(walk, depth, parent if depth else Node(0, 0, 0, 0, 0, 0))
        count = stack[parent.cursor] >> 32
        if count == 0:
            continue
        if short_cuts and depth and not word and narrows(walk, parent, count):
            parent = narrowed(walk, stack, depth, parent)
            meter[WORK] += walk.bitsets.shape[1] + int(count * walk.row_cost)
        if parent.word:
            node, covered = narrow_child(walk, stack, parent)
            meter[WORK] += 32 + 2 * (parent.end - parent.begin)
        else:
            meter[WORK] += count_rivals(walk, stack, depth, parent)
            # Nearer the top, tails are long and a child is seldom redundant.
            if short_cuts and depth > 1 and is_redundant(walk, stack, parent, count):
                continue
            node, covered = child_of(walk, stack, parent), False
            if maximal:
                node = absorb(walk, stack, node, count)
                node, covered = exclude(walk, stack, parent, node, count)
        if node.size + node.cursor - node.begin < goal.min_size:
            continue
        is_leaf = node.begin == node.cursor

        if (is_leaf and not covered) if maximal else node.size >= goal.min_size:
            if node.word:
                mass = narrow_mass(walk, node.word)
            else:
                mass = mass_of(walk.branch, walk.bitsets[depth + 1], count, walk.rows)
            occupancy = occupancy_of(goal, node.size, count, mass)
            merit = quality_of(goal, count, occupancy), count, node.size
            if floor is None or (merit >= floor and occupancy >= goal.min_occupancy):
                rest = Batch(batch.items[n_items:], batch.measures[n_sets * N_MEASURES :])
                write_set(walk.branch, names, walk.head, walk.counts, merit, occupancy, rest, meter)
                n_sets, n_items = n_sets + 1, n_items + node.size

        if not (is_leaf or covered):
            if floor is not None:
                node, work = bounded(walk, stack, depth + 1, node, goal, floor)
                meter[WORK] += work
            elif short_cuts and not node.word and narrows(walk, node, stack[node.cursor - 1] >> 32):
                note_places(walk, stack, node)
            depth += 1
            put(walk, depth, node)
        elif is_leaf and maximal:
            depth = _unwind(walk, depth, node.size)
    return depth, n_sets


@inner
def _unwind(walk: Walk, depth: int, leaf_size: int) -> int:
    """Close the nodes whose whole tail lies in the leaf, as does everything else below them."""
    while depth > 0:
        node = node_at(walk, depth)
        if node.size + 1 + node.cursor - node.begin != leaf_size:
            break
        depth -= 1
    return depth
