"""Dumps into the store."""

import logging
import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from upt_core import logs, progress
from upt_core.files import File
from upt_core.logs.admission import admitted
from upt_core.logs.numbering import microseconds, number, parts
from upt_core.logs.schema import Tally
from upt_core.model import NO_TIME
from upt_core.settings import Settings
from upt_core.settings.selection import DAY
from upt_core.stages.rereading import reading_of, tell_if_read_otherwise
from upt_core.store import Store, counters, growth, ledger, loading, packs, user_keys
from upt_core.store.ledger import Dump

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A dump that has not been read yet."""

    name: str
    digest: str
    events: Callable[[Tally], Iterator[pa.RecordBatch]]

    @staticmethod
    def of(file: File, settings: Settings) -> "Source":
        return Source(
            file.name, logs.digest(file), lambda tally: logs.read_events(file, settings, tally)
        )


@dataclass(frozen=True)
class Ingested:
    name: str
    dump: Dump
    new: bool
    """False if the store held this dump already, perhaps under another name."""


@dataclass
class _Read:
    """A dump that was read to its end. Its parts wait in the spool."""

    source: Source
    tally: Tally = field(default_factory=Tally)
    offsets: list[int] = field(default_factory=list)
    events: int = 0
    times: list[datetime] = field(default_factory=list)


def ingest(store: Store, settings: Settings, files: Sequence[File]) -> list[Ingested]:
    """Store the files that the feed does not hold yet: all of them, or none if one is bad."""
    with ingesting(store, settings, [Source.of(file, settings) for file in files]) as results:
        return results


@contextmanager
def ingesting(
    store: Store, settings: Settings, sources: Sequence[Source]
) -> Iterator[list[Ingested]]:
    """As `ingest`, with the body of the `with` inside the same transaction.

    Reading and cleaning, which take no lock, come first, so workers do them side by side.
    """
    while True:
        with store.read() as connection:
            hashed, forgotten = user_keys.hasher(connection), user_keys.forgotten(connection)
            held = {s.digest for s in sources if ledger.find(connection, settings.feed, s.digest)}
        with tempfile.TemporaryFile() as spool:
            new = {source.digest: source for source in reversed(sources)}
            read = {
                digest: _read(source, settings, spool, hashed, forgotten)
                for digest, source in reversed(new.items())
                if digest not in held
            }
            with store.lock("events"), store.write() as connection:
                still_held = all(ledger.find(connection, settings.feed, each) for each in held)
                if still_held and forgotten == user_keys.forgotten(connection):
                    reading = reading_of(settings, hashed)
                    yield [_merge(store, settings, s, read, spool, reading) for s in sources]
                    return
        # A user was forgotten, or a dump removed, while we read.


def _read(
    source: Source,
    settings: Settings,
    spool: IO[bytes],
    hashed: Callable[[str], str],
    forgotten: set[str],
) -> _Read:
    read = _Read(source)
    is_forgotten = (lambda user: hashed(user) in forgotten) if forgotten else None
    with progress.step(f"Reading {source.name}") as advance:

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in admitted(source.events(read.tally), settings, read.tally, is_forgotten):
                advance(batch.num_rows)
                yield batch

        for table in parts(batches()):
            part = number(table)
            read.offsets.append(spool.tell())
            read.events += table.num_rows
            read.times += filter(None, pc.min_max(table["time"]).as_py().values())
            stored_form = (part, loading.page_keys(part.pages), _searches(table, hashed))
            pickle.dump(stored_form, spool, pickle.HIGHEST_PROTOCOL)
    for note in read.tally.notes:
        logger.warning("%s", note if note.startswith(source.name) else f"{source.name}: {note}")
    return read


def _searches(events: pa.Table, hashed: Callable[[str], str]) -> pa.Table:
    rows = events.select(["user", "time", "search"]).filter(events["search"].is_valid())
    users = rows["user"].combine_chunks().dictionary_encode()
    keys = pa.array(map(hashed, users.dictionary.to_pylist()), pa.string())
    time = microseconds(rows["time"]).copy()
    time[time != NO_TIME] -= time[time != NO_TIME] % DAY
    table = pa.table({"user_key": keys.take(users.indices), "time": time, "words": rows["search"]})
    # Sorted, since the order of reading would also tie a search to an event.
    return table.group_by(table.column_names).aggregate([]).sort_by("user_key")


def _merge(
    store: Store,
    settings: Settings,
    source: Source,
    reads: dict[str, _Read],
    spool: IO[bytes],
    reading: str,
) -> Ingested:
    with store.write() as connection:
        if dump := ledger.find(connection, settings.feed, source.digest):
            tell_if_read_otherwise(source.name, dump, settings, user_keys.hasher(connection))
            return Ingested(source.name, dump, new=False)
        read = reads[source.digest]
        dump_id = counters.take(connection, "dumps")[0]
        stored, searches = 0, []
        with progress.step(f"Storing {source.name}", read.events) as advance:
            for offset in read.offsets:
                spool.seek(offset)
                part, keys, searched = pickle.load(spool)
                stored += loading.add_events(connection, dump_id, part, keys)
                searches.append(searched)
                advance(len(part.events.user))
        dump = Dump(
            id=dump_id,
            feed=settings.feed,
            digest=source.digest,
            name=source.name.encode(errors="replace").decode(),
            format=read.tally.format,
            reading=reading,
            read=read.tally.read,
            stored=stored,
            duplicate=read.events - stored,
            skipped=dict(sorted(read.tally.skipped.items())),
            rejected=len(read.tally.rejects),
            first_time=min(read.times, default=None),
            last_time=max(read.times, default=None),
            ingested_at=datetime.now(UTC),
        )
        ledger.add(connection, dump)
        if dump.duplicate:
            growth.link(connection, dump)
        loading.add_rejects(connection, dump_id, read.tally.rejects)
        for searched in searches:
            loading.add_searches(connection, dump_id, searched)
        if read.events:
            counters.take(connection, "events")
        if not settings.oldest_kept():  # or each night's erasure would drop them
            packs.make_if_large(connection)
        return Ingested(source.name, dump, new=True)
