"""The files that guides and queries came from."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, exists, literal, select

from upt_core.store import counters
from upt_core.store.dialect import dialect_of
from upt_core.store.tables.howto import digests, guides, sources


class Content(NamedTuple):
    """What a source held when it was last loaded."""

    size: int
    digest: str
    name: str
    source: int


def source_id(connection: Connection, kind: str, name: str) -> int:
    """The source's id. It is added if it is new."""
    found = connection.scalar(select(sources.c.id).filter_by(kind=kind, name=name))
    if found is None:
        found = counters.take(connection, "howto_sources")[0]
        connection.execute(sources.insert().values(id=found, kind=kind, name=name))
    return int(found)


def has_loaded(connection: Connection, kind: str, digest: str, name: str | None = None) -> bool:
    """Whether this content was loaded under this name, or without one, under any."""
    known = exists().where(
        digests.c.digest == digest, digests.c.source_id == sources.c.id, sources.c.kind == kind
    )
    return bool(connection.scalar(select(known.where(sources.c.name == name) if name else known)))


def has_searches(connection: Connection) -> bool:
    """Whether the search words of ingested logs were ever taken as queries."""
    return bool(connection.scalar(select(exists().where(sources.c.kind == "searches"))))


def note_loaded(connection: Connection, source: int, digest: str, *, only: bool) -> None:
    """With `only`, the source's earlier contents count as new if they come back."""
    outdated = digests.delete().where(digests.c.source_id == source)
    connection.execute(outdated if only else outdated.where(digests.c.digest.contains("/")))
    connection.execute(digests.insert().values(source_id=source, digest=digest))


def note_size(connection: Connection, kind: str, digest: str, size: int) -> None:
    """Of a content that was loaded. It tells how much of a longer file to compare with it.

    A source has one size, that of its last content: an earlier one says nothing of a move.
    """
    other = digests.alias()
    has_size = exists().where(other.c.source_id == sources.c.id, other.c.digest.contains("/"))
    holders = select(literal(f"{digest}/{size}"), digests.c.source_id).join(sources)
    holders = holders.where(digests.c.digest == digest, sources.c.kind == kind, ~has_size)
    insert = dialect_of(connection).insert(digests).from_select(digests.c, holders)
    connection.execute(insert.on_conflict_do_nothing())


def contents(connection: Connection, kind: str) -> list[Content]:
    """The last of each source, if its size was noted."""
    query = select(digests.c.digest, sources.c.name, sources.c.id).join_from(digests, sources)
    rows = connection.execute(query.where(sources.c.kind == kind, digests.c.digest.contains("/")))
    parted = ((*text.split("/"), name, source) for text, name, source in rows)
    return [Content(int(size), digest, name, source) for digest, size, name, source in parted]


def move(connection: Connection, content: Content, name: str) -> None:
    """Give the content's source this name, unless something was loaded under it.

    The old name stays as an empty source, so that to unload it is no error.
    """
    kind = connection.execute(select(sources.c.kind).filter_by(id=content.source)).scalar_one()
    other = source_id(connection, kind, name)
    if not connection.scalar(select(exists().where(digests.c.source_id == other))):
        connection.execute(sources.delete().filter_by(id=other))
        connection.execute(sources.update().filter_by(id=content.source).values(name=name))
        source_id(connection, kind, content.name)


def names(connection: Connection) -> dict[int, str]:
    files = select(sources.c.id, sources.c.name).where(sources.c.kind != "searches")
    return dict(connection.execute(files).all())


def remove(connection: Connection, ids: Sequence[int]) -> int:
    """Remove sources and their guides, and count the guides."""
    removed = connection.execute(guides.delete().where(guides.c.source_id.in_(ids))).rowcount
    if removed:  # they may have replaced another file's guides, which a load must bring back
        of_guides = select(sources.c.id).where(sources.c.kind == "guides")
        connection.execute(digests.delete().where(digests.c.source_id.in_(of_guides)))
    connection.execute(sources.delete().where(sources.c.id.in_(ids)))
    return removed
