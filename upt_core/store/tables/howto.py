"""How-to mining: guides, queries and their index, patterns, and verdicts on answers."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from upt_core.store.tables import metadata

sources = Table(
    "howto_sources",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),  # "guides", "queries", or "searches" for ingested logs
    Column("name", Text, nullable=False),
    UniqueConstraint("kind", "name", name="howto_sources_name"),
)

# The contents that a source has had. The last one of queries has a second row, as DIGEST/SIZE.
digests = Table(
    "howto_digests",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("source_id", ForeignKey("howto_sources.id", ondelete="CASCADE"), primary_key=True),
)

guides = Table(
    "howto_guides",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # an edit gives a new one
    Column("key", Text, nullable=False),  # the title as a bare task
    Column("source_id", Integer, nullable=False, index=True),
    Column("guide", Text, nullable=False),  # JSON: title, steps, category
    UniqueConstraint("key", name="howto_guides_key"),
)

# What the parser and the embedding model make of a guide.
shelf = Table(
    "howto_shelf",
    metadata,
    Column("guide_id", ForeignKey("howto_guides.id", ondelete="CASCADE"), primary_key=True),
    Column("model", Text, nullable=False),
    Column("task", Text, nullable=False),  # JSON
    Column("topic", LargeBinary, nullable=False),
    Column("vectors", LargeBinary, nullable=False),
)

queries = Table(
    "howto_queries",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("text", Text, nullable=False),
    Column("segment", Integer, nullable=False),  # the first id of the batch that brought it
    UniqueConstraint("text", name="howto_queries_text"),
)

# No foreign keys: checking them would take longer than the rest of a load.
counts = Table(
    "howto_counts",
    metadata,
    Column("query_id", Integer, primary_key=True),
    Column("source_id", Integer, primary_key=True),
    Column("count", BigInteger, nullable=False),
    Column("version", BigInteger, nullable=False),  # of the load that wrote the count
    sqlite_with_rowid=False,
)

postings = Table(
    "howto_postings",
    metadata,
    Column("segment", Integer, nullable=False),
    Column("word", Text, nullable=False, index=True),
    Column("queries", Text, nullable=False),
)

parses = Table(
    "howto_parses",
    metadata,
    Column("query_id", ForeignKey("howto_queries.id", ondelete="CASCADE"), primary_key=True),
    Column("words", Text, nullable=False),  # JSON
)

# A row for each query that shows a pattern, so that a pattern goes with the last of its queries.
patterns = Table(
    "howto_patterns",
    metadata,
    Column("query_id", ForeignKey("howto_queries.id", ondelete="CASCADE"), primary_key=True),
    Column("pattern", Text, primary_key=True),
)

trials = Table(
    "howto_trials",
    metadata,
    Column("frame", Text, primary_key=True),
    Column("hits", Integer, nullable=False),
    Column("total", Integer, nullable=False),
)

verdicts = Table(
    "howto_verdicts",
    metadata,
    Column("key", Text, primary_key=True),  # a hash of the task and the step
    Column("task", Text, nullable=False),
    Column("is_right", Boolean, nullable=False),
)
