"""How much of a log each subject has, in events and in distinct users."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from upt_core.compiling import kernel, prefetch
from upt_core.model import Ints, Log, Tagging
from upt_core.progress import step
from upt_core.subtasks.incidence import Incidence, at_most_one


@dataclass(frozen=True)
class Usage:
    subject_users: Ints
    counts: dict[str, int | float]


def measure_usage(log: Log, tagging: Tagging) -> Usage:
    events, users = _page_events(log, len(tagging.subject_of_page))
    touched = np.flatnonzero(events)
    tagged = touched[tagging.subject_of_page[touched] >= 0]
    counts: dict[str, int | float] = {
        "events": int(events.sum()),
        "tagged_events": int(events[tagged].sum()),
        "users": users,
        "sites": _count_sites(log.site_of_page[touched]),
        "tagged_sites": _count_sites(log.site_of_page[tagged]),
    }
    return Usage(_users_of_each(log, tagging.subject_of_page, len(tagging.subjects)), counts)


def coverage(log: Log, tagging: Tagging) -> tuple[dict[str, int], Ints]:
    """The number of events that each source tagged, and the users of each site that none did."""
    of_page, subjects = tagging.subject_of_page, tagging.subjects
    events = np.bincount(of_page + 1, _page_events(log, len(of_page))[0], len(subjects) + 1)
    sources = pa.table({"source": subjects["source"], "events": events[1:].astype(np.int64)})
    totals = sources.group_by("source").aggregate([("events", "sum")]).sort_by("source")
    by_source = {
        row["source"]: row["events_sum"] for row in totals.to_pylist() if row["events_sum"]
    }
    site = np.where(of_page < 0, log.site_of_page[: len(of_page)], -1)
    site_users = _users_of_each(log, site, log.site_of_page.max(initial=0) + 1)
    site_users[subjects["site"].drop_null().to_numpy()] = 0
    return by_source, site_users


def _page_events(log: Log, pages: int) -> tuple[Ints, int]:
    """The number of events of each page, and the number of users."""
    counts, users = np.zeros(pages, np.int64), 0
    for events in log.scan():
        np.add.at(counts, events.page, 1)
        users += int(np.count_nonzero(events.user[1:] != events.user[:-1])) + bool(len(events.user))
    return counts, users


def _users_of_each(log: Log, group_of_page: Ints, groups: int) -> Ints:
    """For each group of pages, how many users touched any of them. A page may have -1."""
    return distinct_users(log, group_of_page, at_most_one(np.arange(groups), groups))


def distinct_users(log: Log, subject_of_page: Ints, groups_of_subject: Incidence) -> Ints:
    """For each group of subjects, how many users touched any of them."""
    tables = subject_of_page, groups_of_subject.indptr, groups_of_subject.indices
    of_page, indptr, groups = (table.astype(np.int32, copy=False) for table in tables)
    seen = np.tile(np.array([-1, 0], np.int32), (groups_of_subject.shape[1], 1))
    with step("Counting the use of sites") as advance:
        for events in log.scan():
            user, page = (each.astype(np.int32, copy=False) for each in events[:2])
            _count(user, page, of_page, indptr, groups, seen)
            advance(len(events.page))
    return seen[:, 1].astype(np.int64)


@kernel
def _count(
    user: Ints, page: Ints, subject_of_page: Ints, indptr: Ints, groups: Ints, seen: Ints
) -> None:
    """`seen` has each group's last user, and its number of users."""
    # Pages first, in a loop without branches, so that the processor can wait for many at once.
    users, subjects, n = np.empty_like(user), np.empty_like(page), 0
    for event in range(len(page)):
        users[n], subjects[n] = user[event], subject_of_page[np.uint32(page[event])]
        n += subjects[n] >= 0
    for at in range(n):
        prefetch(indptr, subjects[min(at + 32, n - 1)])
        prefetch(groups, indptr[np.uint32(subjects[min(at + 16, n - 1)])])
        subject = np.uint32(subjects[at])
        for entry in range(np.uint32(indptr[subject]), np.uint32(indptr[subject + 1])):
            group = np.uint32(groups[entry])
            seen[group, 1] += seen[group, 0] != users[at]
            seen[group, 0] = users[at]


def _count_sites(sites: Ints) -> int:
    return int(np.count_nonzero(np.bincount(sites[sites >= 0])))
