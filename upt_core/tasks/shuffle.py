"""Baskets with every association between subtasks destroyed, and nothing else changed."""

from dataclasses import replace

import numpy as np

from upt_core.compiling import kernel
from upt_core.model import Ints
from upt_core.subtasks.incidence import incidence
from upt_core.tasks.baskets import Baskets, Entries

ROUNDS = 30


def shuffled(baskets: Baskets, seed: int = 0) -> Baskets:
    """Each basket keeps its size, user and times, and each subtask its number of baskets."""
    rng = np.random.default_rng(seed)
    indptr = baskets.subtasks.indptr.astype(np.int64)
    indices, n_items = baskets.subtasks.indices.astype(np.int32), baskets.subtasks.shape[1]
    for _ in range(ROUNDS):
        _trade(indptr, indices, n_items, rng.permutation(len(baskets)), rng.random(len(indices)))
    table = incidence(indptr, indices, n_items)
    table.sort_indices()
    return replace(baskets, subtasks=table, entries=Entries.blank(table.nnz))


@kernel
def _trade(indptr: Ints, indices: Ints, n_items: int, order: Ints, luck: np.ndarray) -> None:
    """One round of curveball trades: two baskets deal out afresh whatever they do not share."""
    holders = np.zeros(n_items, np.int8)
    places = np.empty(n_items, np.int64)
    for pair in range(0, len(order) - 1, 2):
        both = order[pair], order[pair + 1]
        for row in both:
            for entry in range(indptr[row], indptr[row + 1]):
                holders[indices[entry]] += 1
        n = 0
        for row in both:
            for entry in range(indptr[row], indptr[row + 1]):
                if holders[indices[entry]] == 1:
                    places[n] = entry
                    n += 1
                holders[indices[entry]] = 0
        for last in range(n - 1, 0, -1):
            a = places[last]
            b = places[int(luck[a] * (last + 1))]
            indices[a], indices[b] = indices[b], indices[a]
