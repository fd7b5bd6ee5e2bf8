"""One branch of the search: the rows that hold its root item, over the more frequent items.

The rows are the root's nodes in the prefix tree, so each has a weight. A row takes one bit for
each power of two in its weight, and the bits of one power share words. The count of a bitset is
then a sum of shifted popcounts: one loop, which the compiler vectorises.
"""

from typing import NamedTuple

import numpy as np

from upt_core.compiling import allocating, inner, lowest_bit, popcount, prefetch
from upt_core.itemsets.database import AHEAD, Database, Indices, Integers, Rows, is_allowed

ITEM = 2**32 - 1
"""The mask of an entry's item. An entry is `count << 32 | item`, so entries sort by count."""

WORD = 64
"""The bits in a word."""

SPARE = 4
"""`list_rows` writes this many rows at a time, and needs room for those that it does not keep."""


class Branch(NamedTuple):
    items: Integers  # the database's number for each of the branch's items; the root is last
    nodes: Indices  # by row, its node in the tree
    rows: Rows
    weight: Indices  # by row
    mass: Integers  # by row
    usual_mass: int
    columns: Integers  # by item, the bitset of the rows that hold it
    shifts: Integers  # by word, the power of two that each of its bits weighs
    row_at: Indices  # by bit, its row
    once: Integers  # the bitset with one bit of each row
    unusual: Integers  # the part of `once` whose mass does not follow from its weight


@inner
def sort_falling(values: Integers) -> None:
    """Shell's sort: by insertion for the usual few values, and not quadratic for thousands."""
    gap = len(values)
    while gap > 1:
        gap = gap // 4 | 1 if gap > 32 else 1
        for at in range(gap, len(values)):
            value, place = values[at], at
            while place >= gap and values[place - gap] < value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


@allocating
def project(database: Database, root: int, min_count: int, tally: Integers) -> tuple[Branch, int]:
    """The branch of `root`, and the work that it took. `tally` is scratch, and stays all zeros."""
    first, last = database.starts[root], database.starts[root + 1]
    nodes, weight = np.empty(last - first, np.uint32), np.empty(last - first, np.uint32)
    mass = np.empty(last - first, np.int64)
    n_read = _order_by_depth(database, first, nodes, tally)
    for row in range(len(nodes)):
        weight[row], mass[row] = database.weight[nodes[row]], database.mass[nodes[row]]
    rows = Rows(np.empty(last - first + 1, np.uint32), np.empty(n_read, np.uint32))
    items = np.empty(root + 1, np.int64)
    n_seen = _copy_prefixes(database, nodes, rows, tally, items)
    items = items[: _keep_frequent(database, root, min_count, rows, tally, items, n_seen)]

    next_bit = np.empty(33, np.int64)
    n_words = _lay_out(weight, next_bit)
    branch = Branch(
        items=items,
        nodes=nodes,
        rows=rows,
        weight=weight,
        mass=mass,
        usual_mass=database.usual_mass,
        columns=np.zeros((len(items), n_words), np.int64),
        shifts=np.zeros(n_words, np.int64),
        row_at=np.empty(n_words * 64, np.uint32),
        once=np.zeros(n_words, np.int64),
        unusual=np.zeros(n_words, np.int64),
    )
    _set_bits(branch, next_bit)
    return branch, 4 * n_read + 32 * len(weight)


@inner
def _order_by_depth(database: Database, first: int, nodes: Indices, tally: Integers) -> int:
    """List the nodes from `first` on by the length of their prefixes. Give the sum of those.

    The processor can then guess where each row ends, which is most of the cost of a short one.
    """
    depths, total, deepest, end = database.depth[first : first + len(nodes)], 0, 0, 0
    for depth in depths:
        tally[depth] += 1
        total, deepest = total + depth, max(deepest, depth)
    for level in range(deepest + 1):
        tally[level], end = end, end + tally[level]
    for at in range(len(depths)):
        nodes[tally[depths[at]]] = first + at
        tally[depths[at]] += 1
    for level in range(deepest + 1):
        tally[level] = 0
    return total


@inner
def _copy_prefixes(
    database: Database, nodes: Indices, rows: Rows, tally: Integers, seen: Integers
) -> int:
    """Fill `rows` from the nodes, and count their items. Say how many were `seen`."""
    end = n_seen = rows.starts[0] = 0
    for row in range(len(nodes)):
        node, soon = nodes[row], nodes[min(row + AHEAD, len(nodes) - 1)]
        begin, weight = database.begin[node], database.weight[node]
        prefetch(database.prefixes, database.begin[soon])
        prefetch(database.prefixes, database.begin[soon] + database.depth[soon])
        for at in range(begin, begin + database.depth[node]):
            item = rows.items[end] = seen[n_seen] = database.prefixes[at]
            end += 1
            n_seen += tally[item] == 0
            tally[item] += weight
        rows.starts[row + 1] = end
    return n_seen


