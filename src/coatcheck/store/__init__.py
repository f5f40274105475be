"""The store: the database of history, records and tasks. It holds masked text only.

- It is a SQLite file, or a PostgreSQL server that a team shares. Both have the same tables and migrations.
- A row's *owner* is the state folder that wrote it. On a server, everybody reads all rows and changes only their own.
- A *text* is a message's body, stored once however many entries hold it. The search *index* covers the texts.
- A *counter* is a named number that all of an owner's processes see, such as a scheduled scrub.
- A *checkout* says which repository an owner's folder is, so that teammates' folders count as one project.
"""

# Whoever has `schema.tables` must have every table.
from coatcheck.store import task_tables as task_tables
