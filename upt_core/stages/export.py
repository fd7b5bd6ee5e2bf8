"""Whole tables for the user's own programs. Nothing is hidden for having few users."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.exclusions import Exclusions
from upt_core.model import NO_TIME
from upt_core.settings import Settings
from upt_core.store import Connection, Store, bulk, exports, labels, ledger, results, runs, scanning
from upt_core.tabular import Rows


@dataclass(frozen=True)
class _Request:
    store: Store
    settings: Settings
    connection: Connection
    run_id: int | None
    stack: ExitStack

    def reader(self, schema: pa.Schema, batches: Generator[pa.RecordBatch, None, None]) -> Rows:
        """Closed before the connection is, though the caller may stop early, as `| head` does."""
        return pa.RecordBatchReader.from_batches(schema, self.stack.enter_context(closing(batches)))

    def run(self) -> runs.Run:
        return runs.get(self.connection, self.run_id)

    def subjects(self) -> pa.Table | None:
        """Those of the run, if there is one."""
        if self.run_id is None and runs.find(self.connection) is None:
            return None
        return results.read_subjects(self.connection, self.run().set_id)


@contextmanager
def export(
    store: Store, settings: Settings, table: str, run_id: int | None = None
) -> Iterator[Rows]:
    """A table's rows, of the published run unless another is named. Read them in the `with`."""
    with store.read() as connection, ExitStack() as stack:
        yield _TABLES[table](_Request(store, settings, connection, run_id, stack))


def _events(request: _Request) -> Rows:
    ledger.check_feeds(request.connection, request.settings.feeds)
    rules = Exclusions(request.settings)
    query = exports.event_rows(request.connection, request.settings)
    schema = bulk.schema_of(query).set(1, pa.field("time", pa.timestamp("us", "UTC")))

    def batches() -> Generator[pa.RecordBatch, None, None]:
        for batch in bulk.stream(request.connection, query):
            batch = batch.filter(pc.invert(pc.or_(rules.users(batch["user"]), rules.pages(batch))))
            time = pc.if_else(pc.equal(batch["time"], NO_TIME), None, batch["time"])
            yield batch.set_column(1, "time", time).cast(schema)

    return request.reader(schema, batches())


def _pages(request: _Request) -> Rows:
    rules = Exclusions(request.settings)
    site_of_page = scanning.site_of_page(request.connection)
    main = pa.nulls(len(site_of_page), pa.int64())
    if subjects := request.subjects():
        row = results.subject_of_page(request.connection, subjects, site_of_page)
        main = subjects["subtask_id"].take(pa.array(row, mask=row < 0)).combine_chunks()
    schema = pa.schema({"url": pa.string(), "title": pa.string(), "subtask_id": pa.int64()})

    def batches() -> Generator[pa.RecordBatch, None, None]:
        for batch in bulk.stream(request.connection, exports.page_rows(request.connection)):
            rows = pa.record_batch([batch["url"], batch["title"], main.take(batch["id"])], schema)
            yield rows.filter(pc.invert(rules.pages(batch)))

    return request.reader(schema, batches())


def _sites(request: _Request) -> Rows:
    """Tags are those of the run; a site that came later shows the tags that it has now."""
    from upt_core.stages.tags import load_tagging

    hosts = scanning.site_hosts(request.connection)
    ids = np.flatnonzero(pc.and_not(hosts.is_valid(), Exclusions(request.settings).hosts(hosts)))
    now = load_tagging(request.store, request.settings).subjects.rename_columns({"site": "site_id"})
    names = ["site_id", "tags", "source", "role"]
    now = now.set_column(3, "tags", now["tags"].cast(pa.list_(pa.string())))
    known = now.select(names).append_column("subtask_id", pa.nulls(now.num_rows, pa.int64()))
    if mined := request.subjects():
        mined = _with_guesses_placed(request, mined)
        mined = mined.filter(mined["source"].is_valid()).select(known.column_names)
        known = pa.concat_tables([mined.cast(known.schema), known])
    rows = known.take(pc.index_in(pa.array(ids, pa.int32()), known["site_id"]))
    rows = rows.set_column(0, "site", hosts.take(ids))
    return rows.set_column(1, "tags", rows["tags"].fill_null([])).sort_by("site")


def _with_guesses_placed(request: _Request, subjects: pa.Table) -> pa.Table:
    """A guess from a host's name is not mined if each page there has tags of its own.

    Such a site gets the subtask whose pages on it have the most users.
    """
    from upt_core.tagging.rules import WORDS

    pages = subjects.filter(pc.field("page_id").is_valid() & pc.field("subtask_id").is_valid())
    site = scanning.site_of_page(request.connection)[pages["page_id"].to_numpy()]
    pages = pages.select(["subtask_id", "users", "position"]).append_column("site", pa.array(site))
    votes = pages.group_by(["site", "subtask_id"]).aggregate(
        [("users", "sum"), ("position", "min")]
    )
    votes = votes.sort_by([("users_sum", "descending"), ("position_min", "ascending")])
    best = votes["subtask_id"].take(pc.index_in(subjects["site_id"], votes["site"]))
    guessed = pc.and_(pc.equal(subjects["source"], WORDS), subjects["role"].is_null())
    main = pc.coalesce(subjects["subtask_id"], pc.if_else(guessed, best, None))
    return subjects.drop_columns("subtask_id").append_column("subtask_id", main)


def _edges(request: _Request) -> Rows:
    from upt_core.subtasks import tag_edges

    subjects = results.read_subjects(request.connection, request.run().set_id)
    return tag_edges(subjects.filter((pc.field("users") > 0) & pc.field("source").is_valid()))


def _patterns(request: _Request) -> Rows:
    from upt_core.stages.howto.mining import export_patterns

    return export_patterns(request.store, request.settings)


_TABLES: dict[str, Callable[[_Request], Rows]] = {
    "events": _events,
    "pages": _pages,
    "sites": _sites,
    "edges": _edges,
    "subtasks": lambda request: labels.read_subtasks(request.connection, request.run().set_id),
    "tasks": lambda request: labels.read_tasks(request.connection, request.run()),
    "patterns": _patterns,
    "changes": lambda request: labels.read_changes(request.connection, request.run()),
    "rejects": lambda request: bulk.read(request.connection, exports.reject_rows()),
}
