"""Logs as they are stored: the ledger of dumps, and events as three integers."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from upt_core.store.tables import UtcTime, metadata

# Ids come from here, so that none is ever used twice. So do the versions of changing data.
counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

hash_key = Table("hash_key", metadata, Column("key", Text, primary_key=True))

dumps = Table(
    "dumps",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("feed", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("format", Text, nullable=False),
    Column("reading", Text, nullable=False),  # a keyed hash of the settings it was read with
    Column("read", BigInteger, nullable=False),
    Column("stored", BigInteger, nullable=False),
    Column("duplicate", BigInteger, nullable=False),
    Column("skipped", JSON, nullable=False),  # rows by reason
    Column("rejected", BigInteger, nullable=False),
    Column("first_time", UtcTime),
    Column("last_time", UtcTime),
    Column("ingested_at", UtcTime, nullable=False),
    UniqueConstraint("feed", "digest", name="dumps_content"),
)

rejects = Table(
    "rejects",
    metadata,
    Column("dump_id", ForeignKey("dumps.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("line", BigInteger, nullable=False),
    Column("reason", Text, nullable=False),
)

users = Table(
    "users",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    UniqueConstraint("name", name="users_name"),
)

sites = Table(
    "sites",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("host", Text, nullable=False),
    UniqueConstraint("host", name="sites_host"),
)

# From here on there are no foreign keys to users, sites or pages: checking them would take longer
# than the rest of a load. Every writer of these tables holds the "events" lock.
pages = Table(
    "pages",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("key", Text, nullable=False),  # a hash of URL and title, which are too long to index
    Column("site_id", Integer),
    Column("url", Text),
    Column("title", Text),
    Column("document", Boolean, nullable=False),
    UniqueConstraint("key", name="pages_key"),
)

events = Table(
    "events",
    metadata,
    Column("user_id", Integer, primary_key=True),
    Column("time", BigInteger, primary_key=True),  # microseconds since 1970, or NO_TIME
    Column("page_id", Integer, primary_key=True),
    Column("dump_id", Integer, nullable=False),  # one dump that holds it
    sqlite_with_rowid=False,
)

# See `store.packs`.
event_packs = Table(
    "event_packs",
    metadata,
    Column("first_user", Integer, primary_key=True),
    Column("piece", Integer, primary_key=True),
    Column("events", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),  # an Arrow stream of user, page and time
)

# The other dumps that hold an event.
event_copies = Table(
    "event_copies",
    metadata,
    Column("user_id", Integer, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("page_id", Integer, primary_key=True),
    Column("dump_id", Integer, primary_key=True),
    sqlite_with_rowid=False,
)

# A dump that holds every event of an earlier one in its feed. It lists no copies of those.
grown_dumps = Table(
    "grown_dumps",
    metadata,
    Column("dump_id", ForeignKey("dumps.id", ondelete="CASCADE"), primary_key=True),
    Column("grown_from", ForeignKey("dumps.id"), nullable=False),
)

searches = Table(
    "searches",
    metadata,
    Column("dump_id", ForeignKey("dumps.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("user_key", Text, nullable=False),
    Column("time", BigInteger, nullable=False),  # only the day: an exact time would name the user
    Column("words", Text, nullable=False),
    # By the rules of the last how-to mining. An erasure counts again, and does not know them.
    Column("excluded", Boolean, nullable=False, server_default=false()),
)

forgotten_users = Table("forgotten_users", metadata, Column("user_key", Text, primary_key=True))
