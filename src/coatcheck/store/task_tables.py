"""The tables of tasks. Every text in them is masked, and whole: it is cut only to be shown."""

from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Index, Table, Text

from coatcheck.store.owners import owner_column
from coatcheck.store.schema import tables

tasks = Table(
    "tasks",
    tables,
    Column("id", Text, primary_key=True),
    owner_column(),
    Column("project_root", Text, nullable=False),
    Column("project_path", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("round", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("event_count", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("receipt_at", Double),
    Column("archived_at", Double),
    Column("imported_from", Text),
    # While it equals the revision, nothing has happened here that a later import could overwrite.
    Column("imported_revision", BigInteger),
    Column("slots", JSON, nullable=False),
    Column("summary", Text, nullable=False),
    Column("instruction", Text, nullable=False),
    Index("tasks_by_project", "project_path", "updated_at"),
)

# Rows are numbered from 1 without gaps and only ever added, so a page is a range of numbers that cannot change.
task_events = Table(
    "task_events",
    tables,
    Column("task_id", Text, ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("round", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("time", Double, nullable=False),
    Column("slot", Text, nullable=False),
    Column("old_status", Text, nullable=False),
    Column("new_status", Text, nullable=False),
    Column("summary", Text, nullable=False),
    sqlite_with_rowid=False,
)

# The session in each slot. It does not refer to history, which may be turned off.
task_links = Table(
    "task_links",
    tables,
    Column("task_id", Text, ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True),
    Column("slot", Text, primary_key=True),
    owner_column(),
    # Names the lock that the session's process holds for as long as it lives.
    Column("holder", Text, nullable=False),
    Column("session_id", Text),
    Column("agent", Text, nullable=False),
    Column("folder", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("exit_code", BigInteger),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
)

# Each teammate who has written in somebody else's task, and from which of their projects, so that they can scrub it.
task_guests = Table(
    "task_guests",
    tables,
    Column("task_id", Text, ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True),
    owner_column(key=True),
    Column("project_path", Text, primary_key=True),
    Column("project_root", Text, nullable=False),
)
