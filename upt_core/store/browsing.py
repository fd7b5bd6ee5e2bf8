"""A few of a run's subtasks, tasks or subjects at a time, and only those that may be shown."""

import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa
from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Row,
    Select,
    Table,
    bindparam,
    func,
    or_,
    select,
    true,
)

from upt_core.settings import MIN_USERS
from upt_core.store import bulk, lists
from upt_core.store.dialect import dialect_of
from upt_core.store.tables.events import dumps, pages, sites
from upt_core.store.tables.runs import (
    changes,
    subjects,
    subtask_tags,
    subtasks,
    task_subtasks,
    tasks,
)

Condition = ColumnElement[bool]
Order = Literal["rank", "users", "lift"]
Found = tuple[Sequence["Row[Any]"], int]
"""Some rows, and how many there are in all."""

_SITE = func.coalesce(subjects.c.site_id, pages.c.site_id)
# Keeps SQLite from walking the index of users where it has keys to look up, or needs every row.
_UNINDEXED_USERS = subjects.c.users + 0
_NAMED = subjects.outerjoin(pages, pages.c.id == subjects.c.page_id).outerjoin(
    sites, sites.c.id == _SITE
)


@dataclass(frozen=True)
class Scope:
    """A run, less what is withheld for another reason than having few users."""

    connection: Connection
    run_id: int
    set_id: int
    withheld_tasks: Collection[int] = ()
    withheld_subtasks: Collection[int] = ()
    withheld_subjects: Collection[int] = ()


@dataclass(frozen=True)
class Wanted:
    """The subtasks with one of the `ids`, or with a word of a label or tag that `text` starts."""

    ids: Collection[int] = ()
    text: str = ""


def find_tasks(
    scope: Scope,
    needs: Sequence[tuple[Collection[int], Wanted]] = (),
    order: Order = "rank",
    window: slice = slice(None),
) -> Found:
    """The tasks that meet every need: by having one of its ids, or a subtask that it wants."""

    def holding(which: Condition) -> "Select[Any]":
        return select(task_subtasks.c.task_id).where(task_subtasks.c.run_id == scope.run_id, which)

    step = task_subtasks.c.subtask_id
    query = select(tasks).where(tasks.c.run_id == scope.run_id, tasks.c.users >= MIN_USERS)
    query = query.where(~_among(tasks.c.task_id, scope.withheld_tasks))
    if scope.withheld_subtasks:
        withheld = holding(_among(step, scope.withheld_subtasks))
        query = query.where(~withheld.where(task_subtasks.c.task_id == tasks.c.task_id).exists())
    for ids, wanted in needs:
        ways = [_among(tasks.c.task_id, ids)]
        if wanted.ids or wanted.text:
            ways.append(tasks.c.task_id.in_(holding(_wants(scope, step, wanted))))
        query = query.where(or_(*ways))
    first = tasks.c.rank if order == "rank" else tasks.c[order].desc().nulls_last()
    return _some(scope, query.order_by(first, tasks.c.rank), window, None if needs else query)


def find_subtasks(scope: Scope, needs: Sequence[Wanted] = (), window: slice = slice(None)) -> Found:
    query = _subtasks(scope).where(*(_wants(scope, subtasks.c.subtask_id, w) for w in needs))
    return _some(scope, query.order_by(subtasks.c.rank), window)


def steps_of(scope: Scope, task_ids: Collection[int]) -> dict[int, list[int]]:
    steps = task_subtasks.c
    query = select(steps.task_id, steps.subtask_id).order_by(steps.task_id, steps.rank)
    return _lists(scope, query.where(steps.run_id == scope.run_id, _among(steps.task_id, task_ids)))


def tags_of(scope: Scope, ids: Collection[int] | None, most: int = 0) -> dict[int, list[str]]:
    """The first tags of these subtasks, or of all that may be shown."""
    tags = subtask_tags.c
    query = select(tags.subtask_id, tags.tag).where(tags.set_id == scope.set_id)
    shown = _subtasks(scope).with_only_columns(subtasks.c.subtask_id)
    query = query.where(tags.subtask_id.in_(shown) if ids is None else _among(tags.subtask_id, ids))
    query = query.where(tags.rank <= most if most else true())
    return _lists(scope, query.order_by(tags.subtask_id, tags.rank))


