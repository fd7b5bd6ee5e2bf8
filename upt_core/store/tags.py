"""The cache of what each source has said, and the record of what is left to ask."""

from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import ColumnElement, Connection, delete, exists, func, literal, or_, select, true

from upt_core.store import bulk, counters
from upt_core.store.dialect import dialect_of
from upt_core.store.tables.events import events, pages, sites
from upt_core.store.tables.tags import live_pauses, page_tags, site_tags, tagged_spans

Kind = Literal["sites", "pages"]
KINDS: tuple[Kind, ...] = ("sites", "pages")
_SUBJECTS = {"sites": sites, "pages": pages}
_ANSWERS = {"sites": site_tags, "pages": page_tags}


class Span(NamedTuple):
    """The sites, or pages, whose ids are at least `start` and below `stop`."""

    kind: Kind
    start: int
    stop: int


def _within(ids: ColumnElement[Any], kind: Kind, span: Span | None) -> ColumnElement[bool]:
    """The sites of a span of pages are those that the pages are on."""
    if span is None:
        return true()
    if span.kind == kind:
        return ids.between(span.start, span.stop - 1)
    return ids.in_(select(pages.c.site_id).where(_within(pages.c.id, "pages", span)))


def everything(connection: Connection, kind: Kind) -> Span:
    last = connection.scalar(select(func.max(_SUBJECTS[kind].c.id)))
    return Span(kind, 1, (last or 0) + 1)


def read_sites(connection: Connection, span: Span | None = None) -> pa.Table:
    return bulk.read(connection, select(sites).where(_within(sites.c.id, "sites", span)))


def read_pages(connection: Connection, *columns: str, span: Span | None = None) -> pa.Table:
    query = select(*(pages.c[name] for name in columns))
    return bulk.read(connection, query.where(_within(pages.c.id, "pages", span)))


def read_page_texts(connection: Connection, ids: pa.ChunkedArray) -> pa.Table:
    """The id, url, site and title of those pages that are still there."""
    with bulk.staged(connection, pages, pa.table({"id": ids})) as wanted:
        query = select(pages.c.id, pages.c.url, sites.c.host.label("site"), pages.c.title)
        query = query.outerjoin(sites, sites.c.id == pages.c.site_id)
        return bulk.read(connection, query.where(pages.c.id.in_(select(wanted.c.id))))


def events_by_site(connection: Connection) -> pa.Table:
    query = select(pages.c.site_id, func.count().label("events"))
    query = query.join_from(events, pages, pages.c.id == events.c.page_id)
    return bulk.read(connection, query.group_by(pages.c.site_id))


def read_answers(connection: Connection, kind: Kind, source: str, span: Span | None) -> pa.Table:
    """Each cached answer's id, tags, role and sensitivity, however old it is."""
    table = _ANSWERS[kind]
    query = select(table.c.id, table.c.tags, table.c.role, table.c.sensitive)
    query = query.where(table.c.source == source, _within(table.c.id, kind, span))
    return _split_tags(bulk.read(connection, query))


def read_tagged_pages(connection: Connection, source: str | None) -> pa.Table:
    """The pages that the source, if there is one, gave tags, with their text and its answer."""
    answer = page_tags.c.tags, page_tags.c.role, page_tags.c.sensitive
    query = select(*(column for column in pages.c if column.name != "key"), *answer)
    query = query.join(page_tags).where(page_tags.c.source == source, page_tags.c.tags != "")
    return _split_tags(bulk.read(connection, query))


def fresh_ids(
    connection: Connection,
    kind: Kind,
    source: str,
    version: str,
    span: Span | None = None,
    since: datetime | None = None,
) -> pa.ChunkedArray:
    """The subjects that this version of the source has answered, at `since` or later."""
    table = _ANSWERS[kind]
    query = select(table.c.id).where(table.c.source == source, table.c.version == version)
    if since:
        query = query.where(table.c.asked_at >= since)
    return bulk.read(connection, query.where(_within(table.c.id, kind, span)))["id"]


def _split_tags(answers: pa.Table) -> pa.Table:
    lines = answers["tags"]
    split = pc.split_pattern(pc.if_else(pc.equal(lines, ""), None, lines), "\n").combine_chunks()
    lists = pa.ListArray.from_arrays(split.offsets, split.values)  # with no nulls: they are empty
    return answers.set_column(answers.schema.get_field_index("tags"), "tags", lists)


def save_answers(
    connection: Connection, kind: Kind, source: str, version: str, answers: pa.Table
) -> None:
    """Replace the answers (id, tags, role, sensitive). Hold the lock "events"."""
    table = _ANSWERS[kind]
    rows = pa.table(
        {
            "id": answers["id"],
            "tags": pc.binary_join(answers["tags"], "\n"),
            "role": answers["role"],
            "sensitive": answers["sensitive"].fill_null(False),
        }
    )
    with bulk.staged(connection, table, rows) as new:
        old = new.outerjoin(table, (table.c.source == source) & (table.c.id == new.c.id))
        differs = or_(*(table.c[name].is_distinct_from(new.c[name]) for name in new.c.keys()[1:]))
        matters = or_(new.c.tags != "", table.c.tags != "")
        if connection.scalar(select(new.c.id).select_from(old).where(differs, matters).limit(1)):
            counters.take(connection, f"tags from {source}")
        constants = {"source": source, "version": version, "asked_at": datetime.now(UTC)}
        stamps = (
            literal(value, table.c[name].type).label(name) for name, value in constants.items()
        )
        # A user may have been forgotten, with their pages, since these were asked about.
        remaining = select(new, *stamps).where(exists().where(_SUBJECTS[kind].c.id == new.c.id))
        changing = [column.name for column in table.c if not column.primary_key]
        bulk.insert_missing(connection, table, remaining, changing)


def revision(connection: Connection, source: str) -> int:
    """Rises when the source gives a subject tags, or other tags than before."""
    return counters.current(connection, f"tags from {source}")


def unfinished(connection: Connection, state: str, span: Span) -> list[Span]:
    """The parts of a span that have not been finished in this state of the sources."""
    done = select(tagged_spans.c.start, tagged_spans.c.stop).filter_by(state=state, kind=span.kind)
    parts, at = [], span.start
    for start, stop in [*sorted(map(tuple, connection.execute(done))), (span.stop, span.stop)]:
        if at < min(start, span.stop):
            parts.append(Span(span.kind, at, min(start, span.stop)))
        at = max(at, stop)
    return parts


def finish(connection: Connection, state: str, span: Span) -> None:
    insert = dialect_of(connection).insert(tagged_spans).values(state=state, **span._asdict())
    connection.execute(insert.on_conflict_do_nothing())


def reopen_other_states(connection: Connection, state: str) -> None:
    """New answers may have replaced those with which another state's spans were finished."""
    connection.execute(delete(tagged_spans).where(tagged_spans.c.state != state))


def paused_until(connection: Connection, source: str) -> float:
    return connection.scalar(select(live_pauses.c.until).filter_by(source=source)) or 0.0


def pause(connection: Connection, source: str, until: float) -> None:
    insert = dialect_of(connection).insert(live_pauses).values(source=source, until=until)
    connection.execute(
        insert.on_conflict_do_update(index_elements=["source"], set_={"until": until})
    )
