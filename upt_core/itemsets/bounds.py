"""DOFIA's bounds: what the itemsets below a node of the search could still achieve.

Give each of the node's rows the share of it that the head and the tail could fill together. A set
with count `u` then has at most the mean of the `u` largest shares as its occupancy, arithmetic or
harmonic. That bounds its quality at each `u`, and so gives the least count worth looking for.
"""

from upt_core.compiling import inner
from upt_core.itemsets.branch import ITEM, list_rows
from upt_core.itemsets.database import Indices, Integers
from upt_core.itemsets.measures import Goal, Merit, occupancy_of, quality_of
from upt_core.itemsets.nodes import Node, Walk

BANDS = 256
"""Shares are not sorted, but put in this many bands. Each counts as the largest in its band."""

_SAFETY = 1 + 1e-13  # lifts a bound over the rounding errors of what it bounds


@inner
def bounded(
    walk: Walk, stack: Integers, depth: int, node: Node, goal: Goal, floor: Merit
) -> tuple[Node, int]:
    """The node without the items that are too rare for a set to reach `floor`, and the work."""
    rows = walk.rows[: list_rows(walk.branch, walk.bitsets[depth], walk.branch.once, walk.rows)]
    least, cursor, work = node.least, node.cursor, 0
    while cursor > node.begin:  # a shorter tail has tighter bounds
        tail = stack[node.begin : cursor]
        longest = _fill_bands(walk, goal, rows, node.size, tail)
        useful = _least_useful_count(walk, goal, floor, longest, least, tail[0] >> 32)
        work += BANDS + len(walk.counts) + (8 + longest) * len(rows) + 2 * (useful - least)
        least = useful
        if tail[-1] >> 32 >= least:
            break
        while cursor > node.begin and stack[cursor - 1] >> 32 < least:
            cursor -= 1
    return Node(node.size, least, node.begin, cursor, cursor, 0), work


@inner
def _fill_bands(walk: Walk, goal: Goal, rows: Indices, size: int, tail: Integers) -> int:
    """Give each band the weight and the largest share of its rows. Say how long a set could be."""
    branch, bands, in_tail = walk.branch, walk.bands, walk.counts
    for item in range(len(in_tail)):
        in_tail[item] = 0
    for entry in tail:
        in_tail[entry & ITEM] = 1
    for band in range(BANDS + 1):
        bands[band, 0] = bands[band, 1] = 0
    longest = 0
    for row in rows:
        reach = size
        for at in range(branch.rows.starts[row], branch.rows.starts[row + 1]):
            reach += in_tail[branch.rows.items[at]]
        if reach > size:  # or else the row holds nothing below the node
            share = occupancy_of(goal, reach, branch.weight[row], branch.mass[row])
            band = int(share * BANDS)
            bands[band, 0] += branch.weight[row]
            bands[band, 1] = max(bands[band, 1], share)
            longest = max(longest, reach)
    return longest


@inner
def _least_useful_count(
    walk: Walk, goal: Goal, floor: Merit, longest: int, least: int, most: int
) -> int:
    """The least count from `least` to `most` at which a set could reach `floor`, or `most + 1`."""
    above, total = 0, 0.0
    for band in range(BANDS, -1, -1):
        weight, share = int(walk.bands[band, 0]), walk.bands[band, 1]
        for count in range(max(above + 1, least), min(above + weight, most) + 1):
            occupancy = (total + (count - above) * share) / count * _SAFETY
            if occupancy < goal.min_occupancy:
                return most + 1
            if (quality_of(goal, count, occupancy), count, longest) >= floor:
                return count
        above += weight
        total += weight * share
    return most + 1
