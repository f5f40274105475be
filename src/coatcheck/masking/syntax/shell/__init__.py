"""Shell commands: their quotes, and what the programs in them do with their arguments and their input."""
