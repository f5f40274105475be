"""Sessions and masking records: writing, reading, searching, scrubbing. It never opens the vault."""
