"""The protocol behind which every tag source sits.

A source is given a column of subjects and returns one answer for each, in the same order.
"""

from typing import Protocol

import pyarrow as pa

MAX_TAGS = 10

PORTAL, INFRASTRUCTURE, BROAD = "portal", "infrastructure", "broad"
DOUBTFUL = "doubtful"
"""The role of a bare title that may be a document's name. The rest of the log decides."""
RIVAL = "?"
"""After a page's tags, this marks the name of an entry that was nearly as good, nearest first."""

ANSWER_SCHEMA = pa.schema(
    [
        # Lower case, distinct, best first, at most MAX_TAGS. An empty list is a miss: the source
        # has no tags for the subject, which is cached. Null is pending: it could not be asked.
        ("tags", pa.list_(pa.string())),
        ("role", pa.string()),  # PORTAL, INFRASTRUCTURE, BROAD, DOUBTFUL or null
        ("sensitive", pa.bool_()),
    ]
)

PAGE_SCHEMA = pa.schema(
    [
        ("url", pa.string()),  # null for a title-only page, and then so is `site`
        ("site", pa.string()),
        ("title", pa.string()),
    ]
)


class Unavailable(Exception):
    """A source cannot be asked just now. The text says why, and what to do about it.

    The caller says so once, asks that source nothing more in this run, and leaves its subjects
    pending.
    """


class Source(Protocol):
    """Making a source and reading its version are cheap: models load on the first question."""

    @property
    def version(self) -> str:
        """Changes whenever an answer might, and is the same on every machine until then."""

    def tag_sites(self, hosts: pa.Array) -> pa.Table:
        """ANSWER_SCHEMA. An answer depends on its own host alone, not on the others asked."""


class PageSource(Source, Protocol):
    def tag_pages(self, pages: pa.Table) -> pa.Table:
        """PAGE_SCHEMA in, ANSWER_SCHEMA out. After a miss, a page takes its site's tags."""


class Judge(Protocol):
    """What holds for a subject whichever source tagged it. It is in use in every run."""

    @property
    def version(self) -> str:
        """Changes whenever a judgement might."""

    def roles(self, hosts: pa.Array) -> pa.Array:
        """For each host, PORTAL, INFRASTRUCTURE, BROAD or null."""

    def sensitive_sites(self, hosts: pa.Array) -> pa.Array:
        """For each host, whether it is sensitive whatever its tags are."""

    def sensitive_tags(self, tags: pa.Array) -> pa.Array:
        """For each tag, from any source, whether it makes its subject sensitive."""


def answers(tags: pa.Array) -> pa.Table:
    """The answers of a source that knows only tags. These keep their type, to be cast at need."""
    columns = [tags, pa.nulls(len(tags), pa.string()), pa.repeat(False, len(tags))]
    return pa.table(columns, ANSWER_SCHEMA.names)
