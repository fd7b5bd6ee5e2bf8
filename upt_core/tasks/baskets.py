"""Baskets: the subtasks of one user, or of one burst of that user's activity."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from upt_core.compiling import kernel, prefetch
from upt_core.model import LONGEST_BURST, MOST_BURSTS, NO_TIME, PAUSE, Ints, Log, Subtasks
from upt_core.progress import step
from upt_core.rising_sets import add, drain, new_set
from upt_core.settings.selection import DAY
from upt_core.subtasks.incidence import (
    Columns,
    Incidence,
    from_lists,
    incidence,
    offsets,
    runs,
    weighted,
)

LONG_EVENTS, LONG_SPAN = 20, 14 * DAY
"""A history is long when it has this many timed events with a subtask, over this much time."""


class Entries(NamedTuple):
    """What is known of each subtask of each basket."""

    days: NDArray[np.uint64]
    """Bit d says that it was used d UTC days before the day on which the basket ends."""
    reach: Ints
    """How many users its most popular site or page in this basket has."""
    began: Ints
    """The first time at which it was used, or NO_TIME."""

    @staticmethod
    def blank(count: int) -> "Entries":
        return Entries(
            np.zeros(count, np.uint64), np.zeros(count, np.int32), np.zeros(count, np.int64)
        )


@dataclass(frozen=True)
class Baskets:
    """No basket is empty. They are in the text order of their users' names, then in time."""

    subtasks: Incidence
    """Baskets by rows of the subtask table, each basket in rising order."""
    user: Ints
    start: Ints
    """The first and the last time of the basket's events, or NO_TIME if none has one."""
    end: Ints
    entries: Entries
    """Beside `subtasks.indices`."""

    def __len__(self) -> int:
        return len(self.user)

    def take(self, rows: np.ndarray) -> "Baskets":
        """The baskets at these row numbers, or under this mask."""
        indptr = offsets(self.sizes[rows])
        members, entries = np.empty(indptr[-1], np.int32), Entries.blank(indptr[-1])
        starts = self.subtasks.indptr[:-1][rows].astype(np.int64)
        held = self.subtasks.indices.astype(np.int32, copy=False), *self.entries
        _move(self.sizes[rows].astype(np.int32), starts, held, indptr[:-1], (members, *entries))
        subtasks = incidence(indptr, members, self.subtasks.shape[1])
        return Baskets(subtasks, self.user[rows], self.start[rows], self.end[rows], entries)

    @cached_property
    def sizes(self) -> Ints:
        return np.asarray(np.diff(self.subtasks.indptr))

    @cached_property
    def places(self) -> csc_array:
        """By subtask, the place of each of its entries."""
        table = self.subtasks
        return weighted(table, np.arange(table.nnz, dtype=table.indptr.dtype)).tocsc()

    @cached_property
    def by_subtask(self) -> csc_array:
        return weighted(self.places, np.ones(self.places.nnz, bool))

    def places_of(self, subtask: int, rows: Ints | None = None) -> Ints:
        """The places of a subtask's entries: all, or those in these baskets, which hold it."""
        column = slice(*self.places.indptr[subtask : subtask + 2])
        every: Ints = self.places.data[column]
        return every if rows is None else every[np.searchsorted(self.places.indices[column], rows)]

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.by_subtask)

    def holding(self, itemset: Iterable[int]) -> Ints:
        """The rising row numbers of the baskets that hold all of these subtasks."""
        rarest, *others = sorted(itemset, key=lambda subtask: len(self._columns.rows(subtask)))
        rows = self._columns.rows(rarest)
        for other in others:
            rows = rows.compress(self._columns.at(other, rows))
        return rows

    def users_of(self, rows: Ints) -> int:
        """How many distinct users these baskets, in rising order, belong to."""
        users = self.user.take(rows)
        return int(np.count_nonzero(users[1:] != users[:-1])) + bool(len(users))

    def repeats(self, rows: Ints) -> float:
        """How many of these baskets the user of a typical one has: what they overstate."""
        each = np.diff(runs(self.user[rows]))
        return float(each @ each / len(rows)) if len(rows) else 1.0


