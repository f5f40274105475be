"""Wiring the agents' transcripts to history: finding them, importing them and binding sessions to them."""
