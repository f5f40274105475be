"""What a file may cost. Each limit is above what the providers accept, or what a camera or a screen makes."""

MAX_PIXELS = 52_000_000
MAX_PAGES = 1000
"""Of a PDF, or frames of an animation."""
MAX_CPU_SECONDS = 120
