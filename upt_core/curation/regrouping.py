"""The user's merges and splits, done over again on freshly clustered subtasks.

Edits name tags rather than ids, so they still apply when the clusters have shifted.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.curation.edits import Edit, holder
from upt_core.model import SUBTASK_SCHEMA, Ints, Log, Subtasks, Tagging
from upt_core.subtasks.finding import SENSITIVE_SHARE
from upt_core.subtasks.incidence import (
    Incidence,
    from_lists,
    incidence,
    offsets,
    row_of_entry,
    to_lists,
)
from upt_core.subtasks.spelling import stems
from upt_core.subtasks.usage import distinct_users


def regrouped(log: Log, tagging: Tagging, found: Subtasks, edits: Sequence[Edit]) -> Subtasks:
    """Apply merges and splits, all made under the method that `found` was."""
    tag_lists = found.table["tags"].combine_chunks()
    tags, old_group = tag_lists.flatten(), tag_lists.value_parent_indices().to_numpy()
    paper = edits[0].method == "paper"
    group, heir, names = _edited(tags, old_group, len(found.table), edits, exact=paper)
    if (group == old_group).all():
        return found

    carried = tagging.subjects["tags"].combine_chunks()
    tag = pc.index_in(carried.flatten(), tags).fill_null(-1).to_numpy()
    subject = carried.value_parent_indices().to_numpy()
    counted = (tag >= 0) & (found.subject_users[subject] > 0)
    subject, tag = subject[counted], tag[counted]
    before = from_lists(found.subtasks_of_subject, len(found.table))
    after = _votes(before, subject, old_group[tag], group[tag], heir, one_each=not paper)

    uses = np.bincount(tag, minlength=len(tags))
    order = np.lexsort((pc.rank(tags).to_numpy(), -uses, group))
    sizes = np.bincount(group, minlength=after.shape[1])
    members = pa.ListArray.from_arrays(offsets(sizes).astype(np.int32), tags.take(order))
    marked = tagging.subjects["sensitive"].fill_null(False).to_numpy()
    delicate, whole = (found.subject_users * weight @ after for weight in (marked, 1))
    inherited = np.bincount(group, found.table["sensitive"].to_numpy()[old_group], len(sizes)) > 0
    columns = [
        _labels(found.table, members, names),
        members,
        distinct_users(log, tagging.subject_of_page, after),
        inherited | (delicate > 0) & (delicate >= SENSITIVE_SHARE * whole),
    ]
    table = pa.table(columns, schema=SUBTASK_SCHEMA)
    rank = pc.sort_indices(table, [("users", "descending"), ("label", "ascending")]).to_numpy()
    rank = rank[sizes[rank] > 0]
    row = np.zeros(len(sizes), np.int64)
    row[rank] = np.arange(len(rank))
    of_subject = to_lists(incidence(after.indptr, row[after.indices], len(rank)))
    return replace(found, table=table.take(rank), subtasks_of_subject=of_subject)


def _edited(
    tags: pa.Array, group: Ints, n: int, edits: Sequence[Edit], *, exact: bool
) -> tuple[Ints, Ints, dict[int, str]]:
    """Each tag's group after the edits, where each group, old or split off, has ended up, and
    the names that the user had given to those that took in others."""
    names = {}
    group, heir = group.copy(), np.arange(n + len(edits))
    place = {tag: at for at, tag in enumerate(tags.to_pylist())}
    spelt = (lambda texts: texts) if exact else stems
    words = spelt(tags)
    for spare, edit in enumerate(edits, n):
        if edit.action == "split":
            leaving = spelt(pa.array(edit.members, pa.string()))
            group[np.asarray(pc.is_in(words, leaving))] = spare
            continue
        source, target = (
            holder(side, {tag: group[place[tag]] for tag in side if tag in place})
            for side in edit.members
        )
        if source is not None and target is not None:
            group[group == source] = target
            heir[heir == source] = target
            # The id may pass to either side or to neither, so a name cannot just follow it.
            if edit.value not in place:
                names[target] = edit.value
    return group, heir, names


def _votes(
    before: Incidence, subject: Ints, old: Ints, new: Ints, heir: Ints, *, one_each: bool
) -> Incidence:
    """What each subject adds to a basket now, given the old and the new group of its tags.

    Each subtask that it added gives way to where its own tags of that subtask went, best tag first.
    """
    n = len(heir)
    voter = row_of_entry(before)
    keys = pa.array(voter * n + before.indices)
    entry = pc.index_in(pa.array(subject * n + old), keys).fill_null(-1).to_numpy()
    entry, new = entry[entry >= 0], new[entry >= 0]
    tagless = np.setdiff1d(np.arange(before.nnz), entry)
    entry, new = np.append(entry, tagless), np.append(new, heir[before.indices[tagless]])
    order = np.unique(entry, return_index=True)[1] if one_each else np.argsort(entry, kind="stable")
    voter, new = voter[entry[order]], new[order]
    first = np.sort(np.unique(voter * n + new, return_index=True)[1])
    return incidence(offsets(np.bincount(voter[first], minlength=before.shape[0])), new[first], n)


def _labels(old: pa.Table, members: pa.ListArray, given: dict[int, str]) -> list[str]:
    """A group keeps its label unless that tag has left it. Otherwise its first tag names it."""
    labels = old["label"].to_pylist() + [None] * (len(members) - len(old))
    return [
        given.get(group, label if label in tags else next(iter(tags), ""))
        for group, (label, tags) in enumerate(zip(labels, members.to_pylist(), strict=True))
    ]
