"""The task ledger: rounds, receipts and their events, and the sessions that work on them."""
