"""Tagging a log that is held in memory."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from upt_core.progress import step
from upt_core.settings import Settings
from upt_core.tagging import rules
from upt_core.tagging.files import TagFile, open_tag_files
from upt_core.tagging.lookup import candidates
from upt_core.tagging.sources import LIVE, Sources, pending
from upt_core.tagging.votes import VotedTags, only_for

logger = logging.getLogger(__name__)

READ_AHEAD = 3_000_000
"""This many votes are kept whole. Of any more, only those for the log's sites are."""


class TagFiles:
    """The user's tag files, which can be read while the log's sites are still unknown."""

    def __init__(self, given: Sequence[TagFile]) -> None:
        self.given = given
        self._unread = _votes(given)
        self._held: defaultdict[str, list[pa.Table]] = defaultdict(list)
        self._room = READ_AHEAD
        self._source: VotedTags | None = None

    def read_ahead(self) -> None:
        while self._source is None and self._room > 0:
            if batch := next(self._unread, None):
                self._held[batch[0]].append(batch[1])
                self._room -= len(batch[1])
            else:
                self._source = self._counted()

    def source(self, hosts: pa.Array) -> VotedTags:
        self.read_ahead()
        if self._source is None:
            names = candidates(hosts)
            for key, votes in self._unread:
                self._held[key].append(only_for(names, votes))
        return self._source or self._counted()

    def _counted(self) -> VotedTags:
        return VotedTags([pa.concat_tables(self._held.pop(key)) for key in list(self._held)])


def tag_log(
    sites: pa.Table, pages: pa.Table, files: TagFiles, settings: Settings
) -> rules.Unjudged:
    """Tag the sites (id, host) and the pages (id, site_id, url, title, document)."""
    if len(files.given) and "files" not in settings.sources:
        logger.warning("The tag files are not used, because the sources do not include files.")
    sites = sites.select(["id", "host"])
    sources, voted = Sources(settings), files.source(sites["host"].combine_chunks())

    def ask(name: str, asked: pa.Table) -> pa.Table:
        if name == "files":
            return voted.tag_sites(asked["host"].combine_chunks())
        if name not in LIVE:
            return sources.ask_sites(name, asked)
        counts = pc.value_counts(pages["site_id"])
        order = rules.most_used_first(asked, *counts.flatten())
        return sources.ask_sites(name, asked.take(order)).take(np.argsort(order))

    sites = rules.with_roles(rules.first_answers(sites, settings.sources, ask), sources.judge)

    worded, found = pages[:0], [pending(0)]
    if rules.reads_pages(settings):
        worded = pages.filter(rules.need_words(sites, pages, settings))
        hosts = sites["host"].take(pc.index_in(worded["site_id"], sites["id"]))
        texts = worded.select(["url", "title"]).append_column("site", hosts)
        with step("Tagging pages", texts.num_rows) as advance:
            for start in range(0, texts.num_rows, settings.tag_batch_size):
                found.append(sources.ask_pages(texts.slice(start, settings.tag_batch_size)))
                advance(found[-1].num_rows)
    worded = rules.beside(worded.select(["id", "site_id", "url", "title"]), pa.concat_tables(found))
    return rules.assemble(sites, pages, worded, sources.judge)


def _votes(given: Sequence[TagFile]) -> Iterator[tuple[str, pa.Table]]:
    """Batches of votes, each with the key of its file. Copies of a file count once."""
    seen = set()
    for file in open_tag_files(given):
        if (key := "" if file.alone else file.digest) not in seen:  # hashing is slow
            seen.add(key)
            for votes in file.votes():
                yield key, votes
