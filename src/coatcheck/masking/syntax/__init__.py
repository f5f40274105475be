"""The one reading of a tool call."""