def tag_counts(scope: Scope) -> dict[int, int]:
    tags = subtask_tags.c
    query = select(tags.subtask_id, func.count()).where(tags.set_id == scope.set_id)
    return dict(scope.connection.execute(query.group_by(tags.subtask_id)).all())


def owners_of(scope: Scope, tags: Collection[str]) -> dict[str, int]:
    """Of those that belong to a subtask that may be shown."""
    held = subtask_tags.c
    query = select(held.tag, held.subtask_id).where(held.set_id == scope.set_id, held.tag.in_(tags))
    shown = _subtasks(scope).with_only_columns(subtasks.c.subtask_id)
    return dict(scope.connection.execute(query.where(held.subtask_id.in_(shown))).all())


def steps_in_use(scope: Scope) -> set[int]:
    """The subtasks that are a step of any task."""
    query = select(task_subtasks.c.subtask_id).where(task_subtasks.c.run_id == scope.run_id)
    return set(scope.connection.scalars(query.distinct()))


def find_subjects(
    scope: Scope,
    *,
    positions: Collection[int] | None = None,
    hosts: Collection[str] | None = None,
    pages_of: str | None = None,
    words: Sequence[str] = (),
    untagged: bool = False,
    with_role: bool = False,
    window: slice = slice(None),
) -> Found:
    """Sites, and pages with tags of their own, most used first. `hosts` finds only sites."""
    page = func.coalesce(func.nullif(pages.c.title, ""), pages.c.url)
    walked = positions is None and hosts is None and not untagged
    users = subjects.c.users if walked else _UNINDEXED_USERS
    wanted = [subjects.c.set_id == scope.set_id, users >= MIN_USERS]
    wanted.append(~_among(subjects.c.position, scope.withheld_subjects))
    if positions is not None:
        wanted.append(_among(subjects.c.position, positions))
    if hosts is not None:
        ids = scope.connection.scalars(select(sites.c.id).where(sites.c.host.in_(hosts))).all()
        wanted.append(_among(subjects.c.site_id, ids))
    if pages_of:
        wanted += [subjects.c.page_id.is_not(None), sites.c.host == pages_of]
    for word in words:
        in_name = _contains(sites.c.host, word) | _has_word(func.lower(page), word)
        wanted.append(in_name | _has_word(subjects.c.tags, word))
    if untagged:
        wanted.append(subjects.c.tags == "")
    if with_role:
        wanted.append(subjects.c.role.is_not(None))
    query = select(subjects, sites.c.host, page.label("page")).select_from(_NAMED).where(*wanted)
    counted = None if words or pages_of or positions else select(subjects.c.position).where(*wanted)
    by_name = func.coalesce(sites.c.host, "").collate(dialect_of(scope.connection).byte_order)
    order = users.desc(), by_name, subjects.c.position
    return _some(scope, query.order_by(*order), window, counted)


def subjects_in_use(connection: Connection, set_id: int) -> pa.Table:
    """The `position`, `users` and `subtask_ids` of each subject with enough users."""
    query = select(subjects.c.position, subjects.c.users, subjects.c.subtask_ids)
    query = query.where(subjects.c.set_id == set_id, _UNINDEXED_USERS >= MIN_USERS)
    rows = bulk.read(connection, query)
    return rows.set_column(2, "subtask_ids", lists.from_lines(rows["subtask_ids"], pa.int64()))


def tag_lists(connection: Connection, set_id: int, most: int) -> dict[tuple[str, ...], int]:
    """The most used lists of tags, each with the number of subjects that have just that list."""
    tags = subjects.c.tags.collate(dialect_of(connection).byte_order)
    query = select(tags, func.count()).where(subjects.c.set_id == set_id, subjects.c.users > 0)
    query = query.where(subjects.c.tags != "").group_by(tags)
    rows = connection.execute(query.order_by(func.sum(subjects.c.users).desc(), tags).limit(most))
    return {tuple(map(sys.intern, lines.split("\n"))): count for lines, count in rows}


def named_subjects(connection: Connection, set_id: int) -> pa.Table:
    """Every subject in use, with the `site` and `title` that exclusions judge it by."""
    about = subjects.c.position, subjects.c.users, subjects.c.subtask_ids
    query = select(*about, sites.c.host.label("site"), pages.c.title).select_from(_NAMED)
    rows = bulk.read(connection, query.where(subjects.c.set_id == set_id, subjects.c.users > 0))
    return rows.set_column(2, "subtask_ids", lists.from_lines(rows["subtask_ids"], pa.int64()))


