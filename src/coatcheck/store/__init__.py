"""The database of history and records: its tables, migrations, texts and search index. It holds masked text only."""
