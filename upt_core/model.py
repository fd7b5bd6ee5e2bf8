"""What the stages hand to the algorithms, and what they get back.

A *subject* is whatever carries tags: a site, or a page that has tags of its own. User, site and
page numbers depend on the order in which data arrived, so no result may depend on them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from upt_core.settings.selection import DAY

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]

NO_TIME = -(2**63) + 1
"""Stands for a missing time, so that two missing times are equal in a key and sort first."""

PAUSE, LONGEST_BURST = 3 * DAY, 7 * DAY
"""A burst of a user's activity ends at such a pause, or when it has lasted this long."""
MOST_BURSTS = 50
"""Only a user's latest bursts count."""

TAG_LISTS = pa.list_(pa.dictionary(pa.int32(), pa.string()))
"""Tags as numbers, which are quick to move and to count. The dictionary may hold unused tags."""

SUBJECT_SCHEMA = pa.schema(
    [
        ("name", pa.string()),  # a site's host, or a page's "url\ntitle"
        ("site", pa.int32()),  # the site's number, if the subject is a site
        ("page", pa.int32()),  # the page's number, if the subject is a page
        ("tags", TAG_LISTS),  # lower case, distinct, best first, 1 to 10
        ("source", pa.string()),
        ("role", pa.string()),  # "portal", "infrastructure", "broad" or null
        ("sensitive", pa.bool_()),
    ]
)

SUBTASK_SCHEMA = pa.schema(
    [
        ("label", pa.string()),
        ("tags", pa.list_(pa.string())),  # every input spelling, most used first
        ("users", pa.int64()),
        ("sensitive", pa.bool_()),
    ]
)

TASK_SCHEMA = pa.schema(
    [
        ("label", pa.string()),
        ("subtasks", pa.list_(pa.int32())),  # rows of the subtask table
        ("users", pa.int64()),
        ("baskets", pa.int64()),
        ("support", pa.float64()),
        ("occupancy", pa.float64()),
        ("quality", pa.float64()),
        ("lift", pa.float64()),
        ("score", pa.float64()),  # what the method ranks by
        ("trend", pa.float64()),  # share in the last period over the one before; null if unknown
    ]
)

EDGE_SCHEMA = pa.schema(
    [
        ("tag_a", pa.string()),
        ("tag_b", pa.string()),
        ("count", pa.int64()),
        ("distance", pa.float64()),
    ]
)


class Events(NamedTuple):
    """Events sorted by user, then time. All of a user's events are in one such chunk."""

    user: Ints
    page: Ints
    time: Ints  # microseconds since 1970 in UTC, or NO_TIME


@dataclass(frozen=True)
class Log:
    """The events that a run mines. Numbers are small and start at 0 or 1, but may have gaps."""

    scan: Callable[[], Iterator[Events]]
    """One more pass over the events. A pass is the costly part of a large run."""
    site_of_page: Ints
    """-1 for a page without a site."""
    user_ranks: Callable[[], Ints]
    """For each user number, the place of that user's name in text order."""
    whole: bool = False
    """Whether every page is known to have an event, so that no pass is needed to tell."""


@dataclass(frozen=True)
class Tagging:
    """The tags of a log's pages. It may hold subjects that no event of the log touches."""

    subjects: pa.Table
    """SUBJECT_SCHEMA, sorted by name."""
    subject_of_page: Ints
    """For each page number, a row of `subjects`, or -1 if the page has no tags."""


@dataclass(frozen=True)
class Subtasks:
    """A set of subtasks, and the one mapping from pages to them."""

    table: pa.Table
    """SUBTASK_SCHEMA, most users first, ties in the order of labels."""
    subject_of_page: Ints
    subtasks_of_subject: pa.ListArray
    """For each subject, the rows of `table` that it adds to a basket, main one first."""
    subject_users: Ints
    """For each subject, the number of its distinct users in the log."""
    counts: dict[str, int | float] = field(default_factory=dict)
    """What was kept and dropped: `events`, `tagged_events`, `users`, `sites`, `tags` and more."""


@dataclass(frozen=True)
class Tasks:
    table: pa.Table
    """TASK_SCHEMA, best first."""
    counts: dict[str, int | float] = field(default_factory=dict)
    """What was kept and dropped: `baskets`, the `min_count` that was used, and more."""
    notes: tuple[str, ...] = ()
    """Sentences for the reader, such as why there is no task."""
