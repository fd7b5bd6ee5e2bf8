"""Merging a dump into the store. The caller holds the "events" lock."""

from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection, Table, literal, select

from upt_core.logs.numbering import Numbered, distinct_in_order
from upt_core.model import Events, Ints
from upt_core.store import bulk, counters, packs
from upt_core.store.growth import same_event
from upt_core.store.tables.events import (
    event_copies,
    events,
    pages,
    rejects,
    searches,
    sites,
    users,
)

EVENT_KEY = ("user_id", "time", "page_id")


def page_keys(rows: pa.Table) -> pa.Array:
    """128 bits of each page's URL and title. Neither can hold a line end."""
    texts = pc.binary_join_element_wise(rows["url"], rows["title"], "\n", null_handling="replace")
    encoded = texts.cast(pa.binary()).to_numpy(zero_copy_only=False)
    return pa.array([blake2b(text, digest_size=16).hexdigest() for text in encoded], pa.string())


def add_events(connection: Connection, dump_id: int, part: Numbered, keys: pa.Array) -> int:
    """Store the events that are new, and count them. Note that this dump holds the others too."""
    user_ids = _ids(connection, users, pa.table({"name": part.users}))
    site_ids = _ids(connection, sites, pa.table({"host": part.hosts}))
    rows = part.pages.drop_columns("site_id").add_column(0, "key", keys)
    rows = rows.append_column("site_id", pa.array(site_ids).take(part.pages["site_id"]))
    page_ids = _ids(connection, pages, rows)
    _mark_documents(connection, page_ids[part.pages["document"].to_numpy()])

    user, page, time = part.events
    user, page, time = distinct_in_order(Events(user_ids[user], page_ids[page], time))
    with bulk.staged(connection, events, pa.table([user, time, page], EVENT_KEY)) as new:
        held = select(new, literal(dump_id).label("dump_id"))
        stored = bulk.insert_missing(connection, events, held)
        if stored < len(user):
            copies = held.join(events, same_event(new, events)).where(events.c.dump_id != dump_id)
            bulk.insert_missing(connection, event_copies, copies)
    if stored:
        packs.add(connection, Events(user, page, time))
    return stored


def add_searches(connection: Connection, dump_id: int, rows: pa.Table) -> None:
    bulk.append(connection, searches, rows, dump_id=dump_id)


def add_rejects(connection: Connection, dump_id: int, rows: list[tuple[int, str]]) -> None:
    if rows:
        table = pa.table(list(zip(*rows, strict=True)), ["line", "reason"])
        bulk.append(connection, rejects, table, dump_id=dump_id)


def _ids(connection: Connection, table: Table, rows: pa.Table) -> Ints:
    """The id of each row, by its first column. Rows that the table lacks are added."""
    key = rows.column_names[0]
    ids = np.zeros(rows.num_rows, np.int64)
    # In key order, which goes through the index from one end to the other.
    order = pc.sort_indices(rows[key]).to_numpy().astype(np.int64)
    if counters.current(connection, table.name):
        wanted = pa.table({key: rows[key].take(order), "place": order})
        with bulk.staged(connection, table, wanted) as asked:
            query = select(asked.c.place, table.c.id).join(table, table.c[key] == asked.c[key])
            found = bulk.read(connection, query)
        ids[found["place"].to_numpy()] = found["id"].to_numpy()
    new = order[ids[order] == 0]
    numbers = counters.take(connection, table.name, len(new))
    ids[new] = np.arange(numbers.start, numbers.stop)
    bulk.append(connection, table, rows.take(new).append_column("id", pa.array(ids[new])))
    return ids


def _mark_documents(connection: Connection, page_ids: Ints) -> None:
    """A page is a document if any dump says so, whichever came first."""
    if len(page_ids):
        with bulk.staged(connection, pages, pa.table({"id": page_ids})) as marked:
            unmarked = pages.c.id.in_(select(marked)) & ~pages.c.document
            connection.execute(pages.update().where(unmarked).values(document=True))
