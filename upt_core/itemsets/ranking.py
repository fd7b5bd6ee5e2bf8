"""From what the branches found to the miners' results."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from upt_core.compiling import highest_bit, inner, kernel, prefetch
from upt_core.itemsets.database import AHEAD, Indices, Integers, Rows
from upt_core.itemsets.extended import are_extended
from upt_core.itemsets.measures import Goal
from upt_core.itemsets.workers import Found
from upt_core.threads import both, on_cores, stretches

_KEY_BITS = 63


class _Ties(NamedTuple):
    """What decides between sets of one score."""

    sets: Rows
    counts: Indices
    keys: Integers  # they decide nearly always, with no look at the sets themselves


def rank(found: Found, goal: Goal, *, by_quality: bool, top_k: int) -> pa.Table:
    """The sets that meet the goal, best first. Ties go by count, then size, then items."""
    sets = found.sets
    ties = _Ties(sets, found.counts, np.empty(len(found.counts), np.int64))
    scores = found.quality if by_quality else found.counts.astype(np.float64)

    def choose() -> NDArray[np.bool_]:
        wanted: NDArray[np.bool_] = found.occupancy >= goal.min_occupancy
        return wanted if goal.top_k else wanted & ~are_extended(sets, found.root)

    def sort() -> Integers:
        _write_keys(ties, goal.min_count)
        return _falling_order(scores)

    wanted, order = both(choose, sort)
    order = order[wanted[order]]
    runs = np.flatnonzero(np.diff(scores[order], prepend=np.inf, append=-np.inf))

    def break_ties(some: slice) -> None:
        starts = runs[some.start : some.stop + 1]
        scratch = np.empty((2, np.diff(starts).max(initial=0)), np.int64)
        _sort_runs(ties, starts, order, *scratch)

    on_cores(break_ties, stretches(runs))
    best = order[:top_k]

    def measures() -> list[NDArray[Any]]:
        count = found.counts[best].astype(np.int64)
        return [count, count / goal.n_rows, found.occupancy[best], found.quality[best]]

    items, columns = both(lambda: _lists(sets, best), measures)
    return pa.table([items, *columns], ["items", "count", "support", "occupancy", "quality"])


def _falling_order(scores: NDArray[np.float64]) -> Integers:
    """`np.argsort(-scores)`, which is slow where many tie.

    Sorting each score's leading bits with its number leaves next to nothing for a stable sort.
    """
    number = (1 << len(scores).bit_length()) - 1
    order: Integers = ~scores.view(np.int64)
    order &= ~number
    order |= np.arange(len(scores))
    order.sort()
    order &= number
    return order.take(np.argsort(-scores.take(order), kind="stable"))


def _lists(sets: Rows, chosen: Integers) -> pa.ListArray:
    taken = Rows(np.zeros(len(chosen) + 1, np.uint32), np.empty_like(sets.items))
    _take(sets, chosen, taken)
    items = taken.items[: taken.starts[-1]]
    return pa.ListArray.from_arrays(taken.starts.view(np.int32), items.view(np.int32))


@kernel
def _take(sets: Rows, chosen: Integers, taken: Rows) -> None:
    """Arrow's `take`, but asking for the sets ahead of time."""
    end = 0
    for at in range(len(chosen)):
        prefetch(sets.starts, chosen[min(at + 2 * AHEAD, len(chosen) - 1)])
        prefetch(sets.items, sets.starts[chosen[min(at + AHEAD, len(chosen) - 1)]])
        for place in range(sets.starts[chosen[at]], sets.starts[chosen[at] + 1]):
            taken.items[np.uint64(end)] = sets.items[place]
            end += 1
        taken.starts[at + 1] = end


@kernel
def _write_keys(ties: _Ties, min_count: int) -> None:
    """Give each set a number, which is no greater than that of any set that it precedes in a tie.

    It is as much as fits of the codes of the count, the size and the steps from item to item.
    Small steps have short codes, so it reaches many items of a dense set and a few of a sparse one.
    """
    sets, count, keys = ties
    for one in range(len(keys)):
        begin, end, last = sets.starts[one], sets.starts[one + 1], -1
        size: Any = np.int64(end - begin)
        key, used = _append(0, 0, count[one] - min_count + 1, -1)
        key, used = _append(key, used, size, -1)
        for at in range(begin, end):
            key, used = _append(key, used, sets.items[at] - last, 0)
            last = sets.items[at]
        keys[one] = key


@inner
def _append(key: int, used: int, value: int, flip: int) -> tuple[int, int]:
    """Add Elias's gamma code, in a form that rises with `value`, or falls if `flip` is -1."""
    n_bits = highest_bit(value)
    code, length = (((1 << n_bits) - 1) << n_bits + 1) + value - (1 << n_bits), 2 * n_bits + 1
    code = (code ^ flip) & ~(-1 << length)
    return key | code << _KEY_BITS - length >> used, min(used + length, _KEY_BITS)


@kernel
def _sort_runs(
    ties: _Ties, starts: Integers, order: Integers, entries: Integers, merged: Integers
) -> None:
    """Merge-sort each run of `order`, from one of `starts` to the next.

    An entry is a set's key, with its place in the run for the lowest bits.
    """
    for run in range(len(starts) - 1):
        begin, length, width = starts[run], starts[run + 1] - starts[run], 1
        if length == 1:
            continue
        place = (2 << highest_bit(length)) - 1
        for at in range(length):
            entries[at] = ties.keys[order[begin + at]] & ~place | at
        while width < length:
            _merge(ties, order[begin : begin + length], place, width, entries, merged)
            entries, merged, width = merged, entries, 2 * width
        for at in range(length):
            merged[at] = order[begin + (entries[at] & place)]
        for at in range(length):
            order[begin + at] = merged[at]


@inner
def _merge(
    ties: _Ties, run: Integers, place: int, width: int, entries: Integers, merged: Integers
) -> None:
    """Merge each two sorted stretches of `width` entries. Only equal keys take a jump."""
    for first in range(0, len(run), 2 * width):
        middle, last = min(first + width, len(run)), min(first + 2 * width, len(run))
        left, right, at = first, middle, first
        while left < middle and right < last:
            mine, theirs = entries[np.uint64(left)], entries[np.uint64(right)]
            goes_right = theirs < mine
            if mine ^ theirs <= place:
                goes_right = _precedes(ties, run[theirs & place], run[mine & place])
            merged[np.uint64(at)] = theirs if goes_right else mine
            left, right, at = left + 1 - goes_right, right + goes_right, at + 1
        behind = middle - last if left < middle else 0
        while at < last:
            merged[np.uint64(at)] = entries[np.uint64(at + behind)]
            at += 1


@inner
def _precedes(ties: _Ties, one: int, other: int) -> bool:
    sets, count, _ = ties
    mine = sets.items[sets.starts[one] : sets.starts[one + 1]]
    theirs = sets.items[sets.starts[other] : sets.starts[other + 1]]
    if count[one] != count[other]:
        return bool(count[one] > count[other])
    if len(mine) != len(theirs):
        return len(mine) > len(theirs)
    for at in range(len(mine)):
        if mine[at] != theirs[at]:
            return bool(mine[at] < theirs[at])
    return False
