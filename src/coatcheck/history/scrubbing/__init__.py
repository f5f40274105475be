"""Scrubbing: masking what is already stored again, with what has been learned since it was written.

`scrubber` decides what to scrub and when. `sessions`, `records` and `tasks` each rewrite their own tables.
"""
