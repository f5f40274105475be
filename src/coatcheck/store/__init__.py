"""The database of history and records: tables, migrations and payloads. It never holds a secret."""
