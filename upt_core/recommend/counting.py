"""Counts of people, which add up over chunks of users. This is all that reads a whole log."""

import numpy as np

from upt_core.compiling import kernel, prefetch
from upt_core.model import Events, Ints
from upt_core.recommend.model import Steps
from upt_core.recommend.uses import Uses
from upt_core.subtasks.incidence import runs


class Counts:
    def __init__(self, steps: Steps, uses: Uses) -> None:
        self.together = np.zeros((steps.subtasks,) * 2, np.int32)
        self.uses = np.zeros(len(uses), np.int32)
        self.users = 0
        self._steps, self._states = steps, np.zeros(steps.first_state[-1], np.int32)
        subtasks, bits = uses.subtasks, steps.bits
        tables = [uses.of_subject, subtasks.indptr, subtasks.indices]
        tables += [bits.indptr, bits.indices, bits.data, steps.first_state]
        self._tables = [table.astype(np.int32) for table in tables]

    def add(self, events: Events) -> "Counts":
        """The events' pages are subjects, or -1."""
        subject, counts = events.page.astype(np.int32), [self.together, self.uses, self._states]
        self.users += _count(runs(events.user), subject, *self._tables, *counts)
        return self

    @property
    def people(self) -> Ints:
        return self._steps.reached(self._states, self.users)


@kernel
def _count(
    starts: Ints,
    subject: Ints,
    use_of_subject: Ints,
    subtasks_indptr: Ints,
    subtasks: Ints,
    tasks_indptr: Ints,
    tasks: Ints,
    bits: Ints,
    first_state: Ints,
    together: Ints,
    uses: Ints,
    states: Ints,
) -> int:
    """Add each user once to their pairs, uses and states. Returns how many have a subtask."""
    last_of_use, last_of_subtask = np.full(len(uses), -1, np.int32), np.full(len(together), -1)
    held, done = np.empty(len(together), np.int32), np.zeros(len(first_state), np.int32)
    users, end = 0, len(subject) - 1
    for user in range(len(starts) - 1):
        size = 0
        for event in range(starts[user], starts[user + 1]):
            prefetch(use_of_subject, subject[min(event + 32, end)])
            prefetch(subtasks_indptr, subject[min(event + 32, end)])
            soon, each = subject[min(event + 16, end)], subject[event]
            if soon >= 0:
                prefetch(subtasks, subtasks_indptr[soon])
                prefetch(last_of_use, use_of_subject[soon])
                prefetch(uses, use_of_subject[soon])
            if each < 0:
                continue
            use = use_of_subject[each]
            if use >= 0 and last_of_use[use] != user:
                last_of_use[use] = user
                uses[use] += 1
            for entry in range(subtasks_indptr[each], subtasks_indptr[each + 1]):
                if last_of_subtask[subtasks[entry]] != user:
                    last_of_subtask[subtasks[entry]], held[size] = user, subtasks[entry]
                    size += 1
        users += size > 0
        for a in range(size):
            for b in range(size):
                together[held[a], held[b]] += 1
            for entry in range(tasks_indptr[held[a]], tasks_indptr[held[a] + 1]):
                done[tasks[entry]] |= bits[entry]
        for a in range(size):
            for entry in range(tasks_indptr[held[a]], tasks_indptr[held[a] + 1]):
                task = tasks[entry]
                if done[task]:
                    states[first_state[task] + done[task]] += 1
                    done[task] = 0
    return users
