"""What takes a pass over a whole set of subtasks. A set never changes, so each is kept."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar

import numpy as np
import pyarrow.compute as pc

from upt_core.exclusions import Exclusions
from upt_core.settings import MIN_USERS
from upt_core.settings.selection import ExclusionSettings
from upt_core.store import Store, browsing
from upt_core.tagging.catalog import category_of

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

FIRST_TAGS = 12
"""A subtask is known by this many of its tags."""
_TAG_LISTS = 50_000


@dataclass(frozen=True)
class SetKey:
    store: Store
    set_id: int
    created_at: datetime
    """A store that was emptied and filled again uses the same ids."""


@dataclass(frozen=True)
class Outline:
    first_tags: list[str]
    tag_count: int
    category: str | None
    """The automatic one."""


def _kept(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """When a run is published, all readers come at once. One does the work, and the rest wait."""
    cached: Callable[..., Result] = lru_cache(maxsize=4)(work)
    lock = threading.Lock()

    @wraps(work)
    def once(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        with lock:
            return cached(*arguments, **named)

    return once


@_kept
def outlines(key: SetKey) -> dict[int, Outline]:
    """Of each subtask that has enough users."""
    with key.store.read() as connection:
        scope = browsing.Scope(connection, 0, key.set_id)
        tags, counts = browsing.tags_of(scope, None, FIRST_TAGS), browsing.tag_counts(scope)
    return {id_: Outline(first, counts[id_], category_of(first)) for id_, first in tags.items()}


@_kept
def subjects_by_subtask(key: SetKey) -> dict[int, list[int]]:
    """The positions of the subjects that have enough users, most used first."""
    with key.store.read() as connection:
        rows = browsing.subjects_in_use(connection, key.set_id)
    lists = rows["subtask_ids"]
    rows = rows.drop_columns("subtask_ids").take(pc.list_parent_indices(lists))
    rows = rows.append_column("id", pc.list_flatten(lists))
    rows = rows.sort_by([("users", "descending"), ("position", "ascending")])
    grouped = rows.group_by("id", use_threads=False).aggregate([("position", "list")])  # in order
    return dict(zip(*grouped.select(["id", "position_list"]).to_pydict().values(), strict=True))


@_kept
def tag_lists(key: SetKey) -> dict[tuple[str, ...], int]:
    """As `browsing.tag_lists`. They name no site, so little used sites count too."""
    with key.store.read() as connection:
        return browsing.tag_lists(connection, key.set_id, _TAG_LISTS)


@_kept
def ruled_out(
    key: SetKey, hosts: tuple[str, ...], titles: tuple[str, ...]
) -> tuple[frozenset[int], frozenset[int]]:
    """The subjects that later rules exclude, and the subtasks that rested on them.

    Such a subtask stays only if another of its subjects has enough users by itself.
    """
    if not (hosts or titles):
        return frozenset(), frozenset()
    with key.store.read() as connection:
        rows = browsing.named_subjects(connection, key.set_id)
    rules = Exclusions(ExclusionSettings(exclude_hosts=hosts, exclude_titles=titles))
    excluded = np.asarray(rules.pages(rows))
    sound = ~excluded & (rows["users"].to_numpy() >= MIN_USERS)
    touched, upheld = (
        frozenset(pc.list_flatten(rows["subtask_ids"].filter(mask)).to_pylist())
        for mask in (excluded, sound)
    )
    return frozenset(rows["position"].filter(excluded).to_pylist()), touched - upheld
