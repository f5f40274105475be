"""The agents' own transcripts: importing them into history, and reading them where they lie.

- A *link* is what the store remembers of one transcript: its session, its *locator* (where it is), and how far it has
  been imported.
- A *binding* says whether a session's transcript is known, missing or unreadable.
- *Fallback* lets the viewer page back from stored history into the transcript, with a signed *cursor*.
"""
