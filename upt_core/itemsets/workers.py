"""Share a search among the cores, hold it to its limits, and gather what it finds.

The shares do not depend on the number of cores, and none looks at another's progress. So the
result, and the work that it takes, are the same on every machine.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upt_core.errors import SearchLimitError
from upt_core.itemsets.database import Database, Indices, Integers, Rows, starts_of
from upt_core.itemsets.measures import Goal, Merit
from upt_core.itemsets.reports import HELD, MEASURES, N_MEASURES, ROOTS, STOP, WORK, Part
from upt_core.itemsets.search import search
from upt_core.itemsets.whole import whole_rows
from upt_core.progress import Advance, step
from upt_core.threads import cores, on_cores

MAX_WORK = 5 * 10**10
"""The default limit on steps of work. A step is about one pass of an innermost loop."""

MAX_HELD = 10**8
"""The limit on the numbers (items and measures) that the sets found may hold."""

_SHARES = 32
_LOWEST: Merit = (-1.0, 0, 0)


class Found(NamedTuple):
    sets: Rows
    quality: NDArray[np.float64]
    counts: Indices
    occupancy: NDArray[np.float64]
    root: Indices


def find(database: Database, goal: Goal, max_work: int) -> Found:
    n_items = len(database.names)
    are_rows = goal.min_count == 1 and not goal.top_k and not len(database.allowed.starts)
    miner = whole_rows if are_rows else search
    # A meter for each share, a cache line or two from the next.
    meters = np.zeros((_SHARES, 16), np.int64)
    # An empty share compiles the kernel on this thread, where Ctrl-C can reach the compiler.
    parts = [miner(database, goal, np.arange(0), _floor([], goal.top_k), meters[0])]
    with ThreadPoolExecutor(cores()) as pool, step("Mining itemsets", n_items) as advance:
        try:
            for shares in _rounds(n_items, goal):
                floor, done = _floor(parts, goal.top_k), int(meters[:, ROOTS].sum())
                running = [
                    pool.submit(miner, database, goal, roots, floor, meter)
                    for roots, meter in zip(shares, meters, strict=False)
                ]
                if not _ends_within_limits(running, meters, max_work, advance, done):
                    raise SearchLimitError(_too_large(goal, max_work))
                parts += [share.result() for share in running]
        finally:
            meters[:, STOP] = 1
    return _gather(parts)


def _rounds(n_items: int, goal: Goal) -> Iterator[list[Integers]]:
    """The roots of each share, round by round.

    Maximal sets need one round. DOFIA starts with the few most frequent items, and each round
    raises the floor for the next.
    """
    begin = 0
    while begin < n_items:
        end = min(begin + begin // 2 + 4, n_items) if goal.top_k else n_items
        roots = np.arange(end - 1, begin - 1, -1)
        yield [roots[share::_SHARES].copy() for share in range(min(_SHARES, len(roots)))]
        begin = end


def _floor(parts: list[Part], top_k: int) -> Merit | None:
    """The merit of the k-th best set so far. A search for maximal sets has no floor."""
    if not top_k:
        return None
    measures = np.concatenate([np.empty(0), *(measures for _, measures in parts)])
    quality, count, size, *_ = measures.reshape(-1, N_MEASURES).T
    if len(count) < top_k:
        return _LOWEST
    kth = np.lexsort((size, count, quality))[-top_k]
    return float(quality[kth]), int(count[kth]), int(size[kth])


def _ends_within_limits(
    running: list[Future[Any]], meters: Integers, max_work: int, advance: Advance, done: int
) -> bool:
    while True:
        pending = wait(running, timeout=0.02).not_done
        spent = meters.sum(axis=0).tolist()
        if spent[WORK] > max_work or spent[HELD] > MAX_HELD:
            return False
        advance(spent[ROOTS] - done)
        done = spent[ROOTS]
        if not pending:
            return True


def _too_large(goal: Goal, max_work: int) -> str:
    # Both limits are named, because which is seen first depends on the threads' timing.
    return (
        f"Too many itemsets are in at least {goal.min_count:,} of the {goal.n_rows:,} transactions:"
        f" the search passed its limit of {max_work:,} steps or of {MAX_HELD:,} numbers held."
        " Raise --min-support or --min-count (min_support or min_count in Python)"
        + (", or lower --top-k." if goal.top_k else ".")
    )


def _gather(parts: list[Part]) -> Found:
    items, measures = zip(*parts, strict=True)

    def column(field: int) -> NDArray[Any]:
        values = [part[field::N_MEASURES] for part in measures]
        return np.concatenate(values, dtype=MEASURES[field], casting="unsafe")

    quality, count, size, occupancy, root = on_cores(column, range(N_MEASURES))
    sets = Rows(starts_of(size).astype(np.uint32), np.concatenate(items))
    return Found(sets, quality, count, occupancy, root)
