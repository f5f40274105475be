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
)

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
    _required("scope", Text),
    # No foreign key: a sub-agent may be met before its parent.
    Column("parent_id", Text),
    _required("project_root", Text),
    _required("project_path", Text),
    Column("adapter", Text),
    Column("instance", Text),
    Column("native_id", Text),
    _required("binding_state", Text),
    _required("binding_revision", Integer),
    _required("metadata", JSON),
    Column("title", Text),
    # The entry that the title was cut from. Null if the agent gave the title.
    Column("title_seq", Integer),
    Column("model", Text),
    _required("started_at", Double),
    _required("updated_at", Double),
    # Grows with each write, so that a process can tell when another has written.
    _required("revision", Integer),
    _required("turn_count", Integer),
    _required("entry_count", Integer),
    _required("event_count", Integer),
    _required("size", BigInteger),
    Index("sessions_by_time", "updated_at"),
    Index("sessions_by_parent", "parent_id"),
)

turns = Table(
    "turns",
    tables,
    _session(key=True),
    Column("number", Integer, primary_key=True),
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
    Column("seq", Integer, primary_key=True),
    Column("parent_seq", Integer),
    _required("turn", Integer),
    _required("role", Text),
    _required("time", Double),
    Column("native_id", Text),
    Column("native_parent_id", Text),
    Column("model", Text),
    Column("error", Text),
    _required("compaction", Boolean),
    _required("abandoned", Boolean),
    sqlite_with_rowid=False,
)

# Each distinct body, once. Ids are never used again, because the search index follows them.
texts = Table(
    "texts",
    tables,
    Column("id", Serial, primary_key=True),
    _required("digest", LargeBinary),
    _required("length", Integer),
    _required("body", Text),
    Index("texts_by_digest", "digest", unique=True),
    sqlite_autoincrement=True,
)

# One row for each body of a part: its `field` is text, arguments, result or error.
parts = Table(
    "parts",
    tables,
    _session(key=True),
    Column("seq", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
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
    Column("seq", Integer, primary_key=True),
    _required("turn", Integer),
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
    Column("http_status", Integer),
    Column("seconds", Double),
    Column("mask_seconds", Double),
    Column("restore_seconds", Double),
    _required("input_tokens", BigInteger),
    _required("output_tokens", BigInteger),
    _required("cache_read_tokens", BigInteger),
    _required("cache_write_tokens", BigInteger),
    Index("requests_by_session", "session_id"),
)

# Records do not refer to history, since either may be turned off or deleted without the other.
records = Table(
    "records",
    tables,
    Column("number", Serial, primary_key=True),
    _required("id", Text),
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
    _required("size", Integer),
    Index("records_by_id", "id", unique=True),
    Index("records_by_session", "session_id"),
)

# Pieces of snapshots, which the records of one session share.
chunks = Table(
    "chunks",
    tables,
    Column("id", Serial, primary_key=True),
    _required("session_id", Text),
    _required("digest", LargeBinary),
    _required("size", Integer),
    _required("data", LargeBinary),
    Index("chunks_by_session", "session_id", "digest", "size"),
    sqlite_autoincrement=True,
)

# Named numbers: how far the index has come, work that is owed, failures.
counters = Table(
    "counters",
    tables,
    Column("name", Text, primary_key=True),
    _required("value", BigInteger),
)
