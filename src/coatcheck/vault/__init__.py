"""The encrypted local map of secrets, their spellings and what was issued to which session."""
