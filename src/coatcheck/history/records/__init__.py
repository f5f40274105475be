"""Masking records: what one masking or restoring step did. They hold masked text, never an original.

- A record's *snapshot* is its JSON document. It is stored in *chunks*, which the records of one session share.
- A *hit* is a placeholder in a snapshot.
- A record has two *sides*, what came in and what went out. The side with real values is rebuilt from the vault.
- *Trimming* deletes the oldest records, to keep them within their age and their share of the disk.
"""
