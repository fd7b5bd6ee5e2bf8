"""The paper's equation 3: how unlike the neighbourhoods of two co-occurring tags are."""

import math

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from upt_core.compiling import inner, kernel, prefetch
from upt_core.model import EDGE_SCHEMA, Floats, Ints
from upt_core.subtasks.incidence import row_of_entry
from upt_core.subtasks.tag_lists import cooccurrence, tag_lists
from upt_core.threads import on_cores, stretches

ROUNDING = 1e-12
"""Distances that are equal on paper may differ by this much."""

_LN2 = math.log(2)


def tag_edges(subjects: pa.Table) -> pa.Table:
    """Every pair of tags that share a subject, once and in text order, with its distance."""
    lists = tag_lists(subjects["tags"])
    graph = cooccurrence(lists.lists, lists.per_list())
    distance = _distances(graph, math.nan)
    once = ~np.isnan(distance)
    a, b, count = row_of_entry(graph)[once], graph.indices[once], graph.data[once]
    distance = distance[once]
    a, b = np.minimum(a, b), np.maximum(a, b)
    order = np.lexsort((b, a))
    columns = [lists.tags.take(a[order]), lists.tags.take(b[order]), count[order], distance[order]]
    return pa.table(columns, schema=EDGE_SCHEMA)


def edges_within(graph: csr_array, cut: float) -> csr_array:
    """The edges whose distance is at most `cut`, each at one of its two entries."""
    kept = np.flatnonzero(_distances(graph, cut + ROUNDING) <= cut + ROUNDING)
    indptr = np.searchsorted(kept, graph.indptr)
    return csr_array((np.ones(len(kept)), graph.indices[kept], indptr), graph.shape)


def components(edges: csr_array) -> Ints:
    """The number of each tag's connected component."""
    from scipy.sparse.csgraph import connected_components  # it brings all of linear algebra along

    return np.asarray(connected_components(edges, directed=False)[1])


def _distances(graph: csr_array, cut: float) -> Floats:
    """Each edge's distance at one of its two entries, and NaN at the other.

    Where a bound shows on which side of `cut` a distance lies, the bound stands in for it.
    """
    share = graph.data / np.repeat(graph.sum(axis=1), np.diff(graph.indptr))
    # Unsigned, so that Numba need not test for a negative index.
    rows = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32), share
    distance = np.empty(graph.nnz)

    def measure(tags: slice) -> None:
        _measure(*rows, tags.start, tags.stop, cut, np.zeros(graph.shape[0]), distance)

    on_cores(measure, stretches(graph.indptr))
    return distance


@kernel
def _measure(
    indptr: Ints,
    indices: Ints,
    share: Floats,
    start: int,
    stop: int,
    cut: float,
    mine: Floats,
    distance: Floats,
) -> None:
    """Measure the edges of these tags. `mine` is scratch, and stays all zeros.

    The tag with more neighbours is spread out in `mine`, and the other is walked: a hub is never
    walked for a rare tag.
    """
    for i in range(start, stop):
        degree = indptr[i + 1] - indptr[i]
        for entry in range(indptr[i], indptr[i + 1]):
            mine[indices[entry]] = share[entry]
        for entry in range(indptr[i], indptr[i + 1]):
            j, soon = indices[entry], indptr[indices[min(entry + 8, len(indices) - 1)]]
            prefetch(indices, soon)
            prefetch(share, soon)
            first, last = indptr[j], indptr[j + 1]
            if last - first > degree or (last - first == degree and j > i):
                distance[entry] = np.nan
            else:
                mine[i] = share[entry]  # pairs v_i[j] with v_j[i]
                distance[entry] = _distance(mine, indices[first:last], share[first:last], cut)
        mine[i] = 0
        for entry in range(indptr[i], indptr[i + 1]):
            mine[indices[entry]] = 0


@inner
def _distance(mine: Floats, neighbours: Ints, theirs: Floats, cut: float) -> float:
    """A neighbour of one tag alone adds half its share times ln 2, so only common ones are summed.

    The term of shares p and q lies between -2 ln 2 √(pq) and -4 ln 2 pq / (p + q). Those bounds
    settle most edges without a logarithm.
    """
    p_sum = q_sum = harmonic = 0.0
    for at in range(len(theirs)):
        p, q = mine[neighbours[at]], theirs[at]
        p_sum += p
        q_sum += q * (p > 0)
        harmonic += p * q / (p + q)
    least, most = _LN2 * (1 - math.sqrt(p_sum * q_sum)), _LN2 * (1 - 2 * harmonic)
    if least > cut:
        return least
    if most <= cut:
        return most
    total = 0.0
    for at in range(len(theirs)):
        p, q = mine[neighbours[at]], theirs[at]
        if p > 0:
            total += p * math.log(p / (p + q)) + q * math.log(q / (p + q))
    return max(_LN2 + total / 2, 0.0)
