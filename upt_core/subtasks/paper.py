"""The paper's subtasks: connected components of the tag graph, cut at η."""

import numpy as np

from upt_core.subtasks.distance import components, edges_within
from upt_core.subtasks.incidence import relabel, runs
from upt_core.subtasks.tag_lists import Clusters, TagLists, cooccurrence


def paper_clusters(tagged: TagLists, eta: float) -> Clusters:
    graph = cooccurrence(tagged.lists, tagged.per_list())
    near = edges_within(graph, eta)
    of_tag = components(near)

    order = np.lexsort((-tagged.frequency(), of_tag))
    labels = tagged.tags.take(order[runs(of_tag[order])[:-1]])

    of_list = relabel(tagged.lists, of_tag, len(labels))
    counts: dict[str, int | float] = {"edges": graph.nnz // 2, "edges_kept": near.nnz}
    return Clusters(labels, of_tag, of_list[tagged.list_of_subject], counts)
