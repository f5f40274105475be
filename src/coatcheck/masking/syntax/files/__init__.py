"""Files: which syntax each has, what a write, an edit or a patch changes, and the formats of configuration."""
