"""The rows of the events table, some users at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import BigInteger, Connection, Select

from upt_core.model import Events
from upt_core.store import bulk
from upt_core.store.tables.events import events

CHUNK_EVENTS = 500_000


def whole_users(connection: Connection, query: "Select[Any]") -> Iterator[Events]:
    """The events that the query selects, by rising user. The last chunk may be empty."""
    # Each column costs about as much to read as the scan itself, so two travel as one.
    both = events.c.user_id.cast(BigInteger) * 2**32 + events.c.page_id
    pairs = query.with_only_columns(both.label("pair"), events.c.time)
    pairs = pairs.order_by(events.c.user_id, events.c.time)
    first, size = 0, CHUNK_EVENTS
    while True:
        rows = bulk.read(connection, pairs.where(events.c.user_id >= first).limit(size))
        pair, time = (column.to_numpy() for column in rows.columns)
        user, page = (pair >> 32).astype(np.int32), pair.astype(np.int32)
        last = len(user) < size
        # The last user's events may go on, so the next chunk starts with that user.
        whole = slice(None if last else np.searchsorted(user, user[-1]))
        # Arrow's arrays are read-only, for which kernels would be compiled a second time.
        yield Events(user[whole], page[whole], time[whole].copy())
        if last:
            return
        first, size = int(user[-1]), CHUNK_EVENTS if whole.stop else 2 * size
