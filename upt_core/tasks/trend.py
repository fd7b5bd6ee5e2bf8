"""Whether a task is rising or falling, from two equal periods at the end of the log."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from upt_core.model import NO_TIME, Ints
from upt_core.settings.selection import DAY
from upt_core.subtasks.incidence import Columns, weighted
from upt_core.tasks.baskets import Baskets

LONGEST_PERIOD_DAYS = 28
LEAST_USERS = 20
"""With fewer in the two periods together, a ratio is mostly noise."""
_LAST, _BEFORE = 1, 2


@dataclass(frozen=True)
class Periods:
    baskets: Baskets
    days: int
    """The length of each period: whole weeks if the log allows, and 0 if it has no two days."""
    used_in: Columns
    """Baskets by subtasks: `_LAST`, `_BEFORE`, both or neither."""
    active: tuple[int, int]
    """How many baskets have any event in the last period, and in the one before."""

    def trend(self, items: Sequence[int], rows: Ints) -> float | None:
        """The share of the last period's baskets with all steps in it, over that in the one before.

        `rows` are the baskets that hold the items.
        """
        if min(self.active) < LEAST_USERS:
            return None
        when = np.full(len(rows), _LAST | _BEFORE, np.uint8)
        for item in items:
            when &= self.used_in.at(item, rows)
        if self.baskets.users_of(rows.compress(when > 0)) < LEAST_USERS:
            return None
        last, before = (int(np.count_nonzero(when & period)) for period in (_LAST, _BEFORE))
        # A new task is compared with one basket, so that it counts as rising.
        return float(last / self.active[0] / (max(before, 1) / self.active[1]))


def last_periods(baskets: Baskets) -> Periods:
    timed, table = baskets.end != NO_TIME, baskets.subtasks
    if not timed.any():
        return Periods(baskets, 0, Columns(csc_array(table.shape)), (0, 0))
    # A few events from a wrong clock must not move the periods.
    first = int(np.quantile(baskets.start[timed] // DAY, 0.001, method="higher"))
    last = int(np.quantile(baskets.end[timed] // DAY, 0.999, method="lower"))
    days = min(max(last - first + 1, 0) // 2, LONGEST_PERIOD_DAYS)
    days -= days % 7 * (days >= 7)

    # Shift each basket's days so that bit 0 is the log's last day. NumPy shifts past 63 to zero.
    ago = last - baskets.end // DAY
    back, forward = (
        np.clip(by, 0, 64).astype(np.uint8).repeat(baskets.sizes) for by in (ago, -ago)
    )
    used = baskets.entries.days << back >> forward
    period = np.uint64(2**days - 1)
    when = (used & period > 0) * np.uint8(_LAST)
    when |= (used >> np.uint64(days) & period > 0) * np.uint8(_BEFORE)
    of_basket = np.bitwise_or.reduceat(when, table.indptr[:-1])
    active = np.count_nonzero(of_basket & _LAST), np.count_nonzero(of_basket & _BEFORE)
    used_in = Columns(weighted(baskets.places, when.take(baskets.places.data)))
    return Periods(baskets, days, used_in, (int(active[0]), int(active[1])))
