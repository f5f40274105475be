"""The agents' own transcripts as a source of history. `app` hands in the providers: nothing here knows a format."""
