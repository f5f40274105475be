"""Programs: their string literals, found by each language's grammar, and the calls that read a string again."""
