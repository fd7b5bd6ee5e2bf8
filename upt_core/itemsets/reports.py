"""What a search hands back: its progress while it runs, and the sets that it has found."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upt_core.compiling import allocating, inner
from upt_core.itemsets.branch import ITEM, Branch, sort_falling
from upt_core.itemsets.database import Indices, Integers
from upt_core.itemsets.measures import Merit

WORK, HELD, ROOTS, STOP = range(4)
"""The places of a meter, through which a running search reports, and is told to stop."""

MEASURES = (np.float64, np.uint32, np.uint32, np.float64, np.uint32)
"""The types of a set's quality, count and size (its `Merit`), of its occupancy and of its root."""

N_MEASURES = len(MEASURES)

Part = tuple[Indices, NDArray[np.float64]]
"""The items of some sets, one set after another, and likewise their measures."""

_FEW = 32  # items, which are sorted soonest by comparing all pairs: that takes no jumps


class Batch(NamedTuple):
    """Room for the sets that are found next."""

    items: Indices
    measures: NDArray[np.float64]


@inner
def write_set(
    branch: Branch,
    names: Indices,
    head: Integers,
    scratch: Integers,
    merit: Merit,
    occupancy: float,
    batch: Batch,
    meter: Integers,
) -> None:
    """Write the set that `head` begins with at the start of `batch`: its items' names, rising."""
    quality, count, size = merit
    values = (quality, float(count), float(size), occupancy, float(names[branch.items[-1]]))
    for field in range(N_MEASURES):
        batch.measures[field] = values[field]
    meter[HELD] += size + N_MEASURES

    named = scratch[:size]
    for at in range(size):
        named[at] = names[branch.items[head[at] & ITEM] & ITEM]
    if size <= _FEW:
        for name in named:
            place = 0
            for other in named:
                place += other < name
            batch.items[place] = name
    else:
        sort_falling(named)
        for at in range(size):
            batch.items[at] = named[size - 1 - at]


@allocating
def with_room(values: NDArray[Any], size: int) -> NDArray[Any]:
    if size <= len(values):
        return values
    larger = np.empty(2 * size, values.dtype)
    for at in range(len(values)):
        larger[at] = values[at]
    return larger
