"""The nodes of the search, and how one makes its children.

A node has a head (its itemset) and a tail (the items that may still join it). Its children take
the tail's items by rising count. An item that an earlier sibling took is excluded: it may not
join, but a head that is frequent with it is not maximal. So no node needs to know what another
has found, and branches can be searched in any order, on any thread.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upt_core.compiling import inner
from upt_core.itemsets.branch import ITEM, Branch, count_all, count_with, sort_falling
from upt_core.itemsets.database import Indices, Integers, Rows, is_allowed


class Node(NamedTuple):
    """Its tail is `stack[begin:cursor]`, by falling count, and its excluded follow up to `end`."""

    size: int  # its itemset is `head[:size]`
    least: int  # the least count worth looking for below it
    begin: int
    cursor: int
    end: int
    word: int  # its rows if it is `narrow`; or else 0, and they are in the walk's `bitsets`


class Walk(NamedTuple):
    """The way from the top of a branch to the node in hand."""

    branch: Branch
    allowed: Rows
    row_cost: float  # the work of reading one row, on average
    path: Integers  # by depth, a `Node`
    bitsets: Integers  # by depth, the node's rows
    head: Integers
    counts: Integers  # scratch, by item
    rows: Indices  # scratch, by row
    bands: NDArray[np.float64]  # scratch for DOFIA's bounds
    words: Integers  # by item, which rows of the first narrow node hold it
    masses: Integers  # by bit of those words
    places: Integers  # by item, where on the stack that node's parent has it
    blank: Integers  # scratch by item, which stays all zeros


@inner
def node_at(walk: Walk, depth: int) -> Node:
    size, least, begin, cursor, end, word = walk.path[depth]
    return Node(size, least, begin, cursor, end, word)


@inner
def put(walk: Walk, depth: int, node: Node) -> None:
    for field in range(len(node)):
        walk.path[depth, field] = node[field]


@inner
def intersect(walk: Walk, depth: int, item: int) -> None:
    """Give the node below `depth` those of its parent's rows that hold `item`."""
    above, column, held = walk.bitsets[depth], walk.branch.columns[item], walk.bitsets[depth + 1]
    for word in range(len(held)):
        held[word] = above[word] & column[word]


@inner
def costs_of(walk: Walk, parent: Node, count: int) -> tuple[int, int]:
    """The work of counting the rivals of a child of `count` rows: by rows, and by columns."""
    width, n_words = walk.branch.columns.shape
    return int(count * walk.row_cost) + width // 4, (parent.end - parent.begin) * (4 + n_words // 4)


@inner
def count_rivals(walk: Walk, stack: Integers, depth: int, parent: Node) -> int:
    """Add the item at the parent's cursor to the head, and count the parent's other items with it.

    Say how much work that was.
    """
    branch, item, count = walk.branch, stack[parent.cursor] & ITEM, stack[parent.cursor] >> 32
    walk.head[parent.size] = item
    intersect(walk, depth, item)
    held, (by_rows, by_columns) = walk.bitsets[depth + 1], costs_of(walk, parent, count)
    if by_rows < by_columns:
        count_all(branch, held, walk.counts, walk.rows)
    else:
        for at in range(parent.begin, parent.end):
            if at != parent.cursor:
                walk.counts[stack[at] & ITEM] = count_with(branch, held, stack[at] & ITEM)
    return 32 + len(held) + parent.end - parent.begin + min(by_rows, by_columns)


@inner
def child_of(walk: Walk, stack: Integers, parent: Node) -> Node:
    """The child whose rivals were just counted, with its tail on top of the stack."""
    cursor, tail = parent.end, stack[parent.begin : parent.cursor]
    for at in range(len(tail)):
        item = tail[at] & ITEM
        count = walk.counts[item]
        if count >= parent.least and _goes_with(walk, item, walk.head[parent.size :][:1]):
            stack[cursor] = count << 32 | item
            cursor += 1
    sort_falling(stack[parent.end : cursor])
    return Node(parent.size + 1, parent.least, parent.end, cursor, cursor, 0)


@inner
def is_redundant(walk: Walk, stack: Integers, parent: Node, count: int) -> bool:
    """Two short cuts for a search for maximal sets in which any pair is allowed.

    The child whose rivals were just counted is redundant if an excluded item is in all its rows.
    So will be a later sibling with the very same rows, whose count is set to 0 to say so.
    """
    at = parent.cursor - 1
    while at >= parent.begin and stack[at] >> 32 <= count:
        item = stack[at] & ITEM
        stack[at] = item if walk.counts[item] == count else stack[at]
        at -= 1
    tail = stack[parent.begin : parent.cursor]
    if len(tail) == 0 or walk.counts[tail[0] & ITEM] == walk.counts[tail[-1] & ITEM] == count:
        return False  # it may take in the whole tail, and as a leaf would then close its parents
    at = parent.cursor + 1
    while at < parent.end and walk.counts[stack[at] & ITEM] < count:
        at += 1
    return at < parent.end


@inner
def absorb(walk: Walk, stack: Integers, node: Node, count: int) -> Node:
    """Move to the head the items that every maximal set below must hold.

    Those are in all `count` rows of the head, and may be paired with the whole tail.
    """
    size, begin = node.size, node.begin
    for at in range(node.begin, node.cursor):
        entry = stack[at]
        if entry >> 32 < count:
            break
        if _goes_with(walk, entry & ITEM, stack[begin : node.cursor]):
            walk.head[size] = entry & ITEM
            stack[at], stack[begin] = stack[begin], entry
            size, begin = size + 1, begin + 1
    return Node(size, node.least, begin, node.cursor, node.end, 0)


@inner
def exclude(walk: Walk, stack: Integers, parent: Node, node: Node, count: int) -> tuple[Node, bool]:
    """Hand down the excluded items that are still frequent with the head.

    Also say whether one of them extends every set that the node could yield, so none is maximal.
    """
    end, excluded = node.end, stack[parent.cursor + 1 : parent.end]
    joined, tail = walk.head[parent.size : node.size], stack[node.begin : node.cursor]
    for at in range(len(excluded)):
        item = excluded[at] & ITEM
        if walk.counts[item] >= node.least and _goes_with(walk, item, joined):
            if len(tail) == 0 or (walk.counts[item] == count and _goes_with(walk, item, tail)):
                return node, True
            stack[end] = item
            end += 1
    return Node(node.size, node.least, node.begin, node.cursor, end, 0), False


@inner
def _goes_with(walk: Walk, item: int, entries: Integers) -> bool:
    """Whether `item` may be paired with the item of every other entry."""
    if len(walk.allowed.starts):
        numbers = walk.branch.items
        for entry in entries:
            other = entry & ITEM
            if other != item and not is_allowed(walk.allowed, numbers[item], numbers[other]):
                return False
    return True
