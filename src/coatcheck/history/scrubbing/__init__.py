"""Scrubbing: masking what is already stored again, with what has been learned since it was written.

    a new secret ─┬─▶ look-up ─┬─▶ sieve ─▶ queue ─▶ scrubber ─▶ erasing
                  └─▶ sweep ───┘              ▲
    a session's late guess ───────────────────┘

- The *look-up* asks the search index for the texts that may hold a new secret in one of its usual spellings.
- The *sweep* reads all that a project has stored, for every other spelling and for what the index does not cover. One
  sweep serves any number of secrets. A gateway does it a little at a time.
- The *sieve* tells which sessions hold a known value in clear. It changes nothing, and is many times quicker than a
  scrub.
- The *queue* holds the sessions that are to be scrubbed. It and the sweep's position are in the store (`schedule`), so
  any later process goes on where this one stops.
- The *scrubber* rewrites a session or a task, through `sessions`, `records` and `tasks`. It masks outside the write
  lock, and a command may scrub beside a gateway. So a step is done again if its rows have changed meanwhile.
- *Erasing* sees to it that the old bytes leave the file.

`due` does all of this in order.
"""

PENDING_NOTICE = (
    "stored history is still being searched for newly learned secrets, and may hold one in clear. "
    "That goes on while an agent runs; `coatcheck history scrub --pending` finishes it now"
)
