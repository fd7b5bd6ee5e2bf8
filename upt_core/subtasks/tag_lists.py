"""Subjects' tags as numbers. Subjects with the same tags in the same order share one list."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from upt_core.compiling import kernel, prefetch
from upt_core.model import Ints
from upt_core.rising_sets import add, drain, new_set
from upt_core.subtasks.incidence import Incidence, incidence, offsets, weighted
from upt_core.threads import on_cores, stretches


@dataclass(frozen=True)
class TagLists:
    """Tags are in text order. `tag_lists` sorts lists too, so the subjects' order moves no sum."""

    tags: pa.Array
    lists: Incidence
    """Lists by tags, each row best first."""
    list_of_subject: Ints

    def per_list(self, of_subject: np.ndarray | None = None) -> Ints:
        """Sum a whole number over the subjects of each list. By default, count them."""
        return np.bincount(self.list_of_subject, of_subject, self.lists.shape[0]).astype(np.int64)

    def frequency(self) -> Ints:
        """How many subjects carry each tag."""
        frequency: Ints = self.per_list() @ self.lists
        return frequency


@dataclass(frozen=True)
class Clusters:
    """What a method makes of tag lists."""

    labels: pa.Array
    of_tag: Ints
    """-1 for a tag in no cluster."""
    of_subject: Incidence
    """What each subject adds to a basket, main one first."""
    counts: dict[str, int | float]


def tag_lists(tags_of_subject: pa.ChunkedArray) -> TagLists:
    each = own_lists(tags_of_subject)
    # With the high byte first, numbers sort as their tags do.
    buffers = 4 * each.lists.indptr.astype(np.int64), each.lists.indices.astype(">u4")
    spelt = pa.Array.from_buffers(
        pa.large_binary(), len(tags_of_subject), [None, *map(pa.py_buffer, buffers)]
    )
    list_of_subject, distinct = in_text_order(spelt)
    example = np.zeros(len(distinct), np.int64)
    example[list_of_subject] = each.list_of_subject
    return TagLists(each.tags, each.lists[example], list_of_subject)


def own_lists(tags_of_subject: pa.ChunkedArray) -> TagLists:
    """A list for each subject, in their order. That is quicker, and enough for whole numbers."""
    lists = tags_of_subject.combine_chunks()
    numbers, tags = in_text_order(lists.flatten())
    numbered = incidence(offsets(lists.value_lengths().to_numpy()), numbers, len(tags))
    return TagLists(tags, numbered, np.arange(len(lists)))


def in_text_order(texts: pa.Array) -> tuple[Ints, pa.Array]:
    """Each text's place among the distinct texts, and those texts, sorted."""
    encoded = texts.dictionary_encode()
    numbers, names = encoded.indices.to_numpy(), encoded.dictionary
    order = np.flatnonzero(np.bincount(numbers))
    if not pc.all(pc.less(names[:-1], names[1:]), min_count=0).as_py():
        order = order[pc.array_sort_indices(names.take(order)).to_numpy()]
    place = np.empty(len(names), np.int32)
    place[order] = np.arange(len(order))
    return place.take(numbers), names.take(order)


def cooccurrence(lists: csr_array, sites: Ints) -> csr_array:
    """On how many sites two different tags meet, given each list's sites. Rows are sorted.

    If the entries of `lists` have whole values, a meeting counts as their product.
    """
    by_tag, n = lists.T.tocsr(), lists.shape[1]
    of_tags, of_lists = (
        (each.indptr.astype(np.int64), each.indices.astype(np.uint32), each.data.astype(np.int64))
        for each in (by_tag, lists)
    )
    meetings = offsets(np.diff(lists.indptr).take(by_tag.indices)).take(by_tag.indptr)
    # Most of this room is never touched, and so takes no memory.
    room = offsets(np.diff(meetings).clip(max=n))
    degrees, weights = np.empty(n, np.int64), sites.astype(np.int64)

    def rows(tags: slice) -> tuple[Ints, Ints]:
        size = room[tags.stop] - room[tags.start]
        return _meetings(of_tags, of_lists, weights, tags.start, tags.stop, size, degrees)

    neighbours, counts = map(np.concatenate, zip(*on_cores(rows, stretches(meetings)), strict=True))
    return weighted(incidence(offsets(degrees), neighbours, n), counts)


@kernel
def _meetings(
    by_tag: tuple[Ints, Ints, Ints],
    lists: tuple[Ints, Ints, Ints],
    sites: Ints,
    start: int,
    stop: int,
    room: int,
    degrees: Ints,
) -> tuple[Ints, Ints]:
    """The rising neighbours of these tags, tag after tag, and how often they meet."""
    (of_tag, carriers, own), (of_list, tags, theirs) = by_tag, lists
    neighbours, counts = np.empty(room, np.int32), np.empty(room, np.int64)
    met, total = new_set(len(degrees)), np.zeros(len(degrees), np.int64)
    n, last = 0, len(carriers) - 1
    for tag in range(start, stop):
        for at in range(of_tag[tag], of_tag[tag + 1]):
            prefetch(of_list, carriers[min(at + 8, last)])
            prefetch(sites, carriers[min(at + 8, last)])
            prefetch(tags, of_list[carriers[min(at + 4, last)]])
            prefetch(theirs, of_list[carriers[min(at + 4, last)]])
            row = carriers[at]
            for entry in range(of_list[row], of_list[row + 1]):
                total[tags[entry]] += own[at] * sites[row] * theirs[entry]
                add(met, tags[entry])
        total[tag], opened = 0, n
        for at in range(n, drain(met, neighbours, n)):
            other = neighbours[at]
            neighbours[n], counts[n], total[other] = other, total[other], 0
            n += counts[n] != 0
        degrees[tag] = n - opened
    return neighbours[:n], counts[:n]
