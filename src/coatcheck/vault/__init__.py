"""The encrypted local store of secrets. One SQLite file holds every project's rows.

A *scope* is a project as a whole, or one session with its sub-agents. A *fact* is a row in a scope's log: a spelling
that it learned, or a placeholder that it was issued. To *seal* a value is to encrypt it, bound to its row. The
*revision* grows when something is allowed, forgotten or mended, and tells running processes to read afresh. A
*holding* is one secret with all that the vault has about it. A *format* is a version of the tables.
"""
