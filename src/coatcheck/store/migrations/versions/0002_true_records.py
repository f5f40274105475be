"""Records tell what was sent in clear from what was masked, and the overview gets figures of its own."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _extend_records()
    _create_figures()
    _extend_history()


def _extend_records() -> None:
    op.add_column("records", sa.Column("adapter", sa.Text()))
    op.add_column("records", sa.Column("block", sa.JSON()))
    op.add_column("records", sa.Column("unmasked_counts", sa.JSON()))
    op.add_column("records", sa.Column("verified", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("UPDATE records SET adapter = (SELECT adapter FROM sessions WHERE sessions.id = records.session_id)")


def _extend_history() -> None:
    op.add_column("requests", sa.Column("reply_key", sa.Text()))
    op.create_index("requests_by_reply", "requests", ["reply_key"])
    op.create_index("entries_by_time", "entries", ["time"])


def _create_figures() -> None:
    op.create_table(
        "figures",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("project_path", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("status", sa.Text()),
        sa.Column("restored_calls", sa.BigInteger(), nullable=False),
        sa.Column("blocked_calls", sa.BigInteger(), nullable=False),
        sa.Column("seconds", sa.Double()),
        sa.Column("secrets", sa.JSON()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("figures_by_time", "figures", ["time"])
    op.execute(
        """
        INSERT INTO figures (id, owner, project_path, time, status, restored_calls, blocked_calls, seconds)
        SELECT id, owner, project_path, time,
            CASE WHEN source = 'request' THEN status END,
            CASE WHEN source = 'tool_call' AND status = 'ok' THEN 1 ELSE 0 END,
            CASE WHEN source = 'tool_call' AND status = 'blocked' THEN 1 ELSE 0 END,
            CASE WHEN source = 'request' AND seconds > 0 THEN seconds END
        FROM records WHERE source IN ('request', 'tool_call')
        """
    )