@inner
def _keep_frequent(
    database: Database,
    root: int,
    min_count: int,
    rows: Rows,
    tally: Integers,
    items: Integers,
    n_seen: int,
) -> int:
    """Keep the items that may join `root`, and number them by falling count. Say how many."""
    n_kept = 0
    for item in items[:n_seen]:
        if tally[item] >= min_count and is_allowed(database.allowed, root, item):
            items[n_kept] = tally[item] << 32 | item
            n_kept += 1
        tally[item] = 0
    sort_falling(items[:n_kept])
    for number in range(n_kept):
        items[number] &= ITEM
        tally[items[number]] = number + 1
    begin = end = 0
    for row in range(1, len(rows.starts)):
        for at in range(begin, rows.starts[row]):
            number = tally[rows.items[at]]
            rows.items[end] = number - 1
            end += number > 0
        begin, rows.starts[row] = rows.starts[row], end
    for item in items[:n_kept]:
        tally[item] = 0
    items[n_kept] = root
    return n_kept + 1


@inner
def _lay_out(weight: Indices, first_bit: Integers) -> int:
    """Find where the bits of each power of two begin. Say how many words they take."""
    for shift in range(len(first_bit)):
        first_bit[shift] = 0
    for row in range(len(weight)):
        rest = np.int64(weight[row])
        while rest:
            first_bit[lowest_bit(rest) + 1] += 1
            rest &= rest - 1
    for shift in range(1, len(first_bit)):
        first_bit[shift] = (first_bit[shift - 1] + first_bit[shift] + 63) & ~63
    return int((first_bit[-1] + 255) >> 8) * 4  # whole vectors of four words


@inner
def _set_bits(branch: Branch, next_bit: Integers) -> None:
    rows, root = branch.rows, len(branch.items) - 1
    for row in range(len(branch.weight)):
        weight = rest = np.int64(branch.weight[row])
        while rest:
            shift = lowest_bit(rest)
            position = next_bit[shift]
            next_bit[shift] += 1
            word, bit = position >> 6, 1 << (position & 63)
            branch.shifts[word], branch.row_at[position] = shift, row
            branch.columns[root, word] |= bit
            for at in range(rows.starts[row], rows.starts[row + 1]):
                branch.columns[rows.items[at], word] |= bit
            rest &= rest - 1
        branch.once[word] |= bit
        if branch.mass[row] != weight * branch.usual_mass:
            branch.unusual[word] |= bit


@inner
def list_rows(branch: Branch, held: Integers, among: Integers, out: Indices) -> int:
    """List in `out` the rows that are in both bitsets, and say how many they are.

    A loop over each word's bits would end where the processor cannot guess. So this marks the words
    that have any, and writes `SPARE` rows for each, whether or not it has so many.
    """
    n_rows = 0
    for first in range(0, len(held), WORD):
        busy, ours, theirs = 0, held[first : first + WORD], among[first : first + WORD]
        for word in range(len(ours)):
            busy |= (ours[word] & theirs[word] != 0) << word
        while busy:
            word, busy = lowest_bit(busy) & 63, busy & busy - 1
            bits, base, at = ours[word] & theirs[word], (first + word) * WORD, n_rows
            n_rows += popcount(bits)
            while bits:
                for _ in range(SPARE):
                    out[np.uint64(at)] = branch.row_at[np.uint64(base + (lowest_bit(bits) & 63))]
                    at, bits = at + 1, bits & bits - 1
    return n_rows


@inner
def count_with(branch: Branch, held: Integers, item: int) -> int:
    """How many of the rows in the bitset `held` hold `item`."""
    column, count = branch.columns[item], 0
    for word in range(len(held)):
        count += popcount(held[word] & column[word]) << (branch.shifts[word] & 63)
    return count


@inner
def count_all(branch: Branch, held: Integers, counts: Integers, scratch: Indices) -> None:
    """How many of the rows in `held` hold each item. This is the quicker way when they are few."""
    for item in range(len(branch.items)):
        counts[item] = 0
    for row in scratch[: list_rows(branch, held, branch.once, scratch)]:
        weight = branch.weight[row]
        for at in range(branch.rows.starts[row], branch.rows.starts[row + 1]):
            counts[branch.rows.items[at]] += weight


@inner
def mass_of(branch: Branch, held: Integers, count: int, scratch: Indices) -> int:
    """The mass of the `count` rows in `held`."""
    mass = 0
    for row in scratch[: list_rows(branch, held, branch.unusual, scratch)]:
        mass += branch.mass[row]
        count -= branch.weight[row]
    return mass + count * branch.usual_mass
