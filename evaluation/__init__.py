"""How much detection finds, and how much ordinary code it changes. Run `make eval`.

It exits with 1 if recall is more than a point below a figure in docs/detection.md, or if more lines of code are changed
than that page says. The page also gives the method.

The examples are model-written and model-labelled templates in `templates/`, which seeded generators fill, so the
repository holds no token. Each is scanned alone, with default settings, in an empty project with an empty environment.

Each family has an `open` half, whose misses `--misses` prints, and a `held-out` half, whose misses are never printed.
Tool output has a file for each half, and a hash splits the other templates. Write no rule from a held-out example.
"""
