"""Tagging what is in the store: importing tag files, asking the sources, and reading the result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from upt_core.errors import InputError
from upt_core.model import Tagging
from upt_core.settings import Settings
from upt_core.stages.tag_fetch import Fetch, fingerprint, with_answers
from upt_core.store import Store, counters, tag_files, tags
from upt_core.tagging import rules
from upt_core.tagging.files import TagFile, open_tag_files, stored_name
from upt_core.tagging.sources import Sources
from upt_core.threads import both

MAX_BATCHES = 256

Batch = Mapping[str, Sequence[int]]
"""`{"sites": [start, stop], "pages": [start, stop]}` in ids."""


@dataclass(frozen=True)
class Imported:
    name: str
    outcome: str
    """`new`, `replaced`, `unchanged`, or `copy` of a file that is there under another name."""
    format: str
    sites: int
    skipped: int


def import_tags(store: Store, files: Sequence[TagFile]) -> list[Imported]:
    """Import all of the files or none. A file replaces what was last imported from its path."""
    outcomes: dict[str, str] = {}
    with store.write() as connection:
        for file in open_tag_files(files):
            unused_id = tag_files.begin_change(connection)
            before = tag_files.set_named(connection, file.name)
            set_id = tag_files.set_with(connection, file.digest)
            if set_id is not None and set_id == before:
                outcomes.setdefault(file.name, "unchanged")
                continue
            outcomes[file.name] = "replaced" if before else "copy" if set_id else "new"
            if set_id is None:
                set_id = unused_id
                for votes in file.votes():
                    tag_files.add_votes(connection, set_id, votes)
                tag_files.add_set(connection, set_id, file.digest, file.format, file.skipped)
            tag_files.name_set(connection, file.name, set_id)
        rows = tag_files.listing(connection).drop_columns("imported_at").to_pylist()
    about = {row["name"]: row for row in rows}
    return [Imported(outcome=outcome, **about[name]) for name, outcome in outcomes.items()]


def imported_files(store: Store) -> pa.Table:
    with store.read() as connection:
        return tag_files.listing(connection)


def remove_tags(store: Store, names: Sequence[str]) -> None:
    """Take imported files out, by their paths or by the names that `imported_files` gives."""
    with store.write() as connection:
        tag_files.begin_change(connection)
        known = tag_files.listing(connection)["name"].to_pylist()
        for given in names:
            name = given if given in known else stored_name(given)
            if name not in known:
                raise InputError(
                    f"{given} is not an imported tag file. `upt tags list` names them."
                )
            tag_files.name_set(connection, name, None)


def plan_batches(store: Store, settings: Settings) -> list[Batch]:
    """Split the local sources' work into batches that any workers may take in any order."""
    left = {kind: spans for kind, spans in Fetch(store, settings).unfinished().items() if spans}
    sizes = [sum(span.stop - span.start for span in spans) for spans in left.values()]
    count = min(math.ceil(max(sizes, default=0) / settings.tag_batch_size), MAX_BATCHES)
    # Sites are numbered with their first pages, so the pages of a batch are mostly on its sites.
    cuts = {kind: _cuts(spans, count) for kind, spans in left.items()}
    return [{kind: cuts[kind][i : i + 2] for kind in cuts} for i in range(count)]


def _cuts(spans: list[tags.Span], count: int) -> list[int]:
    """The bounds of `count` ranges of ids, each with an even share of the spans."""
    ends = np.cumsum([span.stop - span.start for span in spans])
    shares = ends[-1] * np.arange(count + 1) // count
    which = np.searchsorted(ends, shares)
    return [spans[i].stop - int(ends[i] - share) for i, share in zip(which, shares, strict=True)]


def fetch_tags(store: Store, settings: Settings, batch: Batch | None = None) -> dict[str, int]:
    """Ask the sources about whatever is new, stale or was left pending, or about one batch of it.

    Counts the `sites` that a source answered for, the `sites_tagged` among those, and the
    `sites_pending` that one could not be asked about; and the same for `pages`.
    """
    fetch = Fetch(store, settings)
    if batch is None:  # rate limits would make a second worker wait
        fetch.ask_live_sources()
    fetch.ask_local_sources(batch)
    return fetch.counts()


def load_tagging(store: Store, settings: Settings) -> Tagging:
    """The tags as `fetch_tags` left them. No source is asked."""
    judge = Sources(settings).judge
    with store.read() as connection:

        def cached(name: str, sites: pa.Table) -> pa.Table:
            return with_answers(sites, tags.read_answers(connection, "sites", name, None))

        known = tags.read_sites(connection)
        sites, _ = both(
            lambda: rules.first_answers(known, settings.sources, cached),
            lambda: judge.roles(known["host"].combine_chunks()),  # it remembers these hosts
        )
        sites = rules.with_roles(sites, judge)
        worded = tags.read_tagged_pages(
            connection, rules.WORDS if rules.reads_pages(settings) else None
        )
        worded = worded.filter(rules.need_words(sites, worded, settings))
        pages = tags.read_pages(connection, "id", "site_id")
    return rules.assemble(sites, pages, worded, judge).judged()


def tags_version(store: Store, settings: Settings) -> str:
    """Stays the same for as long as `load_tagging` would return the same."""
    with store.read() as connection:
        revisions = [(name, tags.revision(connection, name)) for name in settings.sources]
        events = counters.current(connection, "events")  # sites and pages come and go with them
    method = rules.reads_pages(settings) and settings.method
    return fingerprint(revisions, events, method, Sources(settings).judge.version)
