"""A copy of a large store's events as arrays, which is several times as quick to read as rows.

A *pack* has the events of a range of users: piece 0 those that it was made with, and later pieces
those that came since, repeats included. There are either no packs, or packs of every event. Whoever
changes events holds the "events" lock, and adds to the packs or drops them in that transaction.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, exists, func, select

from upt_core.logs.numbering import distinct_in_order
from upt_core.model import Events
from upt_core.store import chunks
from upt_core.store.tables.events import dumps, event_packs, events

_LEAST_EVENTS = 4_000_000  # fewer are read as rows in a second
_MOST_ADDED = 1 / 8
"""A pack is made afresh when later pieces are this share of it."""


def are_kept(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists(event_packs.select()))))


def drop(connection: Connection) -> None:
    connection.execute(event_packs.delete())


def make_if_large(connection: Connection) -> None:
    if are_kept(connection):
        return
    if (connection.scalar(select(func.sum(dumps.c.stored))) or 0) >= _LEAST_EVENTS:
        first = 0
        for chunk in chunks.whole_users(connection, select(events.c.user_id)):
            if len(chunk.user):
                _write(connection, first, 0, chunk)
                first = int(chunk.user[-1]) + 1


def add(connection: Connection, new: Events) -> None:
    """Events in order, some of which may be there already. Without packs, this does nothing."""
    first_user, piece, size = event_packs.c.first_user, event_packs.c.piece, event_packs.c.events
    query = select(first_user, func.max(piece), func.sum(size), func.sum(size).filter(piece > 0))
    packs = connection.execute(query.group_by(first_user).order_by(first_user)).all()
    bounds = [*np.searchsorted(new.user, [pack[0] for pack in packs]), len(new.user)]
    for (first, last_piece, held, added), (a, b) in zip(packs, pairwise(bounds), strict=True):
        own = Events(*(column[a:b] for column in new))
        if a == b:
            continue
        if (added or 0) + b - a <= _MOST_ADDED * held:
            _write(connection, first, last_piece + 1, own)
        else:
            _remake(connection, first, _merged([*_pieces(connection, first), own]))


def read(connection: Connection) -> Iterator[Events]:
    """Every event once, in chunks of whole users. Some may be empty."""
    firsts = select(event_packs.c.first_user).where(event_packs.c.piece == 0)
    for first in connection.scalars(firsts).all():
        old, *later = _pieces(connection, first)
        if later:
            # Only the users who have later events need sorting, as a chunk of their own.
            changed = np.isin(old.user, np.concatenate([piece.user for piece in later]))
            yield _merged([Events(*(column[changed] for column in old)), *later])
            old = Events(*(column[~changed] for column in old))
        yield old


def _remake(connection: Connection, first: int, every: Events) -> None:
    """As one pack, or as several if it has grown large."""
    connection.execute(event_packs.delete().where(event_packs.c.first_user == first))
    parts = max(len(every.user) // chunks.CHUNK_EVENTS, 1)
    leaders = every.user[np.arange(parts) * len(every.user) // parts]
    for a, b in pairwise([*np.unique(np.searchsorted(every.user, leaders)), len(every.user)]):
        part = Events(*(column[a:b] for column in every))
        _write(connection, int(part.user[0]) if a else first, 0, part)


def _merged(pieces: Sequence[Events]) -> Events:
    return distinct_in_order(Events(*map(np.concatenate, zip(*pieces, strict=True))))


def _write(connection: Connection, first: int, piece: int, held: Events) -> None:
    columns = [held.user.astype(np.int32), held.page.astype(np.int32), held.time]
    batch, sink = pa.record_batch(columns, Events._fields), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_stream(sink, batch.schema, options=options) as stream:
        stream.write_batch(batch)
    row = {"first_user": first, "piece": piece, "events": len(batch)}
    connection.execute(event_packs.insert(), row | {"data": sink.getvalue().to_pybytes()})


def _pieces(connection: Connection, first: int) -> list[Events]:
    query = select(event_packs.c.data).filter_by(first_user=first).order_by(event_packs.c.piece)
    batches = (pa.ipc.open_stream(data).read_next_batch() for data in connection.scalars(query))
    return [Events(*map(np.array, batch.columns)) for batch in batches]
