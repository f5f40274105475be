"""Drills: the real command under kills, faults, floods and limits. See docs/drills.md."""
