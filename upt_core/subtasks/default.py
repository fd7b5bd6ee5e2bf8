"""UPT's own subtasks: clusters that do not chain, and one vote a page."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array

from upt_core.model import Ints
from upt_core.subtasks.distance import components, edges_within
from upt_core.subtasks.entries import CURATED_SOURCES, entry_names
from upt_core.subtasks.incidence import (
    Incidence,
    at_most_one,
    best_of_rows,
    place_in_row,
    relabel,
    row_of_entry,
    runs,
)
from upt_core.subtasks.linkage import link
from upt_core.subtasks.pieces import join_pieces
from upt_core.subtasks.spelling import is_filing, stems
from upt_core.subtasks.tag_lists import Clusters, TagLists, cooccurrence, in_text_order
from upt_core.subtasks.votes import absorb, count_votes, is_mixture, reunite
from upt_core.threads import on_cores, stretches

BROWSING = 10
"""A log with this many tagged sites or pages a user is one of browsing, not of printing."""


def default_clusters(
    tagged: TagLists,
    subjects: pa.Table,
    usage: Callable[[], tuple[Ints, int]],
    eta: float | None = None,
) -> Clusters:
    """`usage` counts the users of each subject, and of the log. No cluster spans a cut at `eta`."""
    n = len(tagged.tags)
    speaks = subjects["role"].is_null().to_numpy()
    curated = speaks & pc.is_in(subjects["source"], pa.array(CURATED_SOURCES)).to_numpy()
    free = speaks & ~curated
    entry = entry_names(tagged.lists[tagged.per_list(curated) > 0])
    word = _words(tagged, entry)
    is_entry = entry == np.arange(n)

    sites = tagged.per_list(free)
    lists = relabel(tagged.lists, word, n)
    graph = cooccurrence(lists, sites)
    cluster = absorb(lists, sites, link(lists, sites, graph, is_entry), is_entry)
    joined = join_pieces(lists, sites, cluster, is_entry)
    cluster = _joined(lists, sites, cluster, joined, is_entry)
    votes = count_votes(lists, sites, cluster)
    guessed = curated & pc.equal(subjects["source"], "words").to_numpy()
    guessed &= subjects["site"].is_valid().to_numpy()
    use, n_users = usage()
    portal = _portals(tagged, votes, free, use, n_users) | _misnamed(guessed, use, n_users)
    has_entry = np.bincount(cluster, is_entry, n) > 0
    joined = reunite(votes, tagged.per_list(free & ~portal), has_entry)
    cluster = _joined(lists, sites, cluster, joined, is_entry)
    if eta is not None:
        cluster = _within(components(edges_within(graph, eta)), cluster)
    winner = best_of_rows(count_votes(lists, sites, cluster))[0]

    first = tagged.lists.indices[tagged.lists.indptr[:-1]]
    main = np.where(curated, cluster[first][tagged.list_of_subject], winner[tagged.list_of_subject])
    main[portal | ~speaks] = -1

    of_tag = np.where(word >= 0, cluster[word], -1)
    spoken = tagged.per_list(speaks) @ tagged.lists > 0
    kept = np.unique(of_tag[spoken & (of_tag >= 0)])
    number = np.full(n + 1, -1)  # the extra place keeps -1 as it is
    number[kept] = np.arange(len(kept))
    names = _names(lists, sites, number[cluster], number[winner], is_entry)
    counts: dict[str, int | float] = {
        "edges": graph.nnz // 2,
        "edges_kept": int(np.sum(cluster[row_of_entry(graph)] == cluster[graph.indices])) // 2,
        "filing_tags": int(np.sum(word < 0)),
        "variant_tags": int(np.sum((word >= 0) & (word != np.arange(n)) & (entry < 0))),
        "portals_by_role": int(np.sum(~speaks)),
        "portals_by_use": int(portal.sum()),
    }
    of_subject = at_most_one(number[main], len(kept))
    return Clusters(tagged.tags.take(names), number[of_tag], of_subject, counts)


def _words(tagged: TagLists, entry: Ints) -> Ints:
    """The tag that stands for each tag: its entry's name, its commonest spelling, or -1."""
    parts = (tagged.tags[part] for part in stretches(range(len(tagged.tags) + 1)))
    key, keys = in_text_order(pa.concat_arrays(on_cores(stems, parts)))
    order = np.lexsort((-tagged.frequency(), entry < 0, key))
    spelling = order[runs(key[order])[:-1]][key]
    filing = is_filing(keys).to_numpy(zero_copy_only=False)[key]
    return np.select(
        [entry >= 0, entry[spelling] >= 0, filing], [entry, entry[spelling], -1], spelling
    )


def _joined(
    lists: Incidence, sites: Ints, cluster: Ints, target: Ints, is_entry: NDArray[np.bool_]
) -> Ints:
    """Move each cluster to its target. That changes who wins, so rare tags are placed again."""
    if (target[cluster] == cluster).all():
        return cluster
    return absorb(lists, sites, target[cluster], is_entry)


def _within(part: Ints, cluster: Ints) -> Ints:
    """Split the clusters along these parts. Each piece takes the number of its first tag."""
    both = cluster.astype(np.int64) * len(part) + part
    _, first, piece = np.unique(both, return_index=True, return_inverse=True)
    return first[piece]


def _portals(
    tagged: TagLists, votes: csr_array, free: NDArray[np.bool_], use: Ints, n_users: int
) -> NDArray[np.bool_]:
    """A portal is a popular site with a mixture of tags, or one on most busy users' rounds."""
    if not free.any():
        return free
    typical = np.median(use[free])
    popular = use >= max(2 * typical, n_users / 500, 10)
    mixture = is_mixture(votes, tagged.per_list(free & ~popular))
    mixture &= np.diff(tagged.lists.indptr) >= 5
    everywhere = (use >= max(20 * typical, n_users / 3)) & (use.sum() >= BROWSING * n_users)
    return np.asarray(free & (popular & mixture[tagged.list_of_subject] | everywhere))


def _misnamed(guessed: NDArray[np.bool_], use: Ints, n_users: int) -> NDArray[np.bool_]:
    """Which of the sites that were tagged by their host's name alone are too popular for that.

    In browsing, a much-used host that no list knows is a brand or a tracker, whose name misleads.
    """
    if not guessed.any() or use.sum() < BROWSING * n_users:
        return np.zeros_like(guessed)
    return np.asarray(guessed & (use >= max(10 * np.median(use[guessed]), n_users / 100, 15)))


def _names(
    lists: Incidence, sites: Ints, cluster: Ints, winner: Ints, is_entry: NDArray[np.bool_]
) -> Ints:
    """Each cluster's most telling tag: a common one that leads the lists the cluster wins."""
    row = row_of_entry(lists)
    at_home = sites[row] * (cluster[lists.indices] == winner[row])
    leads = np.bincount(lists.indices, at_home / (2 + place_in_row(lists)), len(cluster))
    frequency = sites @ lists
    order = np.lexsort((-frequency, -leads * np.sqrt(frequency), ~is_entry, cluster))
    order = order[cluster[order] >= 0]
    return order[runs(cluster[order])[:-1]]
