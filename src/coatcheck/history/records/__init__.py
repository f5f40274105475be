"""Masking records: what one masking or restoring step did. They hold masked text and hits, never an original."""
