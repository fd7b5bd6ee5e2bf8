"""The pair rule: two subtasks may share a task only if they meet clearly more often than chance."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from upt_core.compiling import kernel, prefetch
from upt_core.model import Floats, Ints
from upt_core.settings import MIN_USERS
from upt_core.subtasks.incidence import column_counts
from upt_core.tasks.baskets import Baskets
from upt_core.tasks.chance import Chance, effect, p_value
from upt_core.threads import on_cores, stretches

Itemset = tuple[int, ...]
"""Rows of the subtask table, rising."""

FALSE_DISCOVERIES = 0.05
TASTE = 1.15
"""Pairs are tested against this much over chance, which a mild difference in taste explains."""
LEAST_LIFT, LEAST_EFFECT = 1.25, 1.5
NEAR_LUCK, NEAR_LIFT = 0.05, 1.1
"""The lower bar for two subtasks that each make a firm pair with a third."""


@dataclass(frozen=True)
class Pairs:
    allowed: csr_array
    """Symmetric."""
    nats: dict[Itemset, float]
    """The evidence for each allowed pair: a log likelihood ratio against chance."""
    firm: set[Itemset]
    """The allowed pairs that stand by themselves. The others only fill out a larger set."""
    frequent: int
    possible: int
    """The pairs of subtasks that are each frequent."""

    def evidence(self, items: Itemset) -> float:
        return sum(self.nats[pair] for pair in combinations(items, 2))


def allowed_pairs(baskets: Baskets, chance: Chance, min_count: int) -> Pairs:
    rows, columns = baskets.subtasks, baskets.by_subtask
    user, least = baskets.user.astype(np.int32, copy=False), min(min_count, len(baskets) + 1)
    tables = rows.indptr, rows.indices, columns.indptr, columns.indices, user
    found = on_cores(
        lambda some: _frequent_pairs(*tables, some.start, some.stop, least),
        stretches(columns.indptr),
    )
    a, b, count, squares = np.concatenate(found).reshape(-1, 4).T
    expected, variance = chance.pair_moments(a, b)
    repeats = squares / count
    luck = p_value(count, repeats, expected + (TASTE - 1) * variance, TASTE * variance)
    strength = effect(count, expected, variance)
    strong = (strength >= LEAST_EFFECT) & (count >= LEAST_LIFT * expected)

    def graph(kept: NDArray[np.bool_]) -> csr_array:
        upper = csr_array((kept[kept], (a[kept], b[kept])), (rows.shape[1],) * 2)
        return upper + upper.T

    def listed(kept: NDArray[np.bool_]) -> list[Itemset]:
        return list(zip(a[kept].tolist(), b[kept].tolist(), strict=True))

    eligible = int(np.sum(column_counts(rows) >= least))
    possible = eligible * (eligible - 1) // 2
    firm = kept = strong & _discoveries(luck, possible)
    if firm.any():
        # Pairs with a partner in common are few and often real, so they are a family of their own.
        partners = graph(firm)
        near = (partners @ partners)[a, b]
        firm[near] |= strong[near] & _discoveries(luck[near], int(near.sum()))
        # A step of several tasks is so common that it shows little lift with any one partner.
        likely = p_value(count, repeats, expected, variance) <= NEAR_LUCK
        kept = firm | near & likely & (count >= NEAR_LIFT * expected)

    strength = strength[kept]
    nats = variance[kept] / repeats[kept] * (strength * np.log(strength) - strength + 1)
    evidence = dict(zip(listed(kept), nats.tolist(), strict=True))
    return Pairs(graph(kept), evidence, set(listed(firm)), len(count), possible)


def _discoveries(luck: Floats, tests: int) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's rule. Tests that are missing from `luck` count as failed."""
    ranked = np.sort(luck)
    passed = ranked * tests <= FALSE_DISCOVERIES * np.arange(1, len(luck) + 1)
    return np.asarray(luck <= ranked[passed].max(initial=-1))


@kernel
def _frequent_pairs(
    indptr: Ints,
    indices: Ints,
    holders_indptr: Ints,
    holders: Ints,
    user: Ints,
    start: int,
    stop: int,
    min_count: int,
) -> Ints:
    """Four numbers a pair: both subtasks, its baskets, and its sum of squared baskets per user.

    The later subtask of each lies from `start` to `stop`.
    """
    n, last = len(holders_indptr) - 1, len(holders) - 1
    count, squares, users = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    last_user, streak, met = np.full(n, -1), np.zeros(n, np.int64), np.empty(n + 1, np.int64)
    found = []
    for a in range(start, stop):
        n_met = 0
        for at in range(holders_indptr[a], holders_indptr[a + 1]):
            prefetch(indptr, holders[min(at + 16, last)])
            prefetch(user, holders[min(at + 16, last)])
            prefetch(indices, indptr[holders[min(at + 8, last)]])
            basket = holders[at]
            for entry in range(indptr[basket], indptr[basket + 1]):
                b = np.uint32(indices[entry])
                if b >= a:
                    break
                met[n_met] = b
                n_met += count[b] == 0
                again = last_user[b] == user[basket]
                last_user[b] = user[basket]
                streak[b] *= again
                users[b] += not again
                count[b] += 1
                squares[b] += 2 * streak[b] + 1
                streak[b] += 1
        for b in met[:n_met]:
            if count[b] >= min_count and users[b] >= MIN_USERS:
                found.extend([b, a, count[b], squares[b]])
            count[b], squares[b], users[b], last_user[b] = 0, 0, 0, -1
    return np.array(found)
