"""Placeholders, and the masking and restoring of text and tool calls. No I/O."""
