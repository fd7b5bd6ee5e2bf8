"""Nodes with at most 64 rows, in a search for maximal sets in which any pair is allowed.

At a low count nearly every node is so small, however many rows its branch has. The first such node
on a path gives each item one word, with a bit for each of its rows. Below it, a count is one
popcount. What then takes the time is jumps that the processor guesses wrong, so these loops write
every entry, and move on only past those that they keep.
"""

import numpy as np

from upt_core.compiling import inner, lowest_bit, popcount
from upt_core.itemsets.branch import ITEM, WORD, list_rows, sort_falling
from upt_core.itemsets.database import Indices, Integers
from upt_core.itemsets.nodes import Node, Walk, costs_of, intersect


@inner
def narrows(walk: Walk, parent: Node, count: int) -> bool:
    """Whether a child of `count` rows is small enough, and worth reading by rows.

    All the nodes below it gain too, and a higher count means more of those. So the cost that is
    weighed against counting by columns is that of the least count.
    """
    _, by_columns = costs_of(walk, parent, count)
    return count <= WORD and parent.least * walk.row_cost < 2 * by_columns


@inner
def note_places(walk: Walk, stack: Integers, node: Node) -> None:
    """Record where the node's items are. Its narrow children come first, and leave this alone."""
    for at in range(node.begin, node.end):
        walk.places[stack[at] & ITEM] = at


@inner
def narrowed(walk: Walk, stack: Integers, depth: int, parent: Node) -> Node:
    """The parent as its next child sees it: in that child's rows, with the items frequent there."""
    intersect(walk, depth, stack[parent.cursor] & ITEM)
    n_rows = list_rows(walk.branch, walk.bitsets[depth + 1], walk.branch.once, walk.rows)
    frequent = walk.counts[: _fill_words(walk, walk.rows[:n_rows], parent.least)]
    cursor = _copy_between(walk, stack, frequent, parent.begin, parent.cursor, parent.end)
    stack[cursor] = stack[parent.cursor]
    end = _copy_between(walk, stack, frequent, parent.cursor + 1, parent.end, cursor + 1)
    word = walk.words[stack[cursor] & ITEM] = _first_bits(stack[cursor] >> 32)
    return Node(parent.size, parent.least, parent.end, cursor, end, word)


@inner
def _fill_words(walk: Walk, rows: Indices, least: int) -> int:
    """Give each row as many bits as it weighs. List frequent items in `counts`; say how many."""
    branch, seen, n_bits, n_seen, n_frequent = walk.branch, walk.counts, 0, 0, 0
    for bit in range(WORD):
        walk.masses[bit] = 0
    for row in rows:
        bits = _first_bits(branch.weight[row]) << n_bits
        walk.masses[n_bits] = branch.mass[row]
        n_bits += branch.weight[row]
        for at in range(branch.rows.starts[row], branch.rows.starts[row + 1]):
            item = branch.rows.items[at]
            before = walk.blank[item]
            seen[np.uint64(n_seen)], walk.blank[item] = item, before | bits
            n_seen += before == 0
    for at in range(n_seen):
        one = seen[at] & ITEM
        word = walk.words[one] = walk.blank[one]
        seen[np.uint64(n_frequent)], walk.blank[one] = one, 0
        n_frequent += popcount(word) >= least
    return n_frequent


@inner
def _first_bits(count: int) -> int:
    """A word with its lowest `count` bits set, from 1 to all 64."""
    return ~(-2 << count - 1)


@inner
def _copy_between(
    walk: Walk, stack: Integers, items: Integers, begin: int, end: int, top: int
) -> int:
    """Push those of the items that are in `stack[begin:end]`, from `top` on. Give the new top."""
    for at in range(len(items)):
        item = stack[np.uint64(top)] = items[at] & ITEM
        place = walk.places[item]
        top += (begin <= place) & (place < end) & (stack[np.uint64(place)] & ITEM == item)
    return top


@inner
def narrow_child(walk: Walk, stack: Integers, parent: Node) -> tuple[Node, bool]:
    """The child at the parent's cursor, and whether an excluded item extends all that it yields.

    This is `count_rivals`, `child_of`, `absorb` and `exclude` in one pass over the parent's items.
    Like `is_redundant`, it sets to 0 the count of a later sibling with the very same rows.
    """
    item = walk.head[parent.size] = stack[parent.cursor] & ITEM
    held, size, top = parent.word & walk.words[item], parent.size + 1, parent.end
    for at in range(np.uint64(parent.begin), np.uint64(parent.cursor)):
        item = walk.head[np.uint64(size)] = stack[at] & ITEM
        shared = held & walk.words[item]
        stack[np.uint64(top)] = popcount(shared) << 32 | item
        stack[at] = item if parent.word & walk.words[item] == held else stack[at]
        size += shared == held
        top += (popcount(shared) >= parent.least) - (shared == held)
    cursor, covered = top, False
    for at in range(np.uint64(parent.cursor + 1), np.uint64(parent.end)):
        item = stack[np.uint64(top)] = stack[at] & ITEM
        shared = held & walk.words[item]
        covered |= shared == held
        top += popcount(shared) >= parent.least
    if cursor == parent.end:
        covered = top > cursor
    elif not covered:
        sort_falling(stack[parent.end : cursor])
    return Node(size, parent.least, parent.end, cursor, top, held), covered


@inner
def narrow_mass(walk: Walk, held: int) -> int:
    """The mass of the rows in the word `held`. A row's first bit has all of its mass."""
    mass = 0
    while held:
        mass += walk.masses[lowest_bit(held)]
        held &= held - 1
    return mass
