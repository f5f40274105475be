"""Alembic's entry point. The caller holds the lock and the transaction."""

from alembic import context

context.configure(**context.config.attributes, transactional_ddl=True)
context.run_migrations()
