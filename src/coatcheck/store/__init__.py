"""The database of history and records: its tables, migrations, texts and search index. It holds masked text only."""

# Whoever has `schema.tables` must have every table.
from coatcheck.store import task_tables as task_tables
