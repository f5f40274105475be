"""The vault's tables, as one step for each format. A new vault takes every step, an older one those that it lacks.

A released step is never edited. Clear text holds only ids and keyed hashes; everything else is sealed.
"""

import sqlite3

# `facts` is a log, so that a process reads only what is new to it.
_FORMAT_1 = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
CREATE TABLE facts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    scope TEXT NOT NULL,
    id TEXT NOT NULL,  -- of a placeholder that the scope was issued, or of the spelling that it learned
    sealed BLOB,       -- that spelling; NULL for a placeholder
    UNIQUE (project, scope, id)
);
CREATE INDEX facts_in_order ON facts (project, scope, number);
CREATE TABLE placeholders (project TEXT NOT NULL, id TEXT NOT NULL, sealed BLOB NOT NULL, PRIMARY KEY (project, id));
CREATE TABLE allowed (project TEXT NOT NULL, id TEXT NOT NULL, sealed BLOB NOT NULL, PRIMARY KEY (project, id));
CREATE TABLE calls (
    project TEXT NOT NULL, id TEXT NOT NULL, match TEXT NOT NULL, day INTEGER NOT NULL, sealed BLOB NOT NULL,
    PRIMARY KEY (project, id, match)
);
CREATE INDEX calls_by_age ON calls (day);
CREATE TABLE links (
    project TEXT NOT NULL, id TEXT NOT NULL, target TEXT NOT NULL, day INTEGER NOT NULL, PRIMARY KEY (project, id)
);
CREATE INDEX links_by_age ON links (day);
"""

_FORMAT_2 = """
-- Where each project is and was, and how to recognise its folder.
CREATE TABLE projects (project TEXT PRIMARY KEY, sealed BLOB NOT NULL);
-- The former and the present label of each placeholder that `relabelling` mended.
CREATE TABLE relabelled (project TEXT NOT NULL, id TEXT NOT NULL, sealed BLOB NOT NULL, PRIMARY KEY (project, id));
INSERT INTO meta VALUES ('labels unchecked', 1);
-- How each part of a conversation went out. NULL if masking did not change it.
CREATE TABLE sent_parts (
    project TEXT NOT NULL, id TEXT NOT NULL, day INTEGER NOT NULL, sealed BLOB, PRIMARY KEY (project, id)
);
CREATE INDEX sent_parts_by_age ON sent_parts (day);
-- The audit. `secret` is a secret's id, `time` is when it was sent or used, and `found` when that came out.
CREATE TABLE exposures (
    project TEXT NOT NULL, id TEXT NOT NULL, secret TEXT NOT NULL, time REAL NOT NULL, sealed BLOB NOT NULL,
    found REAL NOT NULL, dealt_with INTEGER NOT NULL, PRIMARY KEY (project, id)
);
CREATE INDEX exposures_by_secret ON exposures (project, secret);
CREATE TABLE uses (
    project TEXT NOT NULL, id TEXT NOT NULL, secret TEXT NOT NULL, time REAL NOT NULL, sealed BLOB NOT NULL,
    count INTEGER NOT NULL, PRIMARY KEY (project, id)
);
CREATE INDEX uses_by_secret ON uses (project, secret);
-- When the requests of a session reached a provider.
CREATE TABLE contacts (
    project TEXT NOT NULL, id TEXT NOT NULL, session TEXT NOT NULL, first REAL NOT NULL, last REAL NOT NULL,
    sealed BLOB NOT NULL, PRIMARY KEY (project, id)
);
CREATE INDEX contacts_by_session ON contacts (project, session);
CREATE TABLE permits (
    project TEXT NOT NULL, id TEXT NOT NULL, secret TEXT NOT NULL, sealed BLOB NOT NULL, PRIMARY KEY (project, id)
);
-- Who named which host: the user in a session, a web tool, or the model in a file.
CREATE TABLE mentions (project TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (project, id)) WITHOUT ROWID;
-- The text of images and PDFs, and how each file first went out in a session.
CREATE TABLE readings (
    project TEXT NOT NULL, id TEXT NOT NULL, day INTEGER NOT NULL, sealed BLOB NOT NULL, PRIMARY KEY (project, id)
);
CREATE TABLE sent_files (
    project TEXT NOT NULL, id TEXT NOT NULL, file TEXT NOT NULL, scope TEXT NOT NULL, day INTEGER NOT NULL,
    sealed BLOB NOT NULL, PRIMARY KEY (project, id)
);
"""

_STEPS = (_FORMAT_1, _FORMAT_2)
FORMAT = len(_STEPS)

SEALED_BY = {
    "facts": "id",
    "placeholders": "id",
    "allowed": "id",
    "calls": "match",
    "projects": "'location'",
    "relabelled": "id",
    "sent_parts": "id",
    "exposures": "id",
    "uses": "id",
    "contacts": "id",
    "permits": "id",
    "readings": "id",
    "sent_files": "id",
}
"""For each table with a `sealed` column, the expression that, after `project`, names what the value is bound to."""


def upgrade(connection: sqlite3.Connection, from_format: int) -> None:
    """Take the steps after `from_format`, which is 0 for an empty file. A failure leaves the file as it was."""
    steps = "".join(_STEPS[from_format:])
    with connection:
        # `executescript` commits an open transaction first, so the script has to begin its own.
        connection.executescript(f"BEGIN IMMEDIATE;{steps}")
        connection.execute("INSERT OR REPLACE INTO meta VALUES ('format', ?)", (FORMAT,))