def find_changes(scope: Scope, kind: str, change: str, most: int) -> Found:
    query = select(changes.c.id, changes.c.parts).filter_by(
        run_id=scope.run_id, kind=kind, change=change
    )
    query = query.where(changes.c.users >= MIN_USERS).order_by(changes.c.position)
    return _some(scope, query, slice(most))


def has_feed(connection: Connection, feed: str, among: Collection[int]) -> bool:
    of_feed = connection.scalars(select(dumps.c.id).where(dumps.c.feed == feed))
    return not set(of_feed).isdisjoint(among)


def mined_label(scope: Scope, kind: str, id_: int) -> str:
    table, ids, ours = _of_kind(scope, kind)
    return scope.connection.scalar(select(table.c.label).where(ours, ids == id_)) or ""


def too_few(scope: Scope, kind: str, among: Collection[int]) -> set[int]:
    """Those of these tasks or subtasks that the run has, but with too few users."""
    table, ids, ours = _of_kind(scope, kind)
    query = select(ids).where(ours, _among(ids, among), table.c.users < MIN_USERS)
    return set(scope.connection.scalars(query))


def _of_kind(scope: Scope, kind: str) -> tuple[Table, ColumnElement[int], Condition]:
    if kind == "task":
        return tasks, tasks.c.task_id, tasks.c.run_id == scope.run_id
    return subtasks, subtasks.c.subtask_id, subtasks.c.set_id == scope.set_id


def _subtasks(scope: Scope) -> "Select[Any]":
    query = select(subtasks).where(subtasks.c.set_id == scope.set_id, subtasks.c.users >= MIN_USERS)
    return query.where(~_among(subtasks.c.subtask_id, scope.withheld_subtasks))


def _wants(scope: Scope, subtask_id: ColumnElement[int], wanted: Wanted) -> Condition:
    if not wanted.text:
        return _among(subtask_id, wanted.ids)
    tagged = select(subtask_tags.c.subtask_id).where(
        subtask_tags.c.set_id == scope.set_id, _has_word(subtask_tags.c.tag, wanted.text)
    )
    named = subtasks.alias().c
    called = select(named.subtask_id).where(
        named.set_id == scope.set_id, _has_word(func.lower(named.label), wanted.text)
    )
    return _among(subtask_id, wanted.ids) | subtask_id.in_(tagged.union(called))


def _has_word(column: ColumnElement[str], start: str) -> Condition:
    """So "car" finds no "childcare". Other scripts may not part their words at all."""
    anywhere = _contains(column, start)
    if not (start.isascii() and start[0].isalnum()):
        return anywhere
    inside = (_contains(column, gap + start) for gap in " \n-_/.(")
    return anywhere & or_(column.startswith(start, autoescape=True), *inside)


def _contains(column: ColumnElement[str], text: str) -> Condition:
    """Tags and hosts are in lower case, so LIKE means the same on both databases."""
    return column.contains(text, autoescape=True)


def _among(column: ColumnElement[int], ids: Collection[int]) -> Condition:
    """Written into the statement, since SQLite limits the number of parameters."""
    return column.in_(bindparam(None, list(ids), column.type, expanding=True, literal_execute=True))


def _some(
    scope: Scope, query: "Select[Any]", window: slice, counted: "Select[Any] | None" = None
) -> Found:
    """`counted` is a quick query with as many rows. Without one, a single pass also counts."""
    start = window.start or 0
    most = None if window.stop is None else window.stop - start
    asked = query.add_columns(func.count().over().label("total")) if counted is None else query
    rows = scope.connection.execute(asked.offset(start).limit(most)).all()
    if rows and counted is None:
        return rows, rows[0].total
    if (rows or not start) and (most is None or len(rows) < most):
        return rows, start + len(rows)
    every = (query if counted is None else counted).order_by(None).subquery()
    return rows, scope.connection.scalar(select(func.count()).select_from(every)) or 0


def _lists(scope: Scope, pairs: Executable) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for owner, item in scope.connection.execute(pairs):
        found[owner].append(item)
    return found
