"""Where secrets are in a text: rules as data, known values, spellings and personal data."""
