"""The rows as the search reads them: frequent items only, merged for as long as they agree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upt_core.compiling import inner, kernel, prefetch
from upt_core.threads import both

Integers = NDArray[np.int64]
Indices = NDArray[np.uint32]  # unsigned, so that Numba need not test for a negative index

AHEAD = 16
"""A loop that jumps about in memory asks for what it needs this many passes early."""


class Rows(NamedTuple):
    """Row `r` holds `items[starts[r]:starts[r + 1]]`."""

    starts: Indices
    items: Indices


class Masses(NamedTuple):
    """A row's part in occupancy, as an integer: see `measures`."""

    by_length: Integers
    usual: int  # of a row of the most common length
    scale: int


class Database(NamedTuple):
    """A prefix tree of the rows, over items that are numbered from the most frequent.

    A node of item `i` stands for the rows that hold `i` and the same more frequent items: its
    prefix. It has a weight (how many rows they are) and a mass (their part in occupancy).
    """

    starts: Integers  # the nodes of item `i` are `range(starts[i], starts[i + 1])`
    begin: Indices  # a node's prefix is `prefixes[begin:begin + depth]`
    depth: Indices
    weight: Indices
    mass: Integers
    newest_child: Indices  # 0 if no row goes on from the node
    prefixes: Indices
    usual_mass: int  # of one row of the most common length
    allowed: Rows  # each item's allowed partners, rising; no rows at all if any pair will do
    names: Indices  # the number that each item has outside the search


def starts_of(lengths: NDArray[Any]) -> Integers:
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def build(rows: Rows, n_items: int, min_count: int, masses: Masses, allowed: Any) -> Database:
    counts = np.zeros(n_items, np.int64)
    _count(rows.items, counts)
    frequent = np.flatnonzero(counts >= min_count)
    names = frequent[np.argsort(-counts[frequent], kind="stable")]
    column_starts = starts_of(counts[names])
    cursors = np.full(n_items, -1)
    cursors[names] = column_starts[:-1]
    room = column_starts[-1] + 1  # for a tree that merges nothing; pages not written cost nothing
    database = Database(
        starts=np.ones(len(names) + 1, np.int64),
        begin=np.empty(room, np.uint32),
        depth=np.empty(room, np.uint32),
        weight=np.empty(room, np.uint32),
        mass=np.empty(room, np.int64),
        newest_child=np.empty(room, np.uint32),
        prefixes=np.empty_like(rows.items),
        usual_mass=masses.usual,
        allowed=_partners(allowed, names),
        names=names.astype(np.uint32),
    )
    columns = Rows(column_starts.astype(np.uint32), np.zeros(room + 2 * AHEAD, np.uint32))
    _transpose(rows, columns.items, cursors)
    reached = np.zeros(len(rows.starts), np.uint32)
    both(
        lambda: _grow(database, columns, rows.starts, masses.by_length, reached),
        lambda: _write_prefixes(columns, rows.starts.copy(), database.prefixes),
    )
    return database


@kernel
def _count(items: Indices, counts: Integers) -> None:
    """`np.bincount`, without its copy of the items."""
    for item in items:
        counts[item] += 1


@kernel
def _transpose(rows: Rows, holders: Indices, cursors: Integers) -> None:
    """List the rows that hold each item, from its cursor on. An infrequent item's is negative."""
    for row in range(len(rows.starts) - 1):
        for at in range(rows.starts[row], rows.starts[row + 1]):
            item = rows.items[at]
            if cursors[item] >= 0:
                holders[cursors[item]] = row
                cursors[item] += 1


@kernel
def _grow(
    tree: Database, columns: Rows, row_starts: Indices, mass_by_length: Integers, reached: Indices
) -> None:
    """Take the items in turn, and move each row that holds the item one node down from node 0."""
    newest_child = tree.newest_child
    n_nodes, newest_child[0] = 1, 0
    for item in range(len(tree.names)):
        first = n_nodes
        for at in range(columns.starts[item], columns.starts[item + 1]):
            prefetch(reached, columns.items[at + 2 * AHEAD])
            prefetch(row_starts, columns.items[at + AHEAD])
            prefetch(newest_child, reached[columns.items[at + AHEAD]])
            prefetch(tree.depth, reached[columns.items[at + AHEAD]])
            row = columns.items[at]
            parent = reached[row]
            if newest_child[parent] < first:
                newest_child[parent] = n_nodes
                tree.begin[n_nodes] = row_starts[row]
                tree.depth[n_nodes] = tree.depth[parent] + 1 if parent else 0
                newest_child[n_nodes] = tree.weight[n_nodes] = tree.mass[n_nodes] = 0
                n_nodes += 1
            node = reached[row] = newest_child[parent]
            tree.weight[node] += 1
            tree.mass[node] += mass_by_length[row_starts[row + 1] - row_starts[row]]
        tree.starts[item + 1] = n_nodes


@kernel
def _write_prefixes(columns: Rows, cursors: Indices, prefixes: Indices) -> None:
    """Write each row's frequent items in rising order, from its cursor on."""
    for item in range(len(columns.starts) - 1):
        for at in range(columns.starts[item], columns.starts[item + 1]):
            prefetch(cursors, columns.items[at + 2 * AHEAD])
            prefetch(prefixes, cursors[columns.items[at + AHEAD]])
            row = columns.items[at]
            prefixes[cursors[row]] = item
            cursors[row] += 1


def _partners(allowed: Any, names: Integers) -> Rows:
    if allowed is None:
        return Rows(np.zeros(0, np.uint32), np.zeros(0, np.uint32))
    pairs = allowed.tocsr()[names][:, names]
    pairs.sum_duplicates()
    pairs.eliminate_zeros()
    return Rows(pairs.indptr.astype(np.uint32), pairs.indices.astype(np.uint32))


@inner
def is_allowed(allowed: Rows, item: int, other: int) -> bool:
    if len(allowed.starts) == 0:
        return True
    low, high = np.int64(allowed.starts[item]), np.int64(allowed.starts[item + 1])
    while low < high:
        middle = (low + high) >> 1
        if allowed.items[middle] == other:
            return True
        if allowed.items[middle] < other:
            low = middle + 1
        else:
            high = middle
    return False
