"""When a task happens: its people over time, the usual order of its steps, and its direction.

Every figure here stands for at least MIN_USERS people, so it can be stored and shown as it is.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from upt_core.model import NO_TIME, Ints, Tasks
from upt_core.settings import MIN_USERS
from upt_core.settings.selection import DAY
from upt_core.tasks.baskets import Baskets

_MOST_PERIODS = 60
_CLEAR_CHANGE = 3.0
"""Standard errors. Among some hundred tasks, two would often be passed by chance."""


@dataclass(frozen=True)
class Handover:
    """From one step to the next."""

    share: float
    """Of the people who did both, those who began them in this order. A tie counts half."""
    seconds: float
    """The median time from the start of one to the start of the other, in either order."""


@dataclass(frozen=True)
class Timeline:
    first_day: int
    """Days since 1970."""
    period_days: int
    users: list[int | None]
    """For each period; None stands for fewer than MIN_USERS, perhaps nobody."""
    order: list[int]
    """The steps' subtask ids, earliest first."""
    handovers: list[Handover]
    direction: str | None
    """"rising" or "falling", if the last two periods of the trend differ by more than noise."""


def find_timelines(baskets: Baskets, ids: Ints, found: Tasks, most: int) -> list[Timeline | None]:
    """For each of the top tasks, given the subtasks' ids. None if too few users have times."""
    tasks, trends = (found.table[name][:most].to_pylist() for name in ("subtasks", "trend"))
    is_step, began = np.zeros(len(ids), bool), baskets.entries.began
    is_step[[step for task in tasks for step in task]] = True
    timed = began[is_step.take(baskets.subtasks.indices) & (began != NO_TIME)]
    if not len(timed):
        return [None] * len(tasks)
    # A few events from a wrong clock must not stretch the axis.
    ends = np.quantile(timed, [0.001, 0.999], method="nearest", overwrite_input=True)
    first, last = (ends // DAY).tolist()
    trend_start = last + 1 - 2 * found.counts["trend_days"]

    def timeline(task: list[int], trend: float | None) -> Timeline | None:
        rows = baskets.holding(task)
        times = np.stack([began.take(baskets.places_of(step, rows)) for step in task], axis=1)
        whole = (times != NO_TIME).all(axis=1)
        times, user = times[whole], baskets.user[rows[whole]]
        latest = np.diff(user, append=-1) != 0  # one basket each, so that shares count people
        if latest.sum() < MIN_USERS:
            return None
        days = np.sort(times, axis=1)[:, (len(task) - 1) // 2] // DAY
        order, handovers = _usual_order(times[latest])
        return Timeline(
            *_over_time(days, user, first, last),
            ids[task][order].tolist(),
            handovers,
            _direction(trend, len(np.unique(user[days >= trend_start]))),
        )

    return list(map(timeline, tasks, trends))


def _over_time(days: Ints, user: Ints, first: int, last: int) -> tuple[int, int, list[int | None]]:
    """By the shortest period that holds enough people. Periods are whole, and end with the log."""
    span = last - first + 1
    lengths = [1, *(length for length in (7, 28) if span >= 4 * length)]
    most = min(_MOST_PERIODS, len(days) // (2 * MIN_USERS))
    length = next((each for each in lengths if span // each <= most), lengths[-1])
    count = min(span // length, _MOST_PERIODS)
    start = last + 1 - count * length
    inside = (days >= start) & (days <= last)
    visits = np.unique(user[inside].astype(np.int64) * count + (days[inside] - start) // length)
    users = np.bincount(visits % count, minlength=count).tolist()
    return start, length, [people if people >= MIN_USERS else None for people in users]


def _usual_order(times: Ints) -> tuple[Ints, list[Handover]]:
    """Steps in the order of how often each comes before the others."""
    steps = range(times.shape[1])
    ahead = np.array([(np.sign(times - times[:, [s]]).mean(axis=0) + 1) / 2 for s in steps])
    order = np.argsort(-ahead.sum(axis=1), kind="stable")
    return order, [
        Handover(float(ahead[a, b]), float(np.median(abs(times[:, b] - times[:, a]))) / 1e6)
        for a, b in pairwise(order)
    ]


def _direction(trend: float | None, users: int) -> str | None:
    """A score test of whether the users of the trend's two periods fall evenly between them."""
    if trend is None or abs(trend - 1) / (trend + 1) * math.sqrt(users) < _CLEAR_CHANGE:
        return None
    return "rising" if trend > 1 else "falling"
