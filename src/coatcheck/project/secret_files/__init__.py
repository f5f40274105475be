"""The files that hold a project's secrets: finding them, and reading them again when they change.

A *secret file* is known by its name (`kinds`), or by the user's `env_files`. The project's *tree* is searched for
them in the background (`search`). Others lie *outside* it: in its parent folders, in the user's home folder, and at
the paths that a tool call names (`named`). `watch` joins these, and is what the rest of the package uses.
"""
