"""From a log and its tags to a set of subtasks, by either method."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.files.columns import Mask, as_mask
from upt_core.model import SUBTASK_SCHEMA, Ints, Log, Subtasks, Tagging
from upt_core.progress import step
from upt_core.settings.mining import PAPER_ETA, SubtaskSettings
from upt_core.subtasks.default import default_clusters
from upt_core.subtasks.incidence import Incidence, from_lists, incidence, offsets, to_lists
from upt_core.subtasks.paper import paper_clusters
from upt_core.subtasks.tag_lists import Clusters, TagLists, own_lists, tag_lists
from upt_core.subtasks.usage import Usage, distinct_users, measure_usage
from upt_core.threads import aside

SENSITIVE_SHARE = 0.25
"""A subtask is sensitive when this much of its use is on sensitive subjects."""


def find_subtasks(log: Log, tagging: Tagging, settings: SubtaskSettings) -> Subtasks:
    """Cluster the tags of the subjects that the log touches. Other subjects map to nothing."""
    with aside(lambda: measure_usage(log, tagging)) as usage:
        return _subtasks(log, tagging, settings, usage)


def _subtasks(
    log: Log, tagging: Tagging, settings: SubtaskSettings, usage: Callable[[], Usage]
) -> Subtasks:
    """`usage` is asked for as late as can be, since the events may still be on their way."""
    touched = _with_pages(tagging) if log.whole else usage().subject_users > 0
    subjects = tagging.subjects.drop_columns("name")
    subjects = subjects if touched.all() else subjects.filter(touched)

    def use() -> tuple[Ints, int]:
        return usage().subject_users[touched], int(usage().counts["users"])

    with step("Clustering tags"):
        if settings.method == "paper":
            tagged = own_lists(subjects["tags"])
            clusters = paper_clusters(tagged, PAPER_ETA if settings.eta is None else settings.eta)
        else:
            tagged = tag_lists(subjects["tags"])
            clusters = default_clusters(tagged, subjects, use, settings.eta)

    n, subject_users = len(clusters.labels), usage().subject_users
    lengths = np.zeros(len(touched), np.int64)
    lengths[touched] = np.diff(clusters.of_subject.indptr)
    indptr, members = offsets(lengths), clusters.of_subject.indices
    held = incidence(indptr, members, n)
    columns = [
        clusters.labels,
        _tags_by_use(tagged, clusters),
        distinct_users(log, tagging.subject_of_page, held),
        _sensitive(held, subject_users, as_mask(tagging.subjects["sensitive"])),
    ]
    table = pa.table(columns, schema=SUBTASK_SCHEMA)
    order = pc.sort_indices(table, [("users", "descending"), ("label", "ascending")]).to_numpy()
    return Subtasks(
        table=table.take(order),
        subject_of_page=tagging.subject_of_page,
        subtasks_of_subject=to_lists(incidence(indptr, np.argsort(order)[members], n)),
        subject_users=subject_users,
        counts={**usage().counts, "tags": len(tagged.tags), **clusters.counts},
    )


def with_verdict(found: Subtasks, marked: Mask) -> Subtasks:
    """The same subtasks, if these are the subjects that are sensitive."""
    held = from_lists(found.subtasks_of_subject, len(found.table))
    flags = pa.array(_sensitive(held, found.subject_users, marked))
    return replace(
        found, table=found.table.drop_columns("sensitive").append_column("sensitive", flags)
    )


def _with_pages(tagging: Tagging) -> np.ndarray:
    """A site has no page if all of its pages have tags of their own."""
    has_page = np.zeros(len(tagging.subjects) + 1, bool)  # the extra place is for -1
    has_page[tagging.subject_of_page] = True
    return has_page[:-1]


def _tags_by_use(tagged: TagLists, clusters: Clusters) -> pa.ListArray:
    order = np.lexsort((-tagged.frequency(), clusters.of_tag))
    order = order[clusters.of_tag[order] >= 0]
    sizes = np.bincount(clusters.of_tag[order], minlength=len(clusters.labels))
    return pa.ListArray.from_arrays(offsets(sizes).astype(np.int32), tagged.tags.take(order))


def _sensitive(held: Incidence, use: Ints, marked: Mask) -> Mask:
    delicate, whole = (weight @ held for weight in (use * marked, use))
    return np.asarray((delicate > 0) & (delicate >= SENSITIVE_SHARE * whole))
