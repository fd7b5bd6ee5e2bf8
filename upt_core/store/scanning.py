"""Stored events as the integer arrays that algorithms take."""

import mmap
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, Table, exists, func, select

from upt_core import progress
from upt_core.exclusions import Exclusions
from upt_core.model import Events, Ints, Log
from upt_core.settings.selection import SelectionSettings
from upt_core.store import bulk, counters, packs
from upt_core.store.chunks import whole_users
from upt_core.store.dialect import dialect_of
from upt_core.store.growth import same_event
from upt_core.store.tables.events import dumps, event_copies, events, pages, sites, users
from upt_core.threads import aside, stop_if_abandoned

_EVENTS_IN_MEMORY = 12_000_000  # 200 MB. Any more go to a temporary file.
_Chunk = Callable[[], Events]


@contextmanager
def open_log(
    connection: Connection, selection: SelectionSettings, *, ahead: bool = False
) -> Iterator[Log]:
    """The selected events. The database is read once; later passes replay what was read.

    With `ahead`, they are read while the caller works on, who must leave the connection alone.
    """
    sites_of_pages = site_of_page(connection)
    with tempfile.TemporaryFile() as spool, ExitStack() as threads:
        chunks: Callable[[], list[_Chunk]] = cache(
            lambda: _spooled(_selected(connection, selection), spool)
        )
        ranks: Callable[[], Ints] = cache(lambda: _user_ranks(connection))
        if ahead:
            chunks = threads.enter_context(aside(chunks))
            ranks = threads.enter_context(aside(partial(_after, chunks, ranks)))
        rules = Exclusions(selection)
        whole = not (selection.window() or selection.feeds or rules.any_users or rules.any_pages)
        yield Log(lambda: _replayed(chunks()), sites_of_pages, ranks, whole)


def _replayed(chunks: list[_Chunk]) -> Iterator[Events]:
    for chunk in chunks:
        stop_if_abandoned()
        yield chunk()


def _after(earlier: Callable[[], object], work: Callable[[], Ints]) -> Ints:
    earlier()
    return work()


def _spooled(chunks: Iterator[Events], spool: IO[bytes]) -> list[_Chunk]:
    kept: list[_Chunk] = []
    room = _EVENTS_IN_MEMORY
    with progress.step("Reading events") as advance:
        for chunk in chunks:
            room -= (n := len(chunk.user))
            if room >= 0:
                kept.append(partial(Events, *chunk))
            else:
                start = spool.seek(-spool.tell() % mmap.ALLOCATIONGRANULARITY, os.SEEK_CUR)
                spool.writelines(column.data for column in chunk)
                kept.append(partial(_mapped, spool, start, n))
            advance(n)
    spool.flush()
    return kept


def _mapped(spool: IO[bytes], start: int, n: int) -> Events:
    """Nothing is copied, and any number of threads may read at once."""
    data = mmap.mmap(spool.fileno(), 16 * n, access=mmap.ACCESS_COPY, offset=start)
    user, page = np.frombuffer(data, np.int32, 2 * n).reshape(2, n)
    return Events(user, page, np.frombuffer(data, np.int64, n, 8 * n))


def site_of_page(connection: Connection) -> Ints:
    found = bulk.read(connection, select(pages.c.id, func.coalesce(pages.c.site_id, -1)))
    return _by_id(connection, pages, found[0], found[1])


def user_names(connection: Connection) -> pa.Array:
    """For each user number, the name. Null where a number is not in use."""
    return _texts_by_id(connection, users, "name")


def site_hosts(connection: Connection) -> pa.Array:
    """For each site number, the host. Null where a number is not in use."""
    return _texts_by_id(connection, sites, "host")


def selected_events(selection: SelectionSettings) -> "Select[Any]":
    """The events in the selection's window and feeds. Exclusions are for the caller to apply."""
    query: Select[Any] = select(events.c.user_id, events.c.page_id, events.c.time)
    if window := selection.window():
        query = query.where(events.c.time.between(*window))
    if selection.feeds:
        chosen = select(dumps.c.id).where(dumps.c.feed.in_(selection.feeds))
        copied = exists().where(
            same_event(event_copies, events), event_copies.c.dump_id.in_(chosen)
        )
        query = query.where(events.c.dump_id.in_(chosen) | copied)
    return query


def _selected(connection: Connection, selection: SelectionSettings) -> Iterator[Events]:
    rules = Exclusions(selection)
    user_out = page_out = None
    if rules.any_users:
        user_out = _flagged(connection, users, select(users), lambda b: rules.users(b["name"]))
    if rules.any_pages:
        described = select(pages.c.id, sites.c.host.label("site"), pages.c.title)
        described = described.outerjoin(sites, sites.c.id == pages.c.site_id)
        page_out = _flagged(connection, pages, described, rules.pages)
    packed = not (selection.window() or selection.feeds) and packs.are_kept(connection)
    query = selected_events(selection)
    for chunk in packs.read(connection) if packed else whole_users(connection, query):
        keep = np.ones(len(chunk.user), bool)
        if user_out is not None:
            keep &= ~user_out[chunk.user]
        if page_out is not None:
            keep &= ~page_out[chunk.page]
        if keep.any():
            yield chunk if keep.all() else Events(*(column[keep] for column in chunk))


def _flagged(
    connection: Connection,
    table: Table,
    query: "Select[Any]",
    rule: Callable[[pa.RecordBatch], pa.Array],
) -> NDArray[np.bool_]:
    flags = np.zeros(counters.current(connection, table.name) + 1, bool)
    for batch in bulk.stream(connection, query):
        flags[batch["id"].filter(rule(batch)).to_numpy()] = True
    return flags


def _user_ranks(connection: Connection) -> Ints:
    """Numbers that are not in use come last."""
    count = counters.current(connection, users.name) + 1
    by_name = users.c.name.collate(dialect_of(connection).byte_order)
    # With a limit, no database may take a subquery's order for idle.
    ids = bulk.read(connection, select(users.c.id).order_by(by_name).limit(count))["id"].to_numpy()
    ranks = np.full(count, -1, np.int64)
    ranks[ids] = np.arange(len(ids))
    ranks[ranks < 0] = np.arange(len(ids), count)
    return ranks


def _texts_by_id(connection: Connection, table: Table, column: str) -> pa.Array:
    found = bulk.read(connection, select(table.c.id, table.c[column]))
    rows = _by_id(connection, table, found["id"], np.arange(found.num_rows))
    return found[column].take(pa.array(rows, mask=rows < 0)).combine_chunks()


def _by_id(connection: Connection, table: Table, ids: pa.ChunkedArray, values: Any) -> Ints:
    array = np.full(counters.current(connection, table.name) + 1, -1, np.int32)
    array[ids.to_numpy()] = values
    return array
