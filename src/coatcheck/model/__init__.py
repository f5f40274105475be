"""Types, ids, errors and limits that every other package shares. No I/O."""