def make_baskets(log: Log, subtasks: Subtasks, *, bursts: bool) -> Baskets:
    """One basket a user or, with `bursts`, several for a user whose history is long and timed."""
    n = len(subtasks.table)
    of_subject = from_lists(subtasks.subtasks_of_subject, n)
    lengths = np.append(np.diff(of_subject.indptr), 0)  # the extra place is for -1
    of_page = np.where(lengths[subtasks.subject_of_page], subtasks.subject_of_page, -1)
    tables = of_page, subtasks.subject_users, of_subject.indptr, of_subject.indices
    of_page, users, starts, steps = (table.astype(np.int32) for table in tables)

    def of_events(user: Ints, page: Ints, time: Ints) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        subject = of_page.take(page)
        kept = np.flatnonzero(subject >= 0)
        user, subject = user.take(kept), subject.take(kept)
        time = time.take(kept).astype(np.int64, copy=False)
        first, last, start = _stretches(runs(user), time, bursts)
        room = int(lengths.take(subject).sum())
        sizes, *held = _fill(first, last, subject, time, users, starts, steps, n, room)
        return (sizes, user[first], start, time[last]), tuple(held)

    parts = [of_events(*np.zeros((3, 0), np.int32))]
    with step("Filling baskets") as advance:
        for events in log.scan():
            parts.append(of_events(*events))
            advance(len(events.page))
    sizes, user, start, end = map(np.concatenate, zip(*(each for each, _ in parts), strict=True))

    order = np.argsort(log.user_ranks()[user].astype(np.int64) << 32 | np.arange(len(user)))
    indptr, goes_to = offsets(sizes[order]), np.empty(len(order), np.int64)
    goes_to[order] = indptr[:-1]
    members, entries = np.empty(indptr[-1], np.int32), Entries.blank(indptr[-1])
    while parts:
        (sizes, *_), held = parts.pop()
        goes_to, its_own = np.split(goes_to, [len(goes_to) - len(sizes)])
        _move(sizes, offsets(sizes)[:-1], held, its_own, (members, *entries))
    return Baskets(incidence(indptr, members, n), user[order], start[order], end[order], entries)


@kernel
def _move(sizes: Ints, starts: Ints, old: tuple[Any, ...], to: Ints, new: tuple[Any, ...]) -> None:
    """Copy baskets' subtasks and entries from their old starts to their new ones."""
    for basket in range(len(sizes)):
        for step_ in range(sizes[basket]):
            a, b = starts[basket] + step_, to[basket] + step_
            new[0][b], new[1][b], new[2][b], new[3][b] = old[0][a], old[1][a], old[2][a], old[3][a]


@kernel
def _stretches(users: Ints, time: Ints, bursts: bool) -> tuple[Ints, Ints, Ints]:
    """The first event, the last event and the first known time of each basket.

    A long history is cut at each pause, and wherever a burst has lasted a week. Its events without
    a time form one basket.
    """
    first, last, start = np.empty((3, len(time)), np.int64)
    n = 0
    for user in range(len(users) - 1):
        low, high = users[user], users[user + 1]
        timed = low
        while timed < high - 1 and time[timed] == NO_TIME:
            timed += 1
        earliest = n
        first[n], start[n] = low, time[timed]
        if bursts and high - timed >= LONG_EVENTS and time[high - 1] > time[timed] + LONG_SPAN:
            start[n] = time[low]
            for event in range(low + 1, high):
                if time[event] > min(time[event - 1] + PAUSE, start[n] + LONGEST_BURST):
                    last[n] = event - 1
                    n += 1
                    first[n], start[n] = event, time[event]
        last[n] = high - 1
        n += 1
        extra = n - earliest - MOST_BURSTS
        if extra > 0:
            n -= extra
            for kept in range(earliest, n):
                first[kept], last[kept] = first[kept + extra], last[kept + extra]
                start[kept] = start[kept + extra]
    return first[:n].copy(), last[:n].copy(), start[:n].copy()


@kernel
def _fill(
    first: Ints,
    last: Ints,
    subject: Ints,
    time: Ints,
    users: Ints,
    indptr: Ints,
    indices: Ints,
    n_subtasks: int,
    room: int,
) -> tuple[Ints, Ints, NDArray[np.uint64], Ints, Ints]:
    """The size of each basket, and its rising subtasks with their entries, basket after basket."""
    sizes = np.zeros(len(first), np.int32)
    members, days = np.empty(room, np.int32), np.empty(room, np.uint64)
    reach, began = np.empty(room, np.int32), np.empty(room, np.int64)
    seen_on, widest = np.zeros(n_subtasks, np.uint64), np.zeros(n_subtasks, np.int32)
    since = np.full(n_subtasks, NO_TIME)
    held = new_set(n_subtasks)
    n = 0
    for basket in range(len(first)):
        today = time[last[basket]] // DAY
        for event in range(last[basket], first[basket] - 1, -1):
            prefetch(indptr, subject[min(event + 32, len(subject) - 1)])
            prefetch(users, subject[min(event + 32, len(subject) - 1)])
            prefetch(indices, indptr[subject[min(event + 16, len(subject) - 1)]])
            timed, age = time[event] != NO_TIME, today - time[event] // DAY
            day = np.uint64(timed and age < 64) << np.uint64(age & 63)
            for entry in range(indptr[subject[event]], indptr[subject[event] + 1]):
                subtask = np.uint32(indices[entry])
                add(held, subtask)
                seen_on[subtask] |= day
                widest[subtask] = max(widest[subtask], users[subject[event]])
                since[subtask] = time[event] if timed else since[subtask]
        opened, n = n, drain(held, members, n)
        for at in range(opened, n):
            subtask = np.uint32(members[at])
            days[at], reach[at], began[at] = seen_on[subtask], widest[subtask], since[subtask]
            seen_on[subtask], widest[subtask], since[subtask] = 0, 0, NO_TIME
        sizes[basket] = n - opened
    return sizes, members[:n], days[:n], reach[:n], began[:n]
