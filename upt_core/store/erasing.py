"""Taking events out of the store. The caller holds the "rebuild" and "events" locks."""

import re
from collections.abc import Callable
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Table, exists, func, select

from upt_core.model import NO_TIME
from upt_core.store import edits, growth, nightly, packs
from upt_core.store.tables.events import (
    dumps,
    event_copies,
    events,
    pages,
    searches,
    sites,
    users,
)
from upt_core.store.tables.runs import subjects

_Condition = Callable[[Table], ColumnElement[bool]]


def erase_dump(connection: Connection, dump_id: int) -> int:
    """Erase a dump, and count the events that no other dump held."""
    growth.unlink(connection, dump_id)
    erased = _release(connection, lambda table: table.c.dump_id == dump_id)
    connection.execute(dumps.delete().where(dumps.c.id == dump_id))
    _sweep(connection)
    return erased


def erase_user(connection: Connection, name: str, user_key: str) -> int:
    connection.execute(searches.delete().where(searches.c.user_key == user_key))
    _unname_dumps(connection, name)  # their events may be gone already, or never have been stored
    user_id = connection.scalar(select(users.c.id).where(users.c.name == name))
    if user_id is None:
        return 0
    nightly.erase_users(connection, select(users.c.id).where(users.c.id == user_id))
    connection.execute(event_copies.delete().where(event_copies.c.user_id == user_id))
    erased = connection.execute(events.delete().where(events.c.user_id == user_id)).rowcount
    retagged = edits.retagged_hosts(connection)
    _sweep(connection)
    edits.erase_hosts(connection, retagged - edits.retagged_hosts(connection))
    return erased


def erase_older(connection: Connection, cutoff: datetime) -> int:
    """An event without a time is as old as the newest dump that holds it."""
    recent = connection.scalars(select(dumps.c.id).where(dumps.c.ingested_at >= cutoff)).all()
    young = growth.with_forebears(connection, recent)

    def old(table: Table) -> ColumnElement[bool]:
        past = table.c.time < int(cutoff.timestamp()) * 1_000_000
        return past & ((table.c.time != NO_TIME) | table.c.dump_id.not_in(young))

    connection.execute(searches.delete().where(old(searches)))
    erased = _release(connection, old)
    if erased:
        _sweep(connection)
    return erased


def _release(connection: Connection, condition: _Condition) -> int:
    """End the dumps' hold on some events. An event passes to another holder, or else goes."""
    connection.execute(event_copies.delete().where(condition(event_copies)))
    same_event = growth.same_event(events, event_copies)
    heir = select(func.min(event_copies.c.dump_id)).where(same_event).scalar_subquery()
    passed = connection.execute(
        events.update().where(condition(events), exists().where(same_event)).values(dump_id=heir)
    )
    if passed.rowcount:
        promoted = exists().where(same_event, events.c.dump_id == event_copies.c.dump_id)
        connection.execute(event_copies.delete().where(promoted))
    nightly.erase_users(connection, select(events.c.user_id).where(condition(events)))
    return connection.execute(events.delete().where(condition(events))).rowcount


def _sweep(connection: Connection) -> None:
    """Erase the users, pages and sites that no event has any more, and what refers to them."""
    nightly.note_erasure(connection)
    packs.drop(connection)
    for column, kept in [
        (users.c.id, events.c.user_id),
        (pages.c.id, events.c.page_id),
        (sites.c.id, pages.c.site_id),
        (subjects.c.page_id, pages.c.id),
        (subjects.c.site_id, sites.c.id),
    ]:
        # EXCEPT is quick on both databases without an index on `kept`; NOT IN and NOT EXISTS
        # are each quadratic on one of them.
        orphans = select(column).correlate(None).except_(select(kept))
        connection.execute(column.table.delete().where(column.in_(orphans)))


def _unname_dumps(connection: Connection, user: str) -> None:
    """A dump may be named after its user, as a browser history often is."""
    spellings = {user, user.rpartition("\\")[2], user.partition("@")[0]}
    name = "|".join(map(re.escape, sorted(filter(None, spellings), key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\W_])({name})(?![^\W_])", re.IGNORECASE)
    for dump_id, old in connection.execute(select(dumps.c.id, dumps.c.name)).all():
        if (new := pattern.sub("(forgotten)", old)) != old:
            connection.execute(dumps.update().where(dumps.c.id == dump_id).values(name=new))
