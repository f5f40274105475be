"""Where a tool call takes each secret, and whether the secret belongs there.

A *destination* is the program, tool, file, host or published text that gets a value. Only a *credential* is held to its
destinations; other secrets are restored everywhere. A *permit* is the user's leave for one secret to go to one place.

There are two stages. `tracing` follows the steps of a call's reading and finds *flows*: a *cargo* (a placeholder, a
variable or a file's content) that reaches a destination. `judge` finds the secrets in each cargo and applies `rules`.
Files, git and the vault are reached only through `Surroundings`.
"""
