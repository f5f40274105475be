"""The tables as they are today. A change here needs a migration, and a test holds the two together."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)

from coatcheck.store.owners import owner_column

REVISION = "0002"

tables = MetaData()
Serial = BigInteger().with_variant(Integer, "sqlite")


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _session(*, key: bool) -> Column[str]:
    return Column("session_id", Text, ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=key, nullable=False)


sessions = Table(
    "sessions",
    tables,
    Column("id", Text, primary_key=True),
    owner_column(),
    owner_column("user"),
    owner_column("machine"),
    _required("scope", Text),
    # No foreign key: a sub-agent may be met before its parent.
    Column("parent_id", Text),
    _required("project_root", Text),
    _required("project_path", Text),
    Column("adapter", Text),
    Column("instance", Text),
    Column("native_id", Text),
    _required("binding_state", Text),
    _required("binding_revision", BigInteger),
    _required("metadata", JSON),
    Column("title", Text),
    # The entry that the title was cut from. Null if the agent gave the title.
    Column("title_seq", BigInteger),
    Column("model", Text),
    _required("started_at", Double),
    _required("updated_at", Double),
    # Grows with each write, so that a process can tell when another has written.
    _required("revision", BigInteger),
    _required("turn_count", BigInteger),
    _required("entry_count", BigInteger),
    _required("event_count", BigInteger),
    _required("size", BigInteger),
    Index("sessions_by_time", "updated_at"),
    Index("sessions_by_project", "owner", "project_path"),
    Index("sessions_by_parent", "parent_id"),
    Index("sessions_by_native_id", "native_id"),
)

# One for each native session that was met. It outlasts its session, so that a deleted one is not imported again.
transcripts = Table(
    "transcripts",
    tables,
    owner_column(key=True),
    Column("id", Text, primary_key=True),
    _required("session_id", Text),
    _required("adapter", Text),
    _required("locator", LargeBinary),
    _required("deleted", Boolean),
    _required("state", JSON),
)

turns = Table(
    "turns",
    tables,
    _session(key=True),
    Column("number", BigInteger, primary_key=True),
    Column("native_id", Text),
    _required("status", Text),
    _required("started_at", Double),
    Column("finished_at", Double),
    Column("error", Text),
    sqlite_with_rowid=False,
)

entries = Table(
    "entries",
    tables,
    _session(key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("parent_seq", BigInteger),
    _required("turn", BigInteger),
    _required("role", Text),
    _required("time", Double),
    Column("native_id", Text),
    Column("native_parent_id", Text),
    Column("model", Text),
    Column("error", Text),
    _required("compaction", Boolean),
    _required("abandoned", Boolean),
    Index("entries_by_time", "time"),
    sqlite_with_rowid=False,
)

# Each distinct body, once for each owner. Ids are never used again, because the search index follows them.
texts = Table(
    "texts",
    tables,
    Column("id", Serial, primary_key=True),
    owner_column(),
    _required("digest", LargeBinary),
    _required("length", BigInteger),
    # With this collation PostgreSQL ignores the case of ASCII letters alone, in every locale, as SQLite does.
    _required("body", Text().with_variant(Text(collation="C"), "postgresql")),
    Index("texts_by_digest", "digest", "owner", unique=True),
    sqlite_autoincrement=True,
)

# One row for each body of a part: its `field` is text, arguments, result or error.
parts = Table(
    "parts",
    tables,
    _session(key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("field", Text, primary_key=True),
    _required("type", Text),
    _required("injected", Boolean),
    Column("call_id", Text),
    Column("name", Text),
    Column("status", Text),
    _required("text_id", BigInteger),
    Index("parts_by_text", "text_id"),
    sqlite_with_rowid=False,
)

events = Table(
    "events",
    tables,
    _session(key=True),
    Column("seq", BigInteger, primary_key=True),
    _required("turn", BigInteger),
    _required("type", Text),
    _required("time", Double),
    Column("call_id", Text),
    _required("data", JSON),
    sqlite_with_rowid=False,
)

# Every call to a model, side calls included. One that a transcript tells of has no status or timings.
requests = Table(
    "requests",
    tables,
    Column("id", Serial, primary_key=True),
    _session(key=False),
    _required("time", Double),
    _required("day", Text),
    _required("purpose", Text),
    Column("model", Text),
    Column("http_status", BigInteger),
    Column("seconds", Double),
    Column("mask_seconds", Double),
    Column("restore_seconds", Double),
    _required("input_tokens", BigInteger),
    _required("output_tokens", BigInteger),
    _required("cache_read_tokens", BigInteger),
    _required("cache_write_tokens", BigInteger),
    # A hash of the provider's id for the reply. Transcripts copy replies, and each is to be counted once.
    Column("reply_key", Text),
    Index("requests_by_session", "session_id"),
    Index("requests_by_reply", "reply_key"),
)

# Records do not refer to history, since either may be turned off or deleted without the other.
records = Table(
    "records",
    tables,
    Column("number", Serial, primary_key=True),
    _required("id", Text),
    owner_column(),
    _required("session_id", Text),
    _required("scope", Text),
    _required("project_root", Text),
    _required("project_path", Text),
    _required("time", Double),
    _required("source", Text),
    _required("subject", Text),
    _required("status", Text),
    _required("reason", Text),
    _required("seconds", Double),
    _required("hit_counts", JSON),
    _required("revealable", Boolean),
    _required("truncated", Boolean),
    _required("scrubbed", Boolean),
    _required("chunk_ids", JSON),
    _required("size", BigInteger),
    Column("adapter", Text),
    Column("block", JSON),
    Column("unmasked_counts", JSON),
    # False in a record of the first format, whose hits may have been masked only for the store.
    Column("verified", Boolean, nullable=False, server_default=false()),
    Index("records_by_id", "id", unique=True),
    Index("records_by_session", "session_id"),
)

# One for each exchange, so that the overview does not depend on records or history. It holds no text.
figures = Table(
    "figures",
    tables,
    Column("id", Text, primary_key=True),
    owner_column(),
    _required("project_path", Text),
    _required("time", Double),
    # Of the request, as in its record. Null in a row that counts only a call.
    Column("status", Text),
    _required("restored_calls", BigInteger),
    _required("blocked_calls", BigInteger),
    Column("seconds", Double),
    # The types of masked secrets by their ids, without those already counted in this quarter hour. Null if unknown.
    Column("secrets", JSON(none_as_null=True)),
    Index("figures_by_time", "time"),
)

# Pieces of snapshots, which the records of one session share.
chunks = Table(
    "chunks",
    tables,
    Column("id", Serial, primary_key=True),
    owner_column(),
    _required("session_id", Text),
    _required("digest", LargeBinary),
    _required("size", BigInteger),
    _required("data", LargeBinary),
    Index("chunks_by_session", "session_id", "digest", "owner", "size"),
    sqlite_autoincrement=True,
)

# The repository that each owner's project is a checkout of, as a hash. Null if it has no remote.
checkouts = Table(
    "checkouts",
    tables,
    owner_column(key=True),
    Column("project_path", Text, primary_key=True),
    Column("repository", Text),
)

# Named numbers: how far the index has come, work that is scheduled, failures.
counters = Table(
    "counters",
    tables,
    owner_column(key=True),
    Column("name", Text, primary_key=True),
    _required("value", BigInteger),
)

# One for each item that came from a spool, written with it, so that none is taken twice.
deliveries = Table(
    "deliveries",
    tables,
    owner_column(key=True),
    Column("name", Text, primary_key=True),
    _required("time", Double),
    _required("outcome", JSON),
)
